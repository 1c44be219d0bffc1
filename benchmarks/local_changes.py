"""What plain copies, faint retouches and watermarks are called. It needs no model."""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.places import DATA
from indexer.analysers.duplicates.full_size_check import CONFIRMABLE, confirm, side_to_decode
from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Verdict, judge
from indexer.media.preparation import prepare
from tests.support import edits

PLAIN = [edits.resized, edits.recompressed, edits.saved_again, edits.converted]
OUTCOMES = ("plain copy", "other copy", "changed in part", "another picture")


def compare(first: Path, second: Path, seconds: list[float]) -> Verdict:
    a, b = prepare(str(first)), prepare(str(second))
    verdict = judge(*(Sketch(sketch_of(one.thumbnail), one.thumbnail) for one in (a, b)), 0.9)
    if verdict.kind == "copy" and set(verdict.differences) <= CONFIRMABLE:
        start = time.process_time()
        verdict = confirm(str(first), str(second), side_to_decode(a.facts, b.facts))
        seconds.append(time.process_time() - start)
    return verdict


def outcome_of(verdict: Verdict) -> str:
    if verdict.kind == "copy":
        return "other copy" if verdict.differences else "plain copy"
    return "changed in part" if verdict.differences else "another picture"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="objects", help="A folder of the test data.")
    parser.add_argument("--photos", type=int, default=60)
    options = parser.parse_args()
    found = (file for file in (DATA / options.set).rglob("*") if file.suffix.lower() == ".jpg")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    seconds: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        edited = Path(scratch, "edited")
        for file in sorted(found)[: options.photos]:
            picture = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
            picture.info = {}
            for edit in PLAIN + edits.RETOUCHES + edits.MARKS:
                edited.write_bytes(edit(picture, random.Random(file.name + edit.__name__)))
                counts[edit.__name__][outcome_of(compare(edited, file, seconds))] += 1
    print(f"{'':16}", *(f"{outcome:>16}" for outcome in OUTCOMES))
    for name, count in counts.items():
        print(f"{name:16}", *(f"{count[outcome]:16}" for outcome in OUTCOMES))
    print(f"Comparing two files takes a median of {statistics.median(seconds):.2f} s of CPU.")


if __name__ == "__main__":
    main()
