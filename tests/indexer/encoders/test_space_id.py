"""Libraries store these ids. If one changes, their photos can no longer be found."""

import json

import numpy as np
from safetensors.numpy import save_file

from indexer.encoders.checkpoint import Checkpoint
from indexer.encoders.sources import DEFAULT
from indexer.encoders.space_id import sentence_transformer_space, small_encoder_space
from indexer.media.preprocessing import Fit
from tests.support.running import ROOT


def test_the_default_encoder_keeps_its_released_id():
    assert Checkpoint(DEFAULT.files()).space() == "ffc38c0ad2beb058"


def test_a_model_trained_from_nothing_keeps_its_released_id():
    (model,) = (ROOT / "tests/fixtures/format-0001/encoders").iterdir()
    side = json.loads((model / "likeness.json").read_text())["shape"]["side"]
    assert small_encoder_space(model, side) == "54029e28cb7e9fbf"


def test_a_sentence_transformer_keeps_its_released_id(tmp_path):
    (tmp_path / "modules.json").write_text('[{"path": ""}, {"path": "pool"}, {"path": "dense"}]')
    (tmp_path / "dense").mkdir()
    values = np.arange(12, dtype=np.float16).reshape(3, 4)
    save_file({"b": values[1], "a": values[0], "lm_head.w": values}, tmp_path / "model.safetensors")
    save_file({"a": values[2]}, tmp_path / "dense/model.safetensors")
    assert sentence_transformer_space(tmp_path, Fit("within", 512)) == "66d6a8e72b5c1af0"
