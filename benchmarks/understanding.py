"""Accuracy of the search box in a library with places, dates and names.

`queries/mixed.csv` is model-written. Queries fall into halves by a hash: the constants in
service/search were tuned on the first, and the second is the one to report.
"""

import argparse
import csv
import zlib
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.family_library import family_library, showing
from benchmarks.places import DATA
from benchmarks.sets import caption_rows
from indexer.library import Library
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from service.settings import Settings

# A pair counts if 20 photos have X without Y, as the top 20 could not otherwise.
EXCLUSIONS = {
    "dog": "grass water snow ball beach",
    "child": "grass water ball swing",
    "man": "water bike snow rock hat",
    "woman": "man dog child",
    "girl": "water grass",
    "boy": "water ball",
    "beach": "dog people",
    "snow": "dog people",
    "water": "dog people",
    "grass": "dog people",
    "street": "car bike",
    "ball": "dog",
    "bike": "street",
}
TOWNS = "Lisbon Munich Sydney Split Nice Tokyo Paris London".split()
THINGS = (
    "dog beach snow bike pool skateboard swing horse football motorcycle baby frisbee cat "
    "train bus pizza giraffe elephant boat umbrella"
).split()
HALVES = ("tuning", "report")

Finder = Callable[..., list[str]]


def finder(library: Library) -> Finder:
    def find(q: str, k: int, **options: Any) -> list[str]:
        found = search_by_text(library, TextSearch(q=q, k=k, **options))
        return [Path(str(result.path)).name for result in found.results]

    return find


def half_of(name: str) -> str:
    return HALVES[zlib.crc32(name.encode()) % 2]


def mixed_queries(find: Finder, half: str) -> dict[str, float]:
    with (Path(__file__).parent / "queries/mixed.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if half_of(row["query"]) == half]
    typed, by_hand = [], []
    for row in rows:
        query, thing = row.pop("query"), row.pop("thing")
        filters = {name: value for name, value in row.items() if value}
        right = showing(thing).intersection(find(thing, 1000, **filters))
        typed.append(len(right.intersection(find(query, 5))) / 5)
        by_hand.append(len(right.intersection(find(thing, 5, **filters))) / 5)
    figures = {"queries": len(rows), "typed": mean(typed), "by hand": mean(by_hand)}
    return figures | {"ratio": mean(typed) / mean(by_hand)}


def where_matches_end(find: Finder, half: str) -> dict[str, float]:
    """For each thing in each town. One caption's word counts neither way."""
    scores, empty = [], []
    for town in TOWNS:
        there = set(find(town, 1000, place=town))
        for thing in (thing for thing in THINGS if half_of(thing + town) == half):
            right, perhaps = there & showing(thing, captions=2), there & showing(thing)
            matches = set(find(f"{thing} in {town}", 1000, only_matches=True))
            if right:
                counted = matches - (perhaps - right)
                scores.append(2 * len(counted & right) / (len(counted) + len(right)))
            elif not perhaps:
                empty.append(not matches)
    return {"there": len(scores), "F1": mean(scores), "absent": len(empty), "empty": mean(empty)}


def exclusions(find: Finder, half: str) -> dict[str, float]:
    """Counts in the top 20, summed over pairs. A photo shows what any caption or label names."""
    pairs = [(x, y) for x, ys in EXCLUSIONS.items() for y in ys.split() if half_of(x + y) == half]
    pairs = [(x, y) for x, y in pairs if len(showing(x) - showing(y)) >= 20]
    counts = dict.fromkeys(["X for X", "X without", "Y for X", "Y without"], 0)
    for x, y in pairs:
        for name, query in (("for X", x), ("without", f"{x} without {y}")):
            found = find(query, 20)
            counts[f"X {name}"] += len(showing(x).intersection(found))
            counts[f"Y {name}"] += len(showing(y).intersection(found))
    return {"pairs": len(pairs), **counts, "Y's ratio": counts["Y without"] / counts["Y for X"]}


def recall_at_1(find: Finder, rows: list[tuple[str, str]]) -> dict[str, float]:
    return {
        "captions": len(rows),
        "plain": mean(find(text, 1, plain=True) == [file] for file, text in rows),
        "staged": mean(find(text, 1) == [file] for file, text in rows),
    }


def all_captions(language: str) -> list[tuple[str, str]]:
    with (DATA / f"captioned/captions.{language}.csv").open(encoding="utf-8") as table:
        return [(row["file"], row["caption"]) for row in csv.DictReader(table)]


def show(title: str, figures: dict[str, float]) -> None:
    print(f"{title}:", ", ".join(f"{name} {round(value, 3)}" for name, value in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="All 5,000 English captions, not 1,000.")
    rows_of = all_captions if parser.parse_args().all else caption_rows
    with Library(family_library(), Settings().cache) as library:
        find = finder(library)
        for half in HALVES:
            show(f"mixed queries' precision@5, {half} half", mixed_queries(find, half))
            show(f"matches of a thing in a town, {half} half", where_matches_end(find, half))
            show(f"X without Y, {half} half", exclusions(find, half))
        for language in ("en", "de"):
            show(f"recall@1, {language}", recall_at_1(find, rows_of(language)))


if __name__ == "__main__":
    main()
