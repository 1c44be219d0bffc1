"""Tunes the default encoder's text side on 1,000 Fashion-MNIST pictures, with and without sneakers.

Then measures what that did to other searches. Run `benchmarks.accuracy` first, for its vectors.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from benchmarks.places import DATA, WORK
from indexer.encoders.hub import DEFAULT_ENCODER
from indexer.encoders.protocol import unit
from tests.support.running import answer

FASHION = Path("/usr/share/datasets/fashion-mnist")


def recall_at_1(residual: np.ndarray | None) -> float:
    photos, texts = (
        np.load(WORK / f"reference-{name}.npy") for name in ("captioned-1000", "en-5000")
    )
    texts = texts if residual is None else unit(texts + texts @ residual.T)
    names = np.array(sorted(file.name for file in DATA.glob("captioned/photos/*")))
    with (DATA / "captioned/captions.en.csv").open(encoding="utf-8") as table:
        right = [row["file"] for row in csv.DictReader(table)]
    return float((names[(texts @ photos.T).argmax(axis=1)] == right).mean())


def main() -> None:
    print(f"untuned: recall@1 {recall_at_1(None):.4f}")
    for options in ([], ["--leave-out", "sneaker"]):
        with tempfile.TemporaryDirectory() as out:
            line = ["train", FASHION, "--from", DEFAULT_ENCODER, "--out", out, *options]
            metrics = answer(WORK / "fashion", *line)
            recall = recall_at_1(load_file(f"{out}/adapter.safetensors")["residual"])
        test = metrics["test"]
        print(
            f"{' '.join(options) or 'all classes'}: accuracy {test['before']['accuracy']:.3f} -> "
            f"{test['after']['accuracy']:.3f}, on sneakers {test['by caption']['sneaker']:.3f}, "
            f"recall@1 {recall:.4f}, {metrics['seconds']} s"
        )


if __name__ == "__main__":
    main()
