"""Whole-command indexing into a fresh library, ours and the baseline's in turn.

Neither side reads the text in pictures; benchmarks/text_reading.py times that.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import pillow_heif
from PIL import Image, ImageOps

from benchmarks.places import DATA, LIKENESS, WORK
from benchmarks.timing import seconds, seconds_and_peak_mib
from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import DEFAULT
from service.settings import Settings

_OF_A_FORMAT = 30
SOURCES = {"camera": "camera/*/*", "web": "everyday/*"}


def distinct_files(kind: str, count: int) -> Path:
    """Real photos, each trimmed by a different few pixels, with its own JPEG tables and tags."""
    folder = WORK / f"{kind}-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(DATA.glob(SOURCES[kind]))
    for number, source in zip(range(count), itertools.cycle(sources)):
        if not (file := folder / f"{number:05}.jpg").exists():
            image, trim = Image.open(source), 1 + number // len(sources)
            kept = {key: image.info[key] for key in ("exif", "icc_profile") if key in image.info}
            trimmed = image.crop((trim, 1, image.width, image.height))
            trimmed.save(file, qtables=image.quantization, **kept)
    return folder


def format_files(kind: str) -> Path:
    """Each is another picture: ours would embed the same pixels only once."""
    folder = WORK / f"{kind}-{_OF_A_FORMAT}"
    if folder.exists():
        return folder
    folder.mkdir()
    pillow_heif.register_heif_opener()
    for number, source in enumerate(sorted(distinct_files("camera", 400).iterdir())[:_OF_A_FORMAT]):
        file = folder / f"{number}.{kind}"
        if kind == "png":  # As large as a phone's screenshot.
            ImageOps.contain(Image.open(source), (2000, 2000)).save(file, compress_level=1)
        else:
            Image.open(source).save(file, quality=50, enc_params={"preset": "ultrafast"})
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(SOURCES), help="camera, web, heic or png")
    parser.add_argument("--files", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    baseline = (sys.executable, "-m", "benchmarks.baseline")
    seconds(*baseline)
    load_encoder(DEFAULT, Settings().cache)
    for kind in options.kinds:
        folder = distinct_files(kind, options.files) if kind in SOURCES else format_files(kind)
        ours, theirs = [], []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                took, peak = seconds_and_peak_mib(
                    LIKENESS, "index", folder, "--no-text", "--library", f"{scratch}/library"
                )
                ours.append(took)
                theirs.append(seconds(*baseline, folder, f"{scratch}/index"))
            print(
                f"  {kind}: ours {took:.1f} s in {peak:.0f} MiB, baseline {theirs[-1]:.1f} s",
                flush=True,
            )
        ratio = statistics.median(b / a for a, b in zip(ours, theirs, strict=True))
        print(
            f"{kind}: {len(list(folder.iterdir()))} files, {ratio:.2f}x the baseline, no text",
            flush=True,
        )


if __name__ == "__main__":
    main()
