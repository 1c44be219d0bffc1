"""Searches in 1,000 photos: over HTTP beside the baseline in process, as a command, and the memory.

python -m benchmarks.searching [PART]...
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import httpx

from benchmarks.photo_files import distinct_files
from benchmarks.places import DATA, LIKENESS
from benchmarks.sets import captions, embedded_photos, library_of
from benchmarks.timing import (
    chosen_parts,
    compile_bytecode,
    median_ms,
    milliseconds,
    resident_mib,
    seconds,
)
from indexer.encoders.sources import DEFAULT
from tests.support.running import eventually, finished, serving, wait_until_idle

PHOTOS = DATA / "captioned/photos"
LOAD_WITH_TRANSFORMERS = """
from transformers import AutoModel, AutoProcessor
for kind in (AutoModel, AutoProcessor):
    kind.from_pretrained({!r})
"""


def a_second(search: Callable[[str], object], queries: list[str]) -> float:
    with ThreadPoolExecutor(16) as clients:
        start = time.perf_counter()
        list(clients.map(search, queries))
        return len(queries) / (time.perf_counter() - start)


def compare(name: str, rounds: list[tuple[float, float]], unit: str) -> None:
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"{name}: {ours:.2f} {unit} against {theirs:.2f}, a ratio of {ours / theirs:.3f}")


def search(client: httpx.Client, q: str, offset: int = 0) -> None:
    client.get("/v1/search", params={"q": q, "offset": offset}).raise_for_status()


def send(client: httpx.Client, route: str, picture: Path, method: str = "POST") -> None:
    files = {"file": (picture.name, picture.read_bytes())}
    client.request(method, f"/v1/{route}", files=files).raise_for_status()


def baseline_search() -> Callable[[str], object]:
    from benchmarks import baseline

    subprocess.run([sys.executable, "-m", "benchmarks.baseline"], check=True)
    return baseline.TextSearch(embedded_photos(PHOTOS)[0])


@contextmanager
def serving_a_copy(*folders: Path) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(library_of(PHOTOS), Path(scratch, "library"))
        with serving(copy, *folders) as client:
            yield client


def alone(texts: Iterator[str]) -> None:
    theirs = baseline_search()
    with serving_a_copy() as client:
        wait_until_idle(client)
        ours = partial(search, client)
        rounds = [
            (median_ms(ours, queries := list(islice(texts, 20))), median_ms(theirs, queries))
            for _ in range(8)
        ]
        compare("one at a time", rounds, "ms")
        print(f"the next page: {median_ms(partial(ours, offset=20), queries):.1f} ms")


def rush(texts: Iterator[str]) -> None:
    theirs = baseline_search()
    with serving_a_copy() as client:
        wait_until_idle(client)
        ours = partial(search, client)
        rounds = [
            (a_second(ours, queries := list(islice(texts, 96))), a_second(theirs, queries))
            for _ in range(3)
        ]
        compare("16 clients", rounds, "a second")

        def batch(_: object) -> None:
            searches = [{"terms": [{"text": text}]} for text in islice(texts, 64)]
            client.post("/v1/search/batch", json={"searches": searches}).raise_for_status()

        print(f"in a batch of 64: {median_ms(batch, range(2)) / 64:.1f} ms each")


def busy(texts: Iterator[str]) -> None:
    with serving_a_copy() as client:
        wait_until_idle(client)
        idle = milliseconds(partial(search, client), islice(texts, 40))
    with serving_a_copy(distinct_files("camera", 400)) as client:
        eventually(lambda: client.get("/v1/status").json()["photos"] > 1020)
        indexing = milliseconds(partial(search, client), islice(texts, 40))
        if not client.get("/v1/status").json()["photos"] < 1400:
            raise AssertionError("Indexing ended before the searches did.")
    compare("while indexing, against idle", list(zip(indexing, idle, strict=True)), "ms")


def memory(texts: Iterator[str]) -> None:
    """Summed over all processes, after every use of pictures and a rush, with no later request."""
    web, camera = sorted(DATA.glob("everyday/*")), sorted(DATA.glob("camera/*/*"))
    with serving_a_copy() as client:
        wait_until_idle(client)
        print(f"before any picture: {resident_mib(client.server.pid):.0f} MiB")
        by_picture = partial(send, client, "search/image")
        for name, pictures in (("web", web[:20]), ("camera", camera)):
            print(f"picture, {name}: {median_ms(by_picture, pictures):.0f} ms")
        finished(client, client.post("/v1/photos", files={"files": camera[0].read_bytes()}))
        send(client, "items/one", camera[1], "PUT")
        photo = client.get("/v1/items/one").json()["id"]
        client.get(f"/v1/photos/{photo}/preview").raise_for_status()
        send(client, "duplicates/lookup", camera[0])
        a_second(partial(search, client), list(islice(texts, 96)))
        with ThreadPoolExecutor(16) as clients:
            list(clients.map(by_picture, [*camera, *web[20:42]]))
        print(f"just after a rush: {resident_mib(client.server.pid):.0f} MiB")
        time.sleep(60)
        print(f"a minute later: {resident_mib(client.server.pid):.0f} MiB")
        (sentence,) = milliseconds(partial(search, client), [next(texts)])
        first, second = milliseconds(by_picture, web[42:44])
        print(f"then a sentence: {sentence:.0f} ms; two pictures: {first:.0f} and {second:.0f} ms")


def command(texts: Iterator[str]) -> None:
    library, loading = library_of(PHOTOS), LOAD_WITH_TRANSFORMERS.format(str(DEFAULT.files()))
    rounds = [
        (
            seconds(LIKENESS, "search", q, "--library", library),
            seconds(sys.executable, "-c", loading),
        )
        for q in islice(texts, 5)
    ]
    compare("a whole command, against loading with transformers", rounds, "s")


def main() -> None:
    parts = {part.__name__: part for part in (alone, rush, busy, memory, command)}
    chosen, texts = chosen_parts(parts, __doc__), iter(captions())
    compile_bytecode()
    for name in chosen:
        parts[name](texts)


if __name__ == "__main__":
    main()
