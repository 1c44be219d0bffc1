import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from indexer.encoders.loading import load_encoder
from indexer.encoders.openvino.activations import activation
from indexer.encoders.openvino.export import export
from indexer.encoders.openvino.layers import Channels, Smoothing, round_weights
from indexer.encoders.openvino.runtime import OpenVinoEncoder
from indexer.encoders.openvino.tower import compiled
from indexer.encoders.openvino.tuning import best_first
from indexer.encoders.sources import DEFAULT, resolve
from indexer.encoders.torch.isolated import REFERENCE, IsolatedEncoder
from indexer.media.preparation import prepare
from indexer.system.resources import return_free_memory, usable_cores
from service.settings import Settings
from tests.support.samples import DATA, photo

import openvino as ov  # isort: skip  After ours, which keeps it from reporting home.
import openvino.opset13 as op  # isort: skip

TEXTS = [
    "A Dog On A BEACH",
    "zwei Männer spielen Fußball",
    "在马路上玩耍的小孩。",
    "<eos> <pad> <b>tags</b> 🙂",
    "x",
    "a very long story about a cat " * 30,
]


@pytest.fixture(scope="module")
def tuned():
    return load_encoder(DEFAULT, Settings().cache, workers=2)


@pytest.fixture(scope="module")
def reference():
    with closing(IsolatedEncoder(REFERENCE, DEFAULT.files())) as encoder:
        yield encoder


@pytest.fixture(scope="module")
def pictures():
    """None of these is among the export's samples."""
    names = ("motorcycle_left", "brick", "grass", "page", "horse", "moon", "ihc", "logo")
    return [np.asarray(photo(name).resize((224, 224))) for name in names]


def assert_close(ours, plain):
    cosines = (ours * plain).sum(axis=1)
    assert np.linalg.norm(ours, axis=1) == pytest.approx(1, abs=1e-4)
    assert cosines.mean() >= 0.998
    assert cosines.min() >= 0.99


def test_picture_vectors_match_the_reference(tuned, reference, pictures):
    assert tuned.space == reference.space
    assert_close(tuned.embed_pictures(pictures), reference.embed_pictures(pictures))


def test_text_vectors_match_the_reference(tuned, reference):
    assert_close(tuned.embed_texts(TEXTS), reference.embed_texts(TEXTS))


@pytest.mark.data
def test_the_photos_that_rounding_upsets_most_stay_close(tuned, reference):
    names = ["3214237686_6566b8b52f", "3328646934_5cca4cebce", "3745451546_fc8ec70cbd"]
    pictures = [prepare(str(DATA / f"captioned/photos/{name}.jpg")).pixels for name in names]
    cosines = (tuned.embed_pictures(pictures) * reference.embed_pictures(pictures)).sum(axis=1)
    assert cosines.min() >= 0.99


def test_capitals_and_spacing_change_nothing(tuned):
    loud, quiet = tuned.embed_texts(["  EINE  KÄTZIN\n", "eine ka\u0308tzin"])
    assert np.array_equal(loud, quiet)


def test_threads_get_their_own_answers(tuned, pictures):
    with ThreadPoolExecutor(4) as threads:
        together = np.concatenate(
            list(threads.map(lambda pixels: tuned.embed_pictures([pixels]), pictures))
        )
    assert np.array_equal(together, tuned.embed_pictures(pictures))


def test_regions_come_with_the_same_vector(tuned, pictures):
    (embedding,) = tuned.embed_with_regions(pictures[:1])
    assert np.array_equal(embedding.vector, tuned.embed_pictures(pictures[:1])[0])
    assert np.linalg.norm(embedding.regions.vectors, axis=1) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("model", ["naflex", pytest.param("default", marks=pytest.mark.system)])
def test_the_float32_graphs_are_the_model_that_transformers_runs(
    tiny, album, tmp_path, monkeypatch, model
):
    monkeypatch.setattr("indexer.encoders.openvino.tuning.number_formats", list)  # As on Arm.
    files = DEFAULT.files() if model == "default" else tiny / model
    ours = OpenVinoEncoder(tmp_path / "export", export(files, tmp_path / "export"), None)
    pictures = [prepare(str(album / "chelsea.jpg"), ours.fit).pixels]
    with closing(IsolatedEncoder(REFERENCE, files)) as plain:
        assert np.allclose(ours.embed_texts(TEXTS), plain.embed_texts(TEXTS), atol=1e-3)
        (found,), (expected,) = (side.embed_with_regions(pictures) for side in (ours, plain))
    assert np.allclose(found.vector, expected.vector, atol=1e-3)
    assert np.allclose(found.regions.vectors, expected.regions.vectors, atol=1e-3)
    assert np.array_equal(found.regions.boxes, expected.regions.boxes)


def sentence_vector(model, cache, instructions):
    script = (
        "from indexer.encoders.loading import load_encoder; from pathlib import Path;"
        "from indexer.encoders.sources import resolve;"
        f"encoder = load_encoder(resolve({str(model)!r}), Path({str(cache)!r}));"
        "print(*encoder.embed_texts(['a dog on a beach'])[0]); encoder.close()"
    )
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": instructions}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    return np.array(printed.split(), float)


