"""Libraries of 10,000 to a million generated photos: times, recall and memory, with a plot."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks import baseline
from benchmarks.generating import SHARES, generated_export, photo_id
from benchmarks.places import DATA, LIKENESS, WORK
from benchmarks.plotting import plot_growth
from benchmarks.sets import captions
from benchmarks.timing import median_ms, milliseconds, resident_mib, seconds
from indexer.catalog.database import state_of
from indexer.encoders.protocol import unit
from indexer.library import Library
from indexer.storage.photo_cache import JPEG_ENDING, PhotoCache
from service.settings import Settings
from tests.support.running import serving, wait_until_idle

YEARS = {"half": 2000, "hundredth": 2010, "rare": 2012}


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


def times(
    client: httpx.Client, library: Library, vectors: Any, texts: Iterator[str]
) -> dict[str, float]:
    def some(count: int) -> list[str]:
        return [next(texts) for _ in range(count)]

    def new_filter_ms(asked: dict[str, str]) -> float:
        """After a write, so that what passed last time is not remembered."""
        with library.catalog.write():
            pass
        start = time.perf_counter()
        search(client, q=next(texts), **asked)
        return 1000 * (time.perf_counter() - start)

    plain, ours, theirs = baseline.TextSearch(vectors), [], []
    for _ in range(5):
        ours += milliseconds(lambda q: search(client, q=q), queries := some(10))
        theirs += milliseconds(plain, queries)
    found = {"text search": statistics.median(ours), "baseline": statistics.median(theirs)}
    for group in SHARES:
        for kind, asked in filters_for(group).items():
            found[f"{kind}, {group}"] = statistics.median(new_filter_ms(asked) for _ in range(9))
    for name, url in {
        "status": "status",
        "listing": "search?k=100",
        "facets": "facets",
        "duplicate report": "duplicates",
    }.items():
        found[name] = median_ms(lambda _, url=url: client.get(f"/v1/{url}").raise_for_status())
    with library.catalog.read() as db:
        space, photos = str(state_of(db).space), vectors[:: len(vectors) // 20]
        found["duplicate candidates"] = median_ms(
            lambda vector: library.nearest(db, space, vector, 200), photos
        )
    return found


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
                asked = {"terms": [{term: given}], "k": 100} | (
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


def measure(count: int) -> dict[str, float]:
    export, directory, found = generated_export(count), WORK / f"library-{count}", {}
    if not directory.exists():
        print(f"import: {seconds(LIKENESS, 'import', export, '--library', directory):.0f} s")
    vectors = (
        unit(np.load(export / "vectors.npy").astype(np.float32))
        .astype(np.float16)
        .astype(np.float32)
    )
    texts = iter(captions())
    starts = [(first_answer_ms(directory), first_answer_ms(WORK / "empty")) for _ in range(3)]
    found["start"], found["start, empty"] = map(statistics.median, zip(*starts, strict=True))
    with serving(directory) as client, Library(directory, Settings().cache) as library:
        wait_until_idle(client)
        for file in directory.rglob("*.vectors"):  # The baseline's are in memory too.
            file.read_bytes()
        found |= times(client, library, vectors, texts)
        found |= recalls(client, vectors, np.load(export / "groups.npy"), texts)
        found["memory, MiB"] = resident_mib(client.server.pid, mapped=False)
        found |= coming_and_going(client)
    found["disk, MiB"] = sum(file.stat().st_size for file in directory.rglob("*")) / 2**20
    return found | {"thumbnail": thumbnail_ms(count)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--plot", type=Path, default=WORK / "scale.png")
    options = parser.parse_args()
    subprocess.run([sys.executable, "-m", "benchmarks.baseline"], check=True)
    found = {count: measure(count) for count in options.counts}
    (WORK / "scale.json").write_text(json.dumps(found))
    for name in found[options.counts[0]]:
        print(f"{name:28}", *(f"{figures[name]:10.3f}" for figures in found.values()))
    plot_growth(found, options.plot)


if __name__ == "__main__":
    main()
