"""rclip itself, in an environment of its own, which needs `python3.12` on the PATH."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.places import WORK
from benchmarks.timing import seconds

VERSION = "4.0.8"

_HOME = WORK / f"rclip-{VERSION}"
_PYTHON = _HOME / "environment/bin/python"
_DATA = _HOME / "data"
_MODEL = _DATA / "ViT-B-32-256-datacomp_s34b_b86k"
_RANDOM = _DATA / "random-weights"
_SETTINGS = os.environ | {"RCLIP_DATADIR": str(_DATA), "ORT_DISABLE_TELEMETRY": "1"}

# Its command insists on a query. This is what the command does before that, with its defaults.
_INDEX = "import sys; from rclip.main import init_rclip; init_rclip(sys.argv[1], 8)"
_DOWNLOAD = "from rclip.model_download import ensure_downloaded; ensure_downloaded()"
_UNREAD_FILES = """
from rclip.model_download import *
print(f"{MODEL_SUBDIR}/{TEXTUAL_ONNX}", TOKENIZER_VOCAB, *MODEL_LEGAL_FILES)
"""


def install() -> str:
    """Returns a name for it, which says if its weights are random."""
    if not _PYTHON.with_name("rclip").exists():
        subprocess.run(["python3.12", "-m", "venv", _PYTHON.parents[1]], check=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "-q", f"rclip=={VERSION}"], check=True)
    if not _RANDOM.exists():
        try:
            _run(_DOWNLOAD)
        except subprocess.CalledProcessError:
            _write_random_weights()
    return f"rclip {VERSION}" + " with random weights" * _RANDOM.exists()


def indexing_seconds(folder: Path) -> float:
    """Into a fresh database."""
    for file in _DATA.glob("db.sqlite3*"):
        file.unlink()
    took = seconds(_PYTHON, "-c", _INDEX, folder, env=_SETTINGS)
    with closing(sqlite3.connect(_DATA / "db.sqlite3")) as db:
        (indexed,) = db.execute("SELECT count(*) FROM images").fetchone()
    if indexed != len(list(folder.iterdir())):  # It reports a failure, and still exits with 0.
        raise AssertionError(f"rclip indexed only {indexed} files of {folder}.")
    return took


def _write_random_weights() -> None:
    for name in _run(_UNREAD_FILES).split():  # Indexing only checks that these exist.
        (_DATA / name).parent.mkdir(parents=True, exist_ok=True)
        (_DATA / name).touch()
    seconds(sys.executable, "-m", "benchmarks.random_weights", "rclip", _MODEL / "visual.onnx")
    _RANDOM.touch()


def _run(code: str) -> str:
    return subprocess.check_output(
        [_PYTHON, "-c", code], env=_SETTINGS, text=True, stderr=subprocess.DEVNULL
    )
