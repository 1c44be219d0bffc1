"""Text searches over HTTP beside the baseline's in process: alone, many at once, and under load."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import baseline
from benchmarks.photo_files import distinct_files
from benchmarks.places import DATA, LIKENESS
from benchmarks.sets import captions, embedded_photos, library_of
from benchmarks.timing import median_ms, milliseconds, resident_mib, seconds
from indexer.encoders.sources import DEFAULT
from tests.support.running import eventually, serving, wait_until_idle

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
    print(f"{name}: {ours:.2f} {unit} against {theirs:.2f}, a ratio of {ours / theirs:.2f}")


def main() -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.baseline"], check=True)
    photos, texts = DATA / "captioned/photos", iter(captions())
    library, plain = library_of(photos), baseline.TextSearch(embedded_photos(photos)[0])

    def some(count: int) -> list[str]:
        return [next(texts) for _ in range(count)]

    def ours(q: str, offset: int = 0) -> None:
        client.get("/v1/search", params={"q": q, "offset": offset}).raise_for_status()

    def in_a_batch(queries: list[str]) -> None:
        searches = [{"terms": [{"text": text}]} for text in queries]
        client.post("/v1/search/batch", json={"searches": searches}).raise_for_status()

    with serving(library) as client:
        wait_until_idle(client)
        rounds = [
            (median_ms(ours, queries_asked := some(20)), median_ms(plain, queries_asked))
            for _ in range(8)
        ]
        compare("one at a time", rounds, "ms")
        print(f"the next page: {median_ms(lambda q: ours(q, 20), queries_asked):.1f} ms")
        for name, pattern in (("web", "everyday/*"), ("camera", "camera/*/*")):
            took = median_ms(
                lambda picture: client.post(
                    "/v1/search/image", files={"file": picture}
                ).raise_for_status(),
                [file.read_bytes() for file in sorted(DATA.glob(pattern))[:20]],
            )
            print(f"picture, {name}: {took:.0f} ms")
        print(f"resident memory, all processes: {resident_mib(client.server.pid):.0f} MiB")
        idle = [milliseconds(ours, some(1))[0] for _ in range(40)]
        rounds = [
            (a_second(ours, queries_asked := some(96)), a_second(plain, queries_asked))
            for _ in range(3)
        ]
        compare("16 clients", rounds, "a second")
        print(f"in a batch of 64: {median_ms(in_a_batch, [some(64), some(64)]) / 64:.1f} ms each")
        print(f"resident memory in a rush: {resident_mib(client.server.pid):.0f} MiB")

    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(library, Path(scratch, "library"))
        with serving(copy, distinct_files("camera", 400)) as client:
            eventually(lambda: client.get("/v1/status").json()["photos"] > 1020)
            busy = [milliseconds(ours, some(1))[0] for _ in range(40)]
            if not client.get("/v1/status").json()["photos"] < 1400:
                raise AssertionError("Indexing ended before the searches did.")
        compare("while indexing, against idle", list(zip(busy, idle, strict=True)), "ms")

    loading = LOAD_WITH_TRANSFORMERS.format(str(DEFAULT.files()))
    rounds = [
        (
            seconds(LIKENESS, "search", q, "--library", library),
            seconds(sys.executable, "-c", loading),
        )
        for q in some(5)
    ]
    compare("a whole command, against loading with transformers", rounds, "s")


if __name__ == "__main__":
    main()
