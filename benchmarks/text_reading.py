"""Reading text, beside RapidOCR's defaults on every file: its speed, and the words that it keeps.

Both sides run on OpenVINO. `speed` times whole commands on nine camera photos to one screenshot or
receipt: ours reads a library that was indexed beforehand, and the other is one loop over the files.
"""

import argparse
import itertools
import re
import resource
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks import text_samples
from benchmarks.photo_files import distinct_files
from benchmarks.places import LIKENESS, WORK
from benchmarks.timing import seconds

_CONFIDENT = 0.9


def words_of(lines: Iterable[str]) -> Counter[str]:
    """Of three or more characters."""
    return Counter(re.findall(r"\w{3,}", " ".join(lines).lower()))


def compare_words() -> None:
    from indexer.analysers.text.page_reading import read_lines

    sets = {
        "receipts": text_samples.receipts(),
        "screenshots": text_samples.screenshots(),
        "camera photos": text_samples.camera_photos(),
        "everyday photos": text_samples.everyday_photos(),
        "the same, enlarged": text_samples.enlarged_photos(),
    }
    for title, paths in sets.items():
        totals = Counter[str]()
        for path, lines in text_samples.default_lines(paths).items():
            if theirs := words_of(text for text, _ in lines):
                sure = words_of(text for text, confidence in lines if confidence >= _CONFIDENT)
                ours = words_of(line.text for line in read_lines(str(path)))
                totals.update(words=theirs.total(), kept=(theirs & ours).total())
                totals.update(sure=sure.total(), sure_kept=(sure & ours).total())
        print(
            f"{title}: {totals['kept'] / totals['words']:.3f} of {totals['words']} words, and "
            f"{totals['sure_kept'] / totals['sure']:.3f} of the {totals['sure']} it is sure of",
            flush=True,
        )


def mixed_folder(files: int) -> Path:
    folder = WORK / f"text-mix-{files}"
    if not folder.exists():
        shutil.copytree(distinct_files("camera", files - files // 10), folder)
        both = itertools.zip_longest(text_samples.receipts(), text_samples.screenshots())
        documents = filter(None, itertools.chain.from_iterable(both))
        for number, document in zip(range(files // 10), documents, strict=False):
            shutil.copyfile(document, folder / f"{9 * number:05}-document{document.suffix}")
    return folder


def wall_and_cpu_seconds(*line: object) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return seconds(*line), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare_speed(files: int, rounds: int) -> None:
    folder, ratios = mixed_folder(files), []
    with tempfile.TemporaryDirectory() as scratch:
        unread = Path(scratch, "unread")
        seconds(LIKENESS, "index", folder, "--no-text", "--library", unread)
        for number in range(rounds):
            library = shutil.copytree(unread, Path(scratch, str(number)))
            ours = wall_and_cpu_seconds(LIKENESS, "index", "--text", "--library", library)
            theirs = wall_and_cpu_seconds(sys.executable, "-m", "benchmarks.text_samples", folder)
            ratios.append(theirs[0] / ours[0])
            for title, (wall, cpu) in (("ours", ours), ("defaults", theirs)):
                print(f"  {title}: {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
    print(f"{files} files: {statistics.median(ratios):.2f}x RapidOCR's defaults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "words"])
    parser.add_argument("--files", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    if options.what == "speed":
        compare_speed(options.files, options.rounds)
    else:
        compare_words()


if __name__ == "__main__":
    main()
