"""Libraries of 10,000 to a million generated photos: times, recall and memory, with a plot."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks import baseline, candidate_recall
from benchmarks.generating import (
    SHARES,
    generated_export,
    generated_library,
    photo_id,
    read_into_page_cache,
)
from benchmarks.places import DATA, WORK
from benchmarks.plotting import plot_growth
from benchmarks.sets import captions
from benchmarks.timing import median_ms, milliseconds, resident_mib
from indexer.encoders.protocol import unit
from indexer.library import Library
from indexer.storage.photo_cache import JPEG_ENDING, PhotoCache
from service.settings import Settings
from tests.support.running import serving, wait_until_idle

YEARS = {"half": 2000, "hundredth": 2010, "rare": 2012}
PARTS = ("candidates", "search", "filters", "recall", "rest")
GOALS = {
    "duplicate candidates": (0, 3),
    "recall, candidates": (0.98, 1),
    "times the baseline's speed": (5, inf),
    "disjoint": (0, 200),
    "listing an old": (0, 200),
    "recall, text": (0.99, 1),
    "recall, picture": (0.99, 1),
}
"""At a million: the least and the most, for each figure that has these words in its name."""


def filters_for(group: str) -> dict[str, dict[str, str]]:
    days = {"taken_from": f"{YEARS[group]}-01-01", "taken_to": f"{YEARS[group]}-12-31"}
    return {
        "folder": {"folder": f"/photos/{group}"},
        "camera": {"camera": f"Maker {group}"},
        "date": days,
    }


def search(client: httpx.Client, **asked: Any) -> list[dict[str, Any]]:
    return list(client.get("/v1/search", params=asked).raise_for_status().json()["results"])


def first_answer_ms(library: Path) -> float:
    start = time.perf_counter()
    with serving(library) as client:
        search(client, q="a dog")
        return 1000 * (time.perf_counter() - start)


def searches(client: httpx.Client, vectors: Any, texts: Iterator[str]) -> dict[str, float]:
    theirs, times = baseline.TextSearch(vectors), defaultdict(list)
    for _ in range(4):
        queries = list(islice(texts, 10))
        times["text search"] += milliseconds(lambda q: search(client, q=q, plain=True), queries)
        # The server now has their vectors, so this is all but the text model.
        times["without the model"] += milliseconds(
            lambda q: search(client, q=q, plain=True), queries
        )
        times["in stages"] += milliseconds(lambda q: search(client, q=q), islice(texts, 10))
        times["baseline"] += milliseconds(theirs, queries)
    found = {name: statistics.median(each) for name, each in times.items()}
    return found | {"times the baseline's speed": found["baseline"] / found["text search"]}


def filtered(
    client: httpx.Client, library: Library, groups: Any, texts: Iterator[str]
) -> dict[str, float]:
    def first_use_ms(passing: int, by_text: bool = True, **asked: Any) -> float:
        """Each after a write, so that what passed last time is not remembered."""
        times = []
        for _ in range(5):
            with library.catalog.write():
                pass
            words = {"q": next(texts)} if by_text else {}
            start = time.perf_counter()
            results = search(client, k=20, **words, **asked)
            times.append(1000 * (time.perf_counter() - start))
            if len(results) != min(20, passing):
                raise AssertionError(f"{asked} gave {len(results)} photos, but {passing} pass.")
        return statistics.median(times)

    sizes, found = {group: int(np.sum(groups == group)) for group in SHARES}, {}
    for group in SHARES:
        for kind, asked in filters_for(group).items():
            found[f"{kind}, {group}"] = first_use_ms(sizes[group], plain=True, **asked)
    half, later = filters_for("half"), {"taken_from": f"{YEARS['rare']}-01-01"}
    pairs = {
        "folder and camera": half["folder"] | {"camera": "Maker other"},
        "folder and date": half["folder"] | later,
        "camera and date": half["camera"] | later,
        "word and date": {"words": "half"} | later,
    }
    for name, asked in pairs.items():
        found[f"{name}, disjoint"] = first_use_ms(0, plain=True, **asked)
        found[f"{name}, in stages"] = first_use_ms(0, **asked)
    for kind in ("folder", "camera"):
        found[f"listing an old {kind}"] = first_use_ms(sizes["half"], by_text=False, **half[kind])
    return found


def other_requests(client: httpx.Client) -> dict[str, float]:
    urls = {
        "status": "status",
        "listing": "search?k=100",
        "facets": "facets",
        "duplicate report": "duplicates",
    }
    return {
        name: median_ms(lambda _, url=url: client.get(f"/v1/{url}").raise_for_status())
        for name, url in urls.items()
    }


def recalls(
    client: httpx.Client, vectors: Any, groups: Any, texts: Iterator[str]
) -> dict[str, float]:
    """Against numpy's own ranking of every vector."""
    pictures = [file.read_bytes() for file in sorted(DATA.glob("everyday/*"))[:20]]
    sentences = [next(texts) for _ in range(20)] + ["dog", "beach", "pizza", "a watch", "Schnee"]
    urls = [f"data:image/jpeg;base64,{b64encode(picture).decode()}" for picture in pictures]
    found = {}
    for kind, term, inputs in (("text", "text", sentences), ("picture", "photo", urls)):
        embedded = client.post("/v1/embeddings", json={"input": inputs}).json()["data"]
        exact = np.array([entry["embedding"] for entry in embedded], np.float32) @ vectors.T
        for group in (None, *SHARES):
            rows = np.flatnonzero(groups == group) if group else np.arange(len(groups))
            shares = []
            for given, scores in zip(inputs, exact, strict=True):
                asked = {"terms": [{term: given}], "k": 100, "plain": True} | (
                    filters_for(group)["folder"] if group else {}
                )
                got = {
                    result["id"]
                    for result in client.post("/v1/search", json=asked).json()["results"]
                }
                best = rows[np.argpartition(-scores[rows], min(100, len(rows)) - 1)[:100]]
                shares.append(np.mean([photo_id(row) in got for row in best.tolist()]))
            found[f"recall, {kind}, {group or 'all'}"] = float(np.mean(shares))
    return found


