"""Whole-command indexing into a fresh library: Likeness's encoders and its peers, in turn.

No side reads the text in pictures; benchmarks/text_reading.py times that.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import rclip_peer
from benchmarks.photo_files import SOURCES, files_of_kind
from benchmarks.places import DATA, LIKENESS, WORK
from benchmarks.timing import compile_bytecode, seconds, seconds_and_peak_mib
from indexer.encoders.sources import resolve
from indexer.errors import LikenessError

Side = Callable[[Path], float]
"""Indexes a folder, and returns the seconds that it took."""

_ENCODERS = ("default", "fast", "best")
_PEERS = ("baseline", "rclip")
_BASELINE = (sys.executable, "-m", "benchmarks.baseline")


def likeness_seconds(encoder: str, settings: dict[str, str], folder: Path) -> float:
    chosen = () if encoder == "default" else ("--encoder", encoder)
    with tempfile.TemporaryDirectory() as library:
        line = (LIKENESS, "index", folder, *chosen, "--no-text", "--library", library)
        took, peak = seconds_and_peak_mib(*line, env=os.environ | settings)
    print(f"  {encoder} on {folder.name}: {took:.1f} s, in {peak:.0f} MiB", flush=True)
    return took


def baseline_seconds(folder: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        return seconds(*_BASELINE, folder, f"{scratch}/index")


def random_fast() -> dict[str, str]:
    """The settings under which `--encoder fast` finds random weights, as if downloaded."""
    hub, revision = WORK / "random-models", "0" * 40
    model = hub / "models--google--siglip2-base-patch32-256"
    if not (model / "refs/main").exists():
        files = model / "snapshots" / revision
        seconds(sys.executable, "-m", "benchmarks.random_weights", "fast", files)
        (model / "refs").mkdir(exist_ok=True)
        (model / "refs/main").write_text(revision)
    return {"HF_HUB_CACHE": str(hub)}


def prepared(name: str) -> tuple[str, Side]:
    """A side with its full name, after whatever it does only once."""
    if name == "rclip":
        return rclip_peer.install(), rclip_peer.indexing_seconds
    if name == "baseline":
        seconds(*_BASELINE)
        return "the baseline", baseline_seconds
    settings = {}
    if name == "fast":
        try:
            resolve(name)
        except LikenessError:
            settings = random_fast()
    side = partial(likeness_seconds, name, settings)
    side(DATA / "copies")  # Downloads and tunes the model.
    return name + " with random weights" * bool(settings), side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(SOURCES), help="camera, web, heic or png")
    parser.add_argument("--encoders", nargs="+", choices=_ENCODERS, default=["default", "fast"])
    parser.add_argument("--peers", nargs="*", choices=_PEERS, default=_PEERS)
    parser.add_argument("--files", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    compile_bytecode()
    ours, peers = dict(map(prepared, options.encoders)), dict(map(prepared, options.peers))
    for kind in options.kinds:
        folder = files_of_kind(kind, options.files)
        rounds = [
            {name: side(folder) for name, side in (ours | peers).items()}
            for _ in range(options.rounds)
        ]
        print(f"{kind}, {len(list(folder.iterdir()))} files:")
        for name in ours | peers:
            print(f"  {name}: {statistics.median(times[name] for times in rounds):.1f} s")
        for encoder, peer in product(ours, peers):
            ratio = statistics.median(times[peer] / times[encoder] for times in rounds)
            print(f"  {encoder} beside {peer}: {ratio:.2f}x", flush=True)


if __name__ == "__main__":
    main()
