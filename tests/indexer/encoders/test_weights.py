import os
import pickle
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file

from indexer.encoders.weights import Weights
from indexer.errors import LikenessError


def test_shards_are_read_whole_or_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.encoders.weights._CHUNK_BYTES", 28)
    values = np.arange(30, dtype=np.float32).reshape(5, 6)
    save_file({"tower.a": values}, tmp_path / "model-00001-of-00002.safetensors")
    save_file({"tower.b": values.astype(np.float16)}, tmp_path / "model-00002-of-00002.safetensors")
    weights = Weights.of_model(tmp_path).under("tower.")
    for name in "ab":
        assert np.array_equal(weights[name], values)
        assert np.array_equal(np.concatenate(list(weights.stored[name].chunks())), values.ravel())


@pytest.mark.parametrize("kept", [4, 20, -4])
def test_a_file_that_is_cut_short_is_named(tmp_path, kept):
    file = tmp_path / "model.safetensors"
    save_file({"a": np.ones(8, np.float32)}, file)
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(LikenessError, match=r"model\.safetensors"):
        Weights.of_model(tmp_path)["a"]


def test_a_pickled_model_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with zipfile.ZipFile(tmp_path / "pytorch_model.bin", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({"a": MakesAFolder()}))
    with pytest.raises(LikenessError, match="not a tensor"):
        Weights.of_model(tmp_path)
    assert not (tmp_path / "made").exists()
