import base64
import io
import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import update

from indexer.catalog.schema import folders
from indexer.encoders.loading import load_encoder
from indexer.encoders.openvino.runtime import OpenVinoEncoder
from indexer.encoders.sources import resolve
from indexer.encoders.torch.isolated import REFERENCE, IsolatedEncoder
from indexer.encoders.wrappers import CachedEncoder
from indexer.errors import LikenessError
from indexer.media.preparation import prepare
from service.settings import Settings
from tests.support.running import answer, command, refusal
from tests.support.samples import CAPTIONS, save
from tests.support.videos import shots, write_video

FIRST_SIGLIP = "google/siglip-base-patch16-224"
TEXTS = ["a Cat", "it's 5 o'clock, isn't it?", "long " * 100]


def loaded(name, dimensions=None):
    return closing(load_encoder(resolve(str(name), dimensions), Settings().cache))


def pixels(encoder, folder):
    return [
        prepare(str(save(name, folder / f"{name}.png", icc_profile=None)), encoder.fit).pixels
        for name in CAPTIONS
    ]


@pytest.mark.parametrize("family", ["clip", "naflex", "pickled"])
def test_a_family_runs_tuned_with_its_own_preprocessing(tiny, tmp_path, family):
    with loaded(tiny / family) as ours, closing(IsolatedEncoder(REFERENCE, tiny / family)) as plain:
        assert isinstance(ours, OpenVinoEncoder)
        pictures = ours.embed_pictures(pixels(ours, tmp_path)) * np.load(tiny / f"{family}.npy")
        assert pictures.sum(1).min() > 0.998
        assert (ours.embed_texts(TEXTS) * plain.embed_texts(TEXTS)).sum(1).min() > 0.998


@pytest.mark.system
def test_the_first_siglip_runs_tuned_and_finds_photos(tmp_path):
    with loaded(FIRST_SIGLIP) as encoder:
        assert isinstance(encoder, OpenVinoEncoder)
        assert encoder.space == "2a6a99b1ea02604c"
        with closing(IsolatedEncoder(REFERENCE, resolve(FIRST_SIGLIP).files())) as plain:
            assert (encoder.embed_texts(TEXTS) * plain.embed_texts(TEXTS)).sum(1).min() > 0.99
        pictures = encoder.embed_pictures(pixels(encoder, tmp_path))
        best = (
            encoder.embed_texts([f"{text.title()}!" for text in CAPTIONS.values()]) @ pictures.T
        ).argmax(1)
    assert best.tolist() == list(range(len(CAPTIONS)))


@pytest.mark.system
def test_a_sentence_transformer_shortens_fuses_and_opens_no_path(tiny, tmp_path):
    with loaded(tiny / "qwen", 16) as encoder:
        cat = pixels(encoder, tmp_path)[1]
        picture, strip = encoder.embed_pictures([cat, cat[:1]])
        fused, path = encoder.embed_together("at night", cat), str(tmp_path / "chelsea.png")
        (before,) = encoder.embed_texts([path])
        save("coffee", tmp_path / "chelsea.png")
        assert np.array_equal(before, encoder.embed_texts([path])[0])
    assert np.linalg.norm([picture, strip, fused], axis=1) == pytest.approx(1, abs=1e-5)
    assert (picture.shape, encoder.space[-3:]) == ((16,), "/16")
    assert not np.allclose(picture, fused)


def test_an_encoder_that_was_not_trained_for_it_is_not_shortened(tiny):
    with pytest.raises(LikenessError, match="not trained to shorten"):
        loaded(tiny / "clip", 8)


def test_repeated_texts_are_embedded_once(tiny, monkeypatch):
    with loaded(tiny / "clip") as base:
        encoder, expected = CachedEncoder(base), base.embed_texts(["b", "a", "b"])
        encoder.embed_texts(["a", "b"])
        monkeypatch.setattr(base, "embed_texts", None)
        assert np.array_equal(encoder.embed_texts(["b", "a", "b"]), expected)


class StandIn(BaseHTTPRequestHandler):
    """Gemini's batchEmbedContents, as its client and its error messages describe it."""

    def do_POST(self):
        requests = json.loads(self.rfile.read(int(self.headers["content-length"])))["requests"]
        status = self.server.statuses.pop() if self.server.statuses else 200
        if len(requests) > 100 or self.headers["x-goog-api-key"] != "right":
            status = 400
        body = {"error": {"code": status, "message": "No.", "status": "FAILED"}}
        if status == 200:
            self.server.contents += [request["content"]["parts"] for request in requests]
            seeds = [len(json.dumps(request["content"])) for request in requests]
            rows = [np.random.default_rng(seed).normal(size=3072).tolist() for seed in seeds]
            body = {"embeddings": [{"values": row} for row in rows]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def gemini(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.statuses, server.contents = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GEMINI_API_KEY", "right")
        yield server
        server.shutdown()


def test_gemini_gets_one_content_each_in_batches_and_is_asked_again(gemini, monkeypatch):
    gemini.statuses = [429]
    with loaded("gemini:gemini-embedding-2", 128) as encoder:
        assert encoder.embed_texts([str(n) for n in range(150)]).shape == (150, 128)
        encoder.embed_together("at night", np.zeros((8, 8, 3), np.uint8))
    assert [len(parts) for parts in gemini.contents] == [1] * 150 + [2]
    monkeypatch.setenv("GEMINI_API_KEY", "wrong")
    with (
        loaded("gemini:gemini-embedding-2") as encoder,
        pytest.raises(LikenessError, match="API_KEY"),
    ):
        encoder.embed_texts(["a cat"])


def test_gemini_gets_only_folders_that_were_named_with_it(gemini, quick, tmp_path):
    shared, private = (
        save(name, tmp_path / name / "a.jpg", comment="home").parent
        for name in ("rocket", "chelsea")
    )
    hosted, library = ("--encoder", "gemini:gemini-embedding-2"), tmp_path / "hosted"
    assert "to Google" in command(library, "index", shared, *hosted).stderr
    assert f"likeness index {private} --encoder" in refusal(library, "index", private)
    assert f"{private} to Google" in refusal(library, "duplicates", private)
    assert answer(library, "index")["unchanged"] == 1
    answer(quick.directory, "index", private)
    assert str(private) in refusal(quick.directory, "index", shared, *hosted)
    answer(library, "export", tmp_path / "export")
    assert "--encoder gemini" in refusal(tmp_path / "third", "import", tmp_path / "export")
    ((sent,),) = gemini.contents
    picture = Image.open(io.BytesIO(base64.urlsafe_b64decode(next(iter(sent.values()))["data"])))
    assert (picture.size, "comment" in picture.info) == ((640, 427), False)


def test_gemini_gets_frames_only_once_their_folder_is_named_again(gemini, library, folder):
    hosted = (save("rocket", folder / "a.jpg").parent, "--encoder", "gemini:gemini-embedding-2")
    answer(library.directory, "index", *hosted)
    with library.catalog.write() as db:  # As a release that skipped videos left it.
        db.execute(update(folders).values(remote_frames_allowed=None))
    write_video(folder / "clip.mp4", shots("chelsea", "coffee"))
    first, second = shots("coins", "brick", rate=0.5)
    first.save(folder / "loop.gif", append_images=[second], duration=2000)
    failed = json.loads(command(library.directory, "index", "--json").stdout)["failed"]
    assert ["name both again" in failure["reason"] for failure in failed] == [True, True]
    assert len(gemini.contents) == 1
    assert answer(library.directory, "index", *hosted)["added"] == 2
    assert len(gemini.contents) == 5
