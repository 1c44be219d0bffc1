import io
import shutil
from contextlib import closing

import pytest

from indexer.catalog.vectors import count_lacking, live_photo_ids
from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import resolve
from indexer.ingest.items.writes import put_item
from indexer.ingest.scan import scan
from indexer.ingest.vectors_only import embed_photos
from indexer.jobs.progress import JobProgress
from indexer.maintenance import encoder_switch
from service.monitoring.library_status import status_of
from tests.support.edits import jpeg
from tests.support.running import answer, index, refusal, serving, use_encoder
from tests.support.samples import photo, save


@pytest.mark.system
def test_a_running_server_follows_a_move_and_moving_back_embeds_nothing(tiny, album, tmp_path):
    library, mine = tmp_path / "library", shutil.copytree(tiny / "clip", tmp_path / "mine")
    assert answer(library, "index", album, "--encoder", mine)["embedded"] == 8
    shutil.rmtree(mine)
    with serving(library) as client:
        before = client.get("/v1/search?q=a cat").json()
        assert answer(library, "index", "--encoder", tiny / "naflex")["embedded"] == 8
        assert client.get("/v1/status").json()["encoder"] == str(tiny / "naflex")
        after = client.get("/v1/search?q=a cat").json()
        assert len(after["results"]) == 8
        assert after != before
        assert answer(library, "index", "--encoder", tiny / "clip")["embedded"] == 0
        assert client.get("/v1/search?q=a cat").json() == before


@pytest.mark.system
def test_the_old_encoder_stays_while_a_disk_is_offline(quick, tiny, tmp_path):
    for name in ("chelsea", "coffee"):
        answer(quick.directory, "index", save(name, tmp_path / name / "a.jpg").parent)
    (tmp_path / "coffee").rename(tmp_path / "unplugged")
    assert "1 photos are offline" in refusal(quick.directory, "index", "--encoder", tiny / "naflex")
    assert len(answer(quick.directory, "search", "a cat")["results"]) == 2
    assert quick.source().name == str(tiny / "clip")
    (tmp_path / "unplugged").rename(tmp_path / "coffee")
    assert answer(quick.directory, "index", "--encoder", tiny / "naflex")["embedded"] == 1


def test_an_item_that_is_put_as_a_switch_ends_gets_its_new_vector(quick, tiny, album, monkeypatch):
    def scan_and_then_put(*arguments):
        report = scan(*arguments)
        if not status_of(quick).items:
            put_item(quick, "late", ("a.jpg", io.BytesIO(jpeg(photo("moon")))), {})
        return report

    index(quick, album)
    monkeypatch.setattr(encoder_switch, "scan", scan_and_then_put)
    use_encoder(quick, tiny / "naflex")
    with quick.catalog.read() as db:
        assert (count_lacking(db, quick.encoder().space), status_of(quick).photos) == (0, 9)
    assert quick.source().name == str(tiny / "naflex")


def test_a_second_encoder_is_filled_and_searched_while_the_first_answers(quick, tiny, album):
    index(quick, album)
    first, source = quick.encoder(), resolve(str(tiny / "naflex"))
    with closing(load_encoder(source, quick.model_cache)) as second:
        with quick.catalog.read() as db:
            ids = live_photo_ids(db, first.space)
        assert embed_photos(quick, source, second.space, ids[:5], JobProgress()) == 5
        indexes = [quick.index(encoder.space) for encoder in (first, second)]
        with quick.catalog.read() as db:
            found = [
                len(quick.nearest(db, encoder.space, encoder.embed_texts(["a cat"])[0], 20))
                for encoder in (first, second)
            ]
    assert (found, quick.encoder(), quick.index(first.space)) == ([8, 5], first, indexes[0])