def coming_and_going(client: httpx.Client) -> dict[str, float]:
    """From sending the request until a search shows its effect."""
    picture = {"file": (DATA / "everyday/0.jpg").read_bytes()}

    def change(method: str, shown: bool, **body: Any) -> None:
        client.request(method, "/v1/items/one", **body).raise_for_status()
        best = client.post("/v1/search/image?k=1", files=picture).json()["results"][0]
        if bool(best["items"]) != shown:
            raise AssertionError(f"A {method} did not show in the next search.")

    client.post("/v1/search/image", files=picture)
    return {
        "adding one": median_ms(lambda _: change("PUT", True, files=picture), [0]),
        "removing one": median_ms(lambda _: change("DELETE", False), [0]),
    }


def thumbnail_ms(count: int) -> float:
    """Reading one from a directory as full as such a library's are."""
    with tempfile.TemporaryDirectory() as scratch:
        cache = PhotoCache(Path(scratch), JPEG_ENDING)
        ids = [f"00{photo_id(row)[2:]}" for row in range(count // 256)]
        for cached_id in ids:
            cache.put(cached_id, bytes(30_000) + JPEG_ENDING)
        return median_ms(cache.get, ids[:200])


def measure(count: int, parts: Collection[str]) -> dict[str, float]:
    export, directory, found = generated_export(count), generated_library(count), {}
    groups, texts = np.load(export / "groups.npy"), iter(captions())

    @cache
    def vectors() -> Any:
        """As the catalog stores them."""
        given = np.load(export / "vectors.npy", mmap_mode="r")
        stored = np.empty(given.shape, np.float32)
        for rows in (slice(start, start + 1000) for start in range(0, count, 1000)):
            stored[rows] = unit(given[rows].astype(np.float32)).astype(np.float16)
        return stored

    read_into_page_cache(directory)  # The baseline's vectors are in memory too.
    if "candidates" in parts:
        with Library(directory, Settings().cache) as library:
            found |= candidate_recall.in_library(library, vectors())
    if "rest" in parts:
        starts = [(first_answer_ms(directory), first_answer_ms(WORK / "empty")) for _ in range(3)]
        found["start"], found["start, empty"] = map(statistics.median, zip(*starts, strict=True))
    if set(parts) == {"candidates"}:
        return found
    with serving(directory) as client, Library(directory, Settings().cache) as library:
        wait_until_idle(client)
        if "search" in parts:
            found |= searches(client, vectors(), texts)
        if "filters" in parts:
            found |= filtered(client, library, groups, texts)
        if "recall" in parts:
            found |= recalls(client, vectors(), groups, texts)
        if "rest" in parts:
            found |= other_requests(client)
            found["memory, MiB"] = resident_mib(client.server.pid, mapped=False)
            found |= coming_and_going(client)
            found["disk, MiB"] = sum(file.stat().st_size for file in directory.rglob("*")) / 2**20
            found["thumbnail"] = thumbnail_ms(count)
    return found


def misses_in(figures: Mapping[str, float]) -> Iterator[str]:
    for name, figure in figures.items():
        for part_of_name, (least, most) in GOALS.items():
            if part_of_name in name and not least <= figure <= most:
                yield f"{name} is {figure:.3f}, outside {least} to {most}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, default=WORK / "scale.png", help="needs all parts")
    options = parser.parse_args()
    if "search" in options.parts:
        subprocess.run([sys.executable, "-m", "benchmarks.baseline"], check=True)
    found = {count: measure(count, options.parts) for count in options.counts}
    for name in found[options.counts[0]]:
        print(f"{name:32}", *(f"{figures[name]:10.3f}" for figures in found.values()))
    if set(options.parts) == set(PARTS):
        (WORK / "scale.json").write_text(json.dumps(found))
        plot_growth(found, options.plot)
    if misses := list(misses_in(found.get(1_000_000, {}))):
        sys.exit("\n".join(["Goals missed at a million:", *misses]))


if __name__ == "__main__":
    main()
