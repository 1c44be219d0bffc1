"""What regions add to a ranking, and where its matches end.

Queries fall into halves by their class or photo, and both halves search whole sets. `--fit` fits
the encoder's calibrations on the first half. No path or word is read, only pictures.
`queries/things.csv` is model-written, and model-labelled as showing in neither photo set.
`queries/other_names.csv` is model-written too. Nothing is fitted on it.
"""

import argparse
import csv
import zlib
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.generating import generated_export
from benchmarks.places import DATA
from benchmarks.region_sets import PhotoSet, photo_set, relevances
from benchmarks.sets import caption_rows, captioned_with, embedded_texts
from indexer.encoders.sources import DEFAULT, Source, resolve
from service.search.cutoff import BY_COSINE, BY_RELEVANCE, Calibration
from service.search.refinement import SHORTLIST, region_weight, typical_region_score

# Of 40 common nouns, those that two captions use for 25 photos or more.
BROAD_WORDS = (
    "man woman boy girl child people person dog grass beach water snow ball bike street field "
    "mountain rock"
).split()
# Model-labelled, in terms of the labels of `objects`.
CATEGORIES = {
    "food": "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake",
    "people": "person",
    "an animal": "bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe",
    "mug": "cup",
    "vehicle": "bicycle,car,motorcycle,airplane,bus,train,truck,boat",
    "furniture": "chair,couch,bed,dining table,bench",
    "fruit": "banana,apple,orange",
    "vegetables": "broccoli,carrot",
    "pets": "cat,dog",
    "electronics": "tv,laptop,mouse,remote,keyboard,cell phone",
}
# Each figure's goal, and its weight in the fit.
GOALS = {
    "F1, objects": (0.72, 1),
    "F1, objects among blanks": (0.7, 0.3),
    "F1, broad words": (0.65, 1.5),
    "F1, classes": (0.95, 1.5),
    "F1, categories": (0.7, 0.5),
    "empty, absent class": (0.88, 0.7),
    "empty, absent object": (0.7, 0.1),
    "empty, things in classes": (0.85, 0.2),
    "empty, things in captioned": (0.85, 0.15),
    "empty, things in 100 photos": (0.85, 0.15),
    "empty, things in 12 photos": (0.88, 0.2),
    "kept, en": (0.95, 0.5),
    "kept, de": (0.9, 0.5),
}
_SMALL = 0.05


@dataclass(frozen=True)
class Trial:
    """Queries against one set. Each table has a row for each query and a column for each photo."""

    texts: list[str]
    halves: Any
    cosines: Any
    by_regions: Any
    right: Any
    """1 for a right photo, 0 for a wrong one, and -1 for one that counts neither way."""
    plain: bool = False

    @classmethod
    def of(cls, photos: PhotoSet, texts: list[str], right: Any = 0, groups: Any = None) -> "Trial":
        halves = np.array([zlib.crc32(group.encode()) % 2 for group in groups or texts])
        cosines, by_regions = photos.scores(texts)
        return cls(texts, halves, cosines, by_regions, np.broadcast_to(right, cosines.shape))

    def rows(self, chosen: Any) -> "Trial":
        tables = (self.halves, self.cosines, self.by_regions, self.right)
        texts = np.array(self.texts)[chosen].tolist()
        return Trial(texts, *(table[chosen] for table in tables), self.plain)

    def samples(self, photos: int, times: int) -> "Trial":
        """Each query again in several random sets of so many photos."""
        source = np.random.default_rng(photos)
        chosen = [source.permutation(self.cosines.shape[1])[:photos] for _ in range(times)]
        tables = (
            np.concatenate([table[:, columns] for columns in chosen])
            for table in (self.cosines, self.by_regions, self.right)
        )
        return Trial(self.texts * times, np.tile(self.halves, times), *tables)

    def beside(self, cosines: Any, by_regions: Any = None) -> "Trial":
        """With more photos, which count neither way."""
        by_regions = typical_region_score(cosines) if by_regions is None else by_regions
        return replace(
            self,
            cosines=np.hstack([self.cosines, cosines]),
            by_regions=np.hstack([self.by_regions, by_regions]),
            right=np.hstack([self.right, np.full(cosines.shape, -1, np.int8)]),
        )

    def among_blanks(self) -> "Trial":
        return self.beside(np.zeros((len(self.texts), 800)))

    def answerable(self) -> "Trial":
        return self.rows((self.right == 1).any(axis=1))

    def without_right_photos(self) -> "Trial":
        cosines = np.where(self.right != 0, -1, self.cosines)
        return replace(self, cosines=cosines, by_regions=np.where(self.right, -1, self.by_regions))

    @cached_property
    def scores(self) -> Any:
        return self.cosines if self.plain else relevances(self.texts, self.cosines, self.by_regions)

    @cached_property
    def _queries(self) -> list[tuple[list[float], float]]:
        leading = -np.sort(-self.scores)[:, :SHORTLIST]
        return list(zip(leading.tolist(), map(region_weight, self.texts), strict=True))

    def figure(self, kind: str, calibration: Calibration, softness: float) -> float:
        """With softness, a query near the margin counts partly each way, which steadies the fit."""
        photos = self.cosines.shape[1]
        margins, bars = np.transpose(
            [
                calibration.margin_and_bar(*query, lambda limit: min(limit, photos))
                for query in self._queries
            ]
        )
        believed, right = expit(margins / softness), self.right == 1
        if kind == "empty":
            return float(1 - believed.mean())
        kept = (self.scores >= bars[:, np.newaxis]) & (self.right >= 0)
        found = (kept & right).sum(axis=1)
        if kind == "kept":
            return float((believed * found / right.sum(axis=1)).mean())
        return float((believed * 2 * found / (kept.sum(axis=1) + right.sum(axis=1))).mean())

    def mean_average_precision(self) -> float:
        precisions = []
        for scores, right in zip(self.scores, self.right, strict=True):
            ranks = np.flatnonzero(right[right >= 0][np.argsort(-scores[right >= 0])]) + 1
            precisions.append((np.arange(1, len(ranks) + 1) / ranks).mean())
        return float(np.mean(precisions))

    def recall_at_one(self) -> float:
        return float(np.take_along_axis(self.right, self.scores.argmax(1)[:, None], 1).mean())


