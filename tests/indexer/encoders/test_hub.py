import json
from fnmatch import fnmatch

import httpx
import pytest

from indexer.encoders.hub import fetch, revision_of
from indexer.encoders.sources import BEST, DEFAULT, Source, resolve
from indexer.errors import UnavailableError


def test_weights_in_the_folders_of_modules_are_fetched_once(tmp_path, monkeypatch):
    modules = [
        {"path": "0_CLIPModel", "type": "sentence_transformers.models.CLIPModel"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
        {"path": "2_Dense", "type": "sentence_transformers.models.Dense"},
    ]
    needed = {
        "modules.json": json.dumps(modules).encode(),
        "0_CLIPModel/config.json": b"{}",
        "0_CLIPModel/model.safetensors": b"\x02\0\0\0\0\0\0\0{}",
        "2_Dense/pytorch_model.bin": b"",
    }
    published, downloads = needed | {"0_CLIPModel/pytorch_model.bin": b""}, []

    def download(name, revision, allow_patterns, local_files_only=False):
        downloads.append(not local_files_only)
        for path, content in published.items():
            if not local_files_only and any(fnmatch(path, pattern) for pattern in allow_patterns):
                (tmp_path / path).parent.mkdir(exist_ok=True)
                (tmp_path / path).write_bytes(content)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    model = fetch("someone/model", None)
    assert {str(file.relative_to(model)) for file in model.rglob("*.*")} == set(needed)
    downloads.clear()
    assert revision_of("someone/model") == model.name
    assert (fetch("someone/model", None), any(downloads)) == (model, False)


def test_a_library_remembers_the_model_behind_a_short_name(monkeypatch):
    monkeypatch.setattr("indexer.encoders.sources.revision_of", lambda _: "a1b2")
    assert resolve("fast") == Source("google/siglip2-base-patch32-256", "a1b2")
    assert resolve("best") == resolve("google/siglip2-large-patch16-256") == BEST
    assert resolve("default") == DEFAULT


@pytest.mark.parametrize(("status", "advice"), [(403, "refused.*another encoder"), (503, "5 GB")])
def test_a_failed_download_says_whether_it_was_refused(monkeypatch, status, advice):
    def download(*_, local_files_only=False, **__):
        if local_files_only:
            raise FileNotFoundError
        httpx.Response(status, request=httpx.Request("GET", "/model")).raise_for_status()

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(UnavailableError, match=advice):
        resolve("best").files()
