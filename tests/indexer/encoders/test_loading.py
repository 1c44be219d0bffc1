"""What works in the default install, which has no torch."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.running import ROOT, answer, refusal, serving

INSTALL = "pip install '.[torch]'"


@pytest.fixture
def without_torch(tiny, tmp_path, monkeypatch):
    """In every process that the test starts, with an empty cache."""
    absent = ["torch", "torchvision", "transformers", "sentence_transformers", "matplotlib"]
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("LIKENESS_CACHE", str(tmp_path / "cache"))


def test_a_model_is_tuned_and_used_without_torch(without_torch, tiny, album, tmp_path):
    assert answer(tmp_path / "new", "index", album, "--encoder", tiny / "naflex")["embedded"] == 8
    assert INSTALL in refusal(tmp_path / "new", "train", album, "--out", tmp_path / "out")


def test_a_model_that_needs_an_extra_names_it_and_the_reason(without_torch, tiny, tmp_path):
    model = shutil.copytree(tiny / "clip", tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    config["text_config"]["hidden_act"] = "relu"
    (model / "config.json").write_text(json.dumps(config))
    message = " ".join(refusal(tmp_path / "a", "index", "--encoder", model).split())
    assert ("activation is relu" in message, INSTALL in message) == (True, True)
    assert "[sentence-transformers]" in refusal(tmp_path / "b", "index", "--encoder", tiny / "qwen")


def test_a_library_whose_encoder_needs_torch_is_still_served(without_torch, tmp_path):
    directory = shutil.copytree(ROOT / "tests/fixtures/format-0002", tmp_path / "old")
    with serving(directory) as client:
        photos = client.get("/v1/search").json()["results"]
        assert client.get(f"/v1/photos/{photos[0]['id']}/similar").json()["results"]
        assert INSTALL in client.get("/v1/search?q=red").json()["detail"]


@pytest.mark.system
def test_a_torch_encoder_has_all_cores_and_float32_and_fetches_no_kernels(tiny):
    script = f"""
from pathlib import Path
from indexer.encoders.torch import isolated
from indexer.system.resources import usable_cores
encoder = isolated._built(isolated.SENTENCE_TRANSFORMER, Path({str(tiny / "qwen")!r}))
import torch
from transformers.integrations import hub_kernels
assert torch.get_num_threads() == usable_cores()
assert {{weight.dtype for weight in encoder._model.parameters()}} == {{torch.float32}}
assert not hub_kernels._kernels_enabled()
"""
    as_under_dask = os.environ | {"OMP_NUM_THREADS": "1", "USE_HUB_KERNELS": "YES"}
    subprocess.run([sys.executable, "-c", script], env=as_under_dask, check=True)