def object_shares(encoder: Source = DEFAULT) -> tuple[list[str], Any]:
    """For each kind of object and each photo, the share of the picture that it takes."""
    with (DATA / "objects/labels.csv").open(encoding="utf-8") as table:
        shares = {(row["caption"], row["file"]): row["share"] for row in csv.DictReader(table)}
    names, paths = sorted({name for name, _ in shares}), photo_set("objects/photos", encoder).paths
    return names, np.array([[float(shares.get((n, p.name), -1)) for p in paths] for n in names])


def in_both_languages(name: str, group: str) -> tuple[list[str], list[str]]:
    """A table's English and German queries, and for each its value in the column `group`."""
    with (Path(__file__).parent / "queries" / name).open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    return [row[key] for key in ("en", "de") for row in rows], [row[group] for row in rows] * 2


def all_trials(encoder: Source = DEFAULT) -> dict[str, Trial]:
    def large(shares: Any) -> Any:
        return np.select([shares >= _SMALL, shares >= 0], [1, -1])

    busy, sorted_by_kind, scenes = (
        photo_set(name, encoder) for name in ("objects/photos", "classes", "captioned/photos")
    )
    names, shares = object_shares(encoder)
    objects = Trial.of(busy, names, (shares >= 0).astype(int))
    small = np.select([shares >= _SMALL, shares >= 0], [-1, 1])
    members = [np.isin(names, labels.split(",")) for labels in CATEGORIES.values()]
    categories = np.array([shares[chosen].max(axis=0) for chosen in members])

    kinds = np.array([path.parent.name for path in sorted_by_kind.paths])
    labels = sorted(set(kinds.tolist()))
    classes = Trial.of(
        sorted_by_kind, labels, (np.array(labels)[:, np.newaxis] == kinds).astype(int)
    )

    paths = scenes.paths
    said = [[captioned_with(f"{word}s?", paths, n) for n in (2, 1)] for word in BROAD_WORDS]
    broad = Trial.of(scenes, BROAD_WORDS, np.array([np.select(rows, [1, -1]) for rows in said]))
    things, groups = in_both_languages("things.csv", "en")
    in_classes, in_scenes = (Trial.of(each, things, 0, groups) for each in (sorted_by_kind, scenes))
    large_objects = replace(objects, right=large(shares)).answerable()
    among_real = large_objects
    for other in (scenes, sorted_by_kind):
        among_real = among_real.beside(*other.scores(large_objects.texts))
    texts, meant = in_both_languages("other_names.csv", "label")
    renamed = Trial.of(busy, texts, large(shares[list(map(names.index, meant))]), meant)
    trials = {
        "mAP, objects": objects,
        "mAP, small objects": replace(objects, right=small).answerable(),
        "F1, objects": large_objects,
        "F1, objects in 100 photos": large_objects.samples(100, 3).answerable(),
        "F1, objects among blanks": large_objects.among_blanks(),
        "F1, objects among real photos": among_real,
        "F1, other names": renamed.answerable(),
        "F1, other names among blanks": renamed.answerable().among_blanks(),
        "F1, broad words": broad,
        "F1, broad words in 100 photos": broad.samples(100, 5).answerable(),
        "F1, classes": classes,
        "F1, categories": Trial.of(busy, list(CATEGORIES), large(categories)),
        "empty, absent class": classes.without_right_photos(),
        "empty, absent object": objects.without_right_photos(),
        "empty, absent object by another name": renamed.without_right_photos(),
        "empty, things in classes": in_classes,
        "empty, things in captioned": in_scenes,
        "empty, things in 100 photos": in_scenes.samples(100, 3),
        "empty, things in 12 photos": in_classes.samples(12, 5),
    }
    for language in ("en", "de"):
        files, texts = map(list, zip(*caption_rows(language), strict=True))
        right = np.array(files)[:, np.newaxis] == [path.name for path in paths]
        captions = Trial.of(scenes, texts, right.astype(int), files)
        trials |= {f"kept, {language}": captions, f"recall@1, {language}": captions}
    return trials


