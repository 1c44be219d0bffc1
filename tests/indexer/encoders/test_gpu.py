"""The GPU's code, run on torch's CPU device."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from indexer.encoders.batching import Batching
from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import DEFAULT, resolve
from indexer.encoders.torch.isolated import REFERENCE, IsolatedEncoder
from indexer.media.preparation import prepare
from service.settings import Settings
from tests.support.running import index
from tests.support.samples import photo, save


def on_device(monkeypatch, device):
    monkeypatch.setattr("indexer.encoders.loading.gpu_device", lambda: device)


@pytest.mark.parametrize("model", ["naflex", pytest.param("default", marks=pytest.mark.system)])
def test_half_precision_gives_the_references_vectors(tiny, album, monkeypatch, model):
    on_device(monkeypatch, "cpu")
    source = DEFAULT if model == "default" else resolve(str(tiny / model))
    with (
        closing(load_encoder(source, Settings().cache, 2, gpu=True)) as half,
        closing(IsolatedEncoder(REFERENCE, source.files())) as reference,
        ThreadPoolExecutor(3) as threads,
    ):
        pictures = [prepare(str(file), half.fit).pixels for file in sorted(album.iterdir())[:3]]
        found = list(threads.map(lambda pixels: half.embed_with_regions([pixels])[0], pictures))
        assert (half.batch, half.space) == (128, reference.space)
        for ours, plain in zip(found, reference.embed_with_regions(pictures), strict=True):
            assert ours.vector @ plain.vector > 0.999
            assert np.median((ours.regions.vectors @ plain.regions.vectors.T).max(axis=1)) > 0.98


@pytest.mark.system
def test_a_scan_feeds_the_device_in_batches(quick, folder, monkeypatch):
    on_device(monkeypatch, "cpu")
    sizes, embed = [], IsolatedEncoder.embed_with_regions
    monkeypatch.setattr(
        IsolatedEncoder,
        "embed_with_regions",
        lambda encoder, batch: sizes.append(len(batch)) or embed(encoder, batch),
    )
    for number in range(150):
        save(photo("coffee").resize((60, 40)).rotate(2 * number), folder / f"{number}.jpg")
    assert (index(quick, folder).embedded, sum(sizes)) == (150, 150)
    assert 1 < max(sizes) <= 128


@pytest.mark.system
def test_a_gpu_that_torch_cannot_use_leaves_the_work_to_the_processor(tiny, monkeypatch, caplog):
    on_device(monkeypatch, "cuda:99")
    source = resolve(str(tiny / "clip"))
    with closing(load_encoder(source, Settings().cache, 2, gpu=True)) as encoder:
        assert not isinstance(encoder, Batching)
    assert "GPU cannot be used" in caplog.text
