"""Where the matches end: fits the default encoder's bar on half of the data, reports on the rest.

`queries/things.csv` is model-written, and model-labelled as showing in neither photo set.
"""

import csv
import itertools
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.places import DATA
from benchmarks.sets import caption_rows, captioned_with, embedded_photos, embedded_texts
from service.search.cutoff import CALIBRATIONS, PLAINEST, Calibration

TARGETS = {"F1": 0.96, "empty": 0.90, "kept, en": 0.95, "kept, de": 0.90}


@dataclass(frozen=True)
class Trial:
    """Queries against one library: a row of scores for each, and which photos are right."""

    scores: Any
    plainness: Any
    right: Any

    def kept(self, calibration: Calibration) -> Any:
        best = self.scores.max(axis=1, keepdims=True)
        return self.scores >= calibration.least(
            self.plainness[:, np.newaxis], best, self.scores.shape[1]
        )


def trials(half: int) -> dict[str, list[Trial]]:
    """Queries fall into halves by their class or photo. Both halves search whole libraries."""
    plainest = embedded_texts([PLAINEST])[0]

    def trial(texts: list[str], groups: list[str], photos: Any, right: Any = None) -> Trial:
        chosen = np.array([zlib.crc32(it.encode()) % 2 == half for it in groups])
        vectors = embedded_texts(texts)[chosen]
        return Trial(
            vectors @ photos.T, vectors @ plainest, None if right is None else right[chosen]
        )

    objects, paths = embedded_photos(DATA / "classes")
    kinds = np.array([path.parent.name for path in paths])
    names = sorted(set(kinds.tolist()))
    classes = trial(names, names, objects, np.array(names)[:, np.newaxis] == kinds)
    # Each class, in a library that has all the others.
    absent = Trial(np.where(classes.right, -1, classes.scores), classes.plainness, None)
    found = {"F1": [classes], "empty": [absent]}

    scenes, paths = embedded_photos(DATA / "captioned/photos")
    with (Path(__file__).parent / "queries/things.csv").open(encoding="utf-8") as table:
        things = list(csv.DictReader(table))
    for language, photos in itertools.product(("en", "de"), (objects, scenes)):
        texts = [row[language] for row in things]
        found["empty"].append(trial(texts, [row["en"] for row in things], photos))
    for language in ("en", "de"):
        files, texts = map(list, zip(*caption_rows(language), strict=True))
        right = np.array(files)[:, np.newaxis] == [path.name for path in paths]
        found[f"kept, {language}"] = [trial(texts, files, scenes, right)]
    return found


def measured(calibration: Calibration, found: dict[str, list[Trial]]) -> dict[str, float]:
    (classes,) = found["F1"]
    kept = classes.kept(calibration)
    f1 = 2 * (kept & classes.right).sum(axis=1) / (kept.sum(axis=1) + classes.right.sum(axis=1))
    empty = np.concatenate([~it.kept(calibration).any(axis=1) for it in found["empty"]])
    figures = {"F1": f1.mean(), "empty": empty.mean()}
    few = [
        Trial(it.scores[:, n::25], it.plainness, None) for it in found["empty"] for n in range(25)
    ]
    empty = np.concatenate([~it.kept(calibration).any(axis=1) for it in few])
    figures["empty, in a 25th of the photos"] = empty.mean()
    for name in ("kept, en", "kept, de"):
        (captions,) = found[name]
        figures[name] = captions.kept(calibration)[captions.right].mean()
    return {name: round(float(value), 3) for name, value in figures.items()}


def fit(found: dict[str, list[Trial]]) -> Calibration:
    """The one whose worst figure uses least of the errors that its target allows."""

    def worst(calibration: Calibration) -> tuple[float, float]:
        figures = measured(calibration, found)
        used = max((1 - figures[name]) / (1 - target) for name, target in TARGETS.items())
        return round(used, 1), -calibration.reach

    grid = itertools.product(range(106, 115), (0, 0.02, 0.04, 0.06), (0, 0.02, 0.03))
    # A class's name has a plainness of about 0.8, so `bar` is about the bar for one.
    return min((Calibration(round(bar / 1000 - 0.8 * s, 3), s, r) for bar, s, r in grid), key=worst)


def broad_words(calibration: Calibration) -> dict[str, float]:
    """The share that is kept of the photos for which three of five captions use the word."""
    photos, paths = embedded_photos(DATA / "captioned/photos")
    words = ["dog", "beach", "snow", "bike", "water", "grass", "child", "man", "woman", "crowd"]
    vectors = embedded_texts(words)
    trial = Trial(vectors @ photos.T, vectors @ embedded_texts([PLAINEST])[0], None)
    kept = zip(words, trial.kept(calibration), strict=True)
    return {word: round(float(it[captioned_with(word, paths, 3)].mean()), 2) for word, it in kept}


def main() -> None:
    tuning, report = trials(0), trials(1)
    (shipped,) = CALIBRATIONS.values()
    print("fitted:", fit(tuning), "\nshipped:", shipped)
    for name, found in (("tuning half", tuning), ("report half", report)):
        counts = {figure: sum(len(it.scores) for it in some) for figure, some in found.items()}
        print(f"{name}: {measured(shipped, found)} on {counts} queries")
    print("broad words:", broad_words(shipped))


if __name__ == "__main__":
    main()