def among_generated(trials: dict[str, Trial], count: int) -> dict[str, Trial]:
    vectors = np.load(generated_export(count) / "vectors.npy").astype(np.float32)
    return {
        f"{name} + {count:,}": trials[name].beside(embedded_texts(trials[name].texts) @ vectors.T)
        for name in ("F1, objects", "F1, broad words", "empty, things in captioned")
    }


def measured(name: str, trial: Trial, calibration: Calibration, softness: float = 1e-12) -> float:
    kind = name.partition(",")[0]
    if kind in ("mAP", "recall@1"):
        return trial.mean_average_precision() if kind == "mAP" else trial.recall_at_one()
    return trial.figure(kind, calibration, softness)


def fit(trials: dict[str, Trial], start: Calibration) -> Calibration:
    """All but `luck` and `unrelated`, which no real set is large enough to show."""
    steps = np.array([0.005, 0.03, 0.01, 0.2, 0.005, 0.2, 0, 0])

    def moved(by: Any) -> Calibration:
        """No term may be negative, which would turn its meaning round."""
        return Calibration(*np.round(astuple(start) + steps * [*by, 0, 0], 4).clip(0).tolist())

    def loss(by: Any) -> float:
        shortfalls = (
            weight * np.logaddexp(0, (goal - measured(name, trials[name], moved(by), 0.003)) / 0.03)
            for name, (goal, weight) in GOALS.items()
        )
        return float(sum(shortfalls))

    return moved(minimize(loss, np.zeros(6), method="Powell", options={"xtol": 0.03}).x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--generated", type=int, default=100_000, metavar="PHOTOS")
    parser.add_argument("--encoder", type=resolve, default=DEFAULT)
    arguments = parser.parse_args()
    encoder, trials = arguments.encoder, all_trials(arguments.encoder)
    if arguments.generated and encoder == DEFAULT:  # The generated vectors are in its space.
        trials |= among_generated(trials, arguments.generated)
    columns = []
    for plain, calibrations in ((False, BY_RELEVANCE), (True, BY_COSINE)):
        calibration = calibrations.get(
            encoder, calibrations[DEFAULT]
        )  # A new one's fit starts there.
        for half in (1, 0):
            own = {
                name: replace(trial, plain=plain).rows(trial.halves == half)
                for name, trial in trials.items()
            }
            columns.append({name: measured(name, own[name], calibration) for name in own})
        if arguments.fit:
            print("fitted:", fit(own, calibration), "\nshipped:", calibration)
    print(f"{'':46}queries  reported    tuning  plain: reported    tuning")
    for name, trial in trials.items():
        figures = "{:10.3f}{:10.3f}{:17.3f}{:10.3f}".format(*(column[name] for column in columns))
        print(f"{name:46}{trial.halves.sum():7}{figures}")


if __name__ == "__main__":
    main()
