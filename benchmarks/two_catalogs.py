"""Searches over HTTP in one generated library, with its catalog in SQLite and in PostgreSQL."""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from itertools import count as numbers
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks.generating import read_into_page_cache
from benchmarks.places import LIKENESS
from benchmarks.region_sets import generated_library_with_regions
from benchmarks.scale import filters_for, search
from benchmarks.sets import captions
from benchmarks.timing import milliseconds, seconds
from indexer.maintenance.catalog_transfer import MOVED_FILE
from tests.support.postgresql import running_postgresql
from tests.support.running import serving, wait_until_idle

_ROUNDS, _IN_A_ROUND = 3, 7


def kinds() -> dict[str, Callable[[str, int], dict[str, Any]]]:
    """Each makes a search of a new sentence and a new number."""
    half, few = filters_for("half"), filters_for("hundredth")
    return {
        "plain": lambda text, _: {"q": text, "plain": True},
        "in stages": lambda text, _: {"q": text},
        "with a year typed": lambda text, _: {"q": f"{text} in 2000"},
        "with a place typed": lambda text, _: {"q": f"{text} in Italy"},
        "a folder of 50%": lambda text, _: {"q": text, **half["folder"]},
        "a camera of 50%": lambda text, _: {"q": text, **half["camera"]},
        "a folder of 1%": lambda text, _: {"q": text, **few["folder"]},
        "dates of 1%": lambda text, _: {"q": text, **few["date"]},
        "two disjoint filters": lambda text, _: {"q": text, **half["folder"], "camera": "other"},
        "by rare words": lambda _, number: {"words": f"outing {number}"},
        "by a common word": lambda _, number: {"words": "other", "offset": number % 20},
        "newest": lambda _, number: {"offset": number % 20},
    }


def compare(sqlite: httpx.Client, postgresql: httpx.Client, texts: Iterator[str]) -> None:
    print(f"{'':24}{'SQLite':>10}{'PostgreSQL':>12}")
    counter = numbers()
    for name, make in kinds().items():
        times: list[list[float]] = [[], []]
        for _ in range(_ROUNDS):
            asked = [make(next(texts), next(counter)) for _ in range(_IN_A_ROUND)]
            answers: list[list[Any]] = [[], []]
            for client, took, got in zip((sqlite, postgresql), times, answers, strict=True):

                def ask(each: dict[str, Any], client: Any = client, got: Any = got) -> None:
                    got.append([result["id"] for result in search(client, **each)])

                took += milliseconds(ask, asked, pause=0.05)
            if answers[0] != answers[1]:
                raise AssertionError(f"The two catalogs give different results for {name}.")
        ours, theirs = map(statistics.median, times)
        print(f"{name:24}{ours:7.1f} ms{theirs:9.1f} ms{theirs / ours:7.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=100_000)
    count = parser.parse_args().count
    original = generated_library_with_regions(count)
    # Kept for the next run, where PostgreSQL's own user can reach it.
    home = Path(tempfile.gettempdir(), f"likeness-benchmark-postgresql-{count}")
    moved = home / "library"
    if not (moved / "ready").exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(mode=0o700)
    with running_postgresql(kept_in=home) as new_database:
        if not moved.exists():
            shutil.copytree(original, moved)
            seconds(LIKENESS, "move-catalog", url := new_database(), "--library", moved)
            (moved / MOVED_FILE).unlink()
            with psycopg.connect(url, autocommit=True) as db:
                db.execute("VACUUM")  # As it would by itself, in the midst of the timing.
                db.execute("CHECKPOINT")
            (moved / "ready").touch()
        read_into_page_cache(original)
        read_into_page_cache(moved, *home.glob("data/base/*/*"))
        with serving(original) as sqlite, serving(moved) as postgresql:
            for client in (sqlite, postgresql):
                wait_until_idle(client)
                search(client, q="a first search in Italy")
            compare(sqlite, postgresql, iter(captions()))


if __name__ == "__main__":
    main()