def test_a_processor_of_the_same_name_with_fewer_instructions_can_share_the_cache(tiny):
    ours = load_encoder(resolve(str(tiny / "clip")), Settings().cache)
    theirs = sentence_vector(tiny / "clip", Settings().cache, "AVX2")
    assert theirs @ ours.embed_texts(["a dog on a beach"])[0] > 0.998


@pytest.mark.system
def test_a_processor_without_avx_tunes_itself_to_the_same_answer(tuned, tmp_path):
    theirs = sentence_vector(DEFAULT.name, tmp_path, "SSE41")
    assert theirs @ tuned.embed_texts(["a dog on a beach"])[0] > 0.998


def test_only_a_clear_gain_displaces_the_first_format():
    assert best_first("a", {"b": 0.95, "c": 1.4}) == ["a", "b", "c"]
    assert best_first("a", {"b": 0.8, "c": 0.6}) == ["c", "b", "a"]


def test_statistics_of_samples_merge_into_those_of_all_their_tokens():
    rows = np.random.default_rng(0).normal(3, 2, (50, 4)).astype(np.float32)
    merged, whole = (
        Channels.merged([Channels.of(rows[:7]), Channels.of(rows[7:])]),
        Channels.of(rows),
    )
    for name in ("mean", "deviation", "peak", "tokens"):
        assert getattr(merged, name) == pytest.approx(getattr(whole, name), rel=1e-4)


@given(arrays(np.float32, (3, 8), elements=st.floats(-100, 100, width=32)))
def test_rounded_weights_cannot_saturate_a_sixteen_bit_sum(weight):
    integers, scale = round_weights(weight)
    wide = integers.astype(int)
    for signed in (wide.clip(min=0), -wide.clip(max=0)):
        assert 255 * (signed[:, ::2] + signed[:, 1::2]).max() <= 32767
    assert (np.abs(wide * scale[:, None] - weight) <= 0.501 * scale[:, None]).all()


def test_sentences_in_a_burst_get_the_vectors_that_they_get_alone(tuned):
    texts = [f"{number} dogs" for number in range(2 * usable_cores() + 1)]
    alone = np.concatenate([tuned.embed_texts([text]) for text in texts])
    assert np.allclose(tuned.embed_texts(texts), alone, atol=1e-6)


def test_an_idle_picture_model_gives_its_memory_back_and_then_the_same_vectors(pictures):
    def resident_mib():
        return_free_memory()
        return psutil.Process().memory_info().rss / 2**20

    encoder = load_encoder(DEFAULT, Settings().cache)
    before, loaded = encoder.embed_pictures(pictures[:1]), resident_mib()
    encoder.release_idle(3600)
    assert resident_mib() > loaded - 50
    encoder.release_idle(0)
    assert resident_mib() < loaded - 150
    encoder.load_ahead(texts=False, pictures=True, brief=True)
    assert np.array_equal(encoder.embed_pictures(pictures[:1]), before)


def test_releasing_a_model_does_not_disturb_a_run_that_is_under_way(tiny, album):
    encoder = load_encoder(resolve(str(tiny / "clip")), Settings().cache)
    pixels = [prepare(str(album / "chelsea.jpg"), encoder.fit).pixels] * 200
    with ThreadPoolExecutor(1) as caller:
        running = caller.submit(encoder.embed_pictures, pixels)
        while not running.done():
            encoder.release_idle(0)
            time.sleep(0.001)
    assert (running.result() == encoder.embed_pictures(pixels[:1])).all()


def run_graph(build, values):
    x = op.parameter(list(values.shape), np.float32)
    return compiled(ov.Model([build(x)], [x]), "float32")([values])[0]


def test_the_quick_gelu_is_close_to_the_exact_one_however_large_its_input():
    values = np.append(np.linspace(-8, 8, 4001), [-300, 300]).astype(np.float32)
    exact, quick = (
        run_graph(partial(activation, "gelu_pytorch_tanh", approximate=approximate), values)
        for approximate in (False, True)
    )
    assert 0 < np.abs(exact - quick).max() < 0.0005


def test_smoothing_in_the_layer_before_changes_no_output():
    source = np.random.default_rng(0)
    x, first, second = source.normal(size=(3, 32, 32)).astype(np.float32)
    first_bias, second_bias = source.normal(size=(2, 32)).astype(np.float32)
    between = x @ first.T + first_bias
    smoothing = Smoothing.of(second, Channels.of(between), group=16)

    weight, bias = smoothing.applied_by(first, first_bias)
    smooth = x @ weight.T + bias
    assert np.allclose(smooth, run_graph(smoothing.apply, between[np.newaxis])[0], atol=1e-3)
    weight, bias = smoothing.undone_by(second, second_bias)
    assert np.allclose(smooth @ weight.T + bias, between @ second.T + second_bias, atol=1e-3)
