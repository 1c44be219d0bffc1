"""One table of every feature through every interface, on a small and a large input.

A limit is what we would put up with: 0.1 s for a click, 0.3 s for a model run, 2 s for a command.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path
from typing import Any

import httpx

from benchmarks import page
from benchmarks.generating import generated_export
from benchmarks.places import DATA, LIKENESS, WORK
from benchmarks.sets import captions, library_of
from benchmarks.timing import median_ms, seconds
from indexer.encoders.sources import DEFAULT
from tests.support.running import answer, eventually, finished, serving

Row = tuple[str, str, float, float]
"""A feature, its interface, its milliseconds and their limit."""

SCENES, OTHERS = DATA / "scenes", DATA / "everyday"


def large_library() -> Path:
    """The small one's real photos among 100,000 generated ones."""
    if not (library := WORK / "scenes-100000").exists():
        answer(library, "import", generated_export(100_000))
    answer(library, "index", SCENES)
    return library


def over_http(client: httpx.Client, texts: Iterator[str], many: int) -> Iterator[Row]:
    """`many` is how many a request brings of whatever it can bring many of."""
    pictures = (file.read_bytes() for file in cycle(sorted(OTHERS.iterdir())))
    real = client.get("/v1/search", params={"folder": str(SCENES), "k": 100}).json()["results"]
    ids, keys = cycle(result["id"] for result in real), count()

    def some() -> list[str]:
        return [next(texts) for _ in range(many)]

    def ask(method: str, url: str, **options: Any) -> httpx.Response:
        return client.request(method, f"/v1/{url}", **options).raise_for_status()

    def get(url: str, **asked: object) -> httpx.Response:
        return ask("GET", url, params=asked)

    def send(url: str, method: str = "POST", **data: object) -> httpx.Response:
        return ask(method, url, files={"file": next(pictures)}, data=data)

    def composed() -> object:
        terms = [{"photo": next(ids)}, {"text": next(texts)}, {"text": next(texts), "weight": -0.5}]
        return ask("POST", "search", json={"terms": terms})

    def batch() -> object:
        return ask(
            "POST",
            "search/batch",
            json={"searches": [{"terms": [{"text": text}]} for text in some()]},
        )

    def evaluation() -> object:
        queries = [{"text": text, "relevant": [next(ids)]} for text in some()]
        return ask("POST", "evaluations", json={"queries": queries})

    def upload() -> object:
        return finished(
            client, ask("POST", "photos", files=[("files", next(pictures)) for _ in range(many)])
        )

    cases: list[tuple[str, Callable[[], object], float, int]] = [
        ("Search by sentence", lambda: get("search", q=next(texts)), 100, 9),
        ("The same, 1,000 results", lambda: get("search", q=next(texts), k=1000), 300, 5),
        (
            "Filtered",
            lambda: get("search", q=next(texts), shape="landscape", format="jpeg"),
            100,
            9,
        ),
        ("`only_matches`", lambda: get("search", q=next(texts), only_matches=True), 100, 9),
        ("Composed, of three", composed, 300, 5),
        ("A batch of N", batch, 50 * many + 50, 3),
        ("By picture", lambda: send("search/image"), 300, 5),
        ("Similar", lambda: get(f"photos/{next(ids)}/similar"), 100, 9),
        ("By words", lambda: get("search", words="scenes jpg"), 100, 9),
        ("Newest", lambda: get("search", k=100), 100, 9),
        ("Facets", lambda: get("facets"), 300, 3),
        ("Status", lambda: get("status"), 100, 9),
        ("Thumbnail", lambda: get(f"photos/{next(ids)}/thumbnail"), 10, 30),
        ("Preview", lambda: get(f"photos/{next(ids)}/preview"), 300, 5),
        ("Duplicate lookup", lambda: send("duplicates/lookup"), 600, 5),
        ("Duplicate report", lambda: get("duplicates"), 1000, 3),
        ("Classify, N labels", lambda: send("classify", labels=some()), 50 * many + 300, 3),
        (
            "Embed N texts",
            lambda: ask("POST", "embeddings", json={"input": some()}),
            50 * many + 50,
            3,
        ),
        ("Evaluate N queries", evaluation, 100 * many, 1),
        ("Put an item", lambda: send(f"items/{next(keys)}", "PUT"), 300, 5),
        ("Patch an item", lambda: ask("PATCH", "items/0", json={"n": next(keys)}), 100, 5),
        ("Upload N, until searchable", upload, 200 * many + 3000, 1),
    ]
    for name, call, limit, times in cases:
        yield name, "HTTP", median_ms(lambda _, call=call: call(), range(times)), limit


def by_command(library: Path, texts: Iterator[str], many: int, scratch: Path) -> Iterator[Row]:
    files, picture = sorted(SCENES.glob("*/*")), OTHERS / "1.jpg"
    rows = [f'{file},"{next(texts).replace(chr(34), "")}"' for file in files[:many]]
    (labels := scratch / "labels.csv").write_text("\n".join(["file,caption", *rows]))
    photos = answer(library, "status")["photos"]
    cases: list[tuple[str, list[object], float]] = [
        ("`status`", ["status"], 1000),
        ("`search`", ["search", next(texts)], 2000),
        ("`search`, filtered", ["search", next(texts), "--shape", "landscape"], 2000),
        ("`search --like`", ["search", "--like", picture], 3000),
        ("`duplicates FILE`", ["duplicates", picture], 3000),
        ("`duplicates`", ["duplicates"], 2000),
        (
            "`classify`, N labels",
            ["classify", picture, *(f"--label={next(texts)}" for _ in range(many))],
            50 * many + 3000,
        ),
        ("`evaluate`, N queries", ["evaluate", labels], 100 * many + 2000),
        (
            "`train --from`, N pairs",
            ["train", labels, "--from", DEFAULT.name, "--out", scratch / "model"],
            30_000,
        ),
        ("`index`, nothing new", ["index"], 2000),
        ("`export`", ["export", scratch / "export"], 2000 + photos / 5),
        ("`check`", ["check"], 3000 + photos / 2),
    ]
    for name, words, limit in cases:
        yield name, "Command", 1000 * seconds(LIKENESS, *words, "--library", library), limit
    took = seconds(LIKENESS, "import", scratch / "export", "--library", scratch / "imported")
    yield "`import`", "Command", 1000 * took, 3000 + photos / 2


def rows_for(original: Path, many: int) -> Iterator[Row]:
    texts = iter(captions()[2000:])
    answer(original, "duplicates")
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(original, Path(scratch, "library"))
        yield from by_command(library, texts, many, Path(scratch))
        with serving(library) as client:
            eventually(lambda: not client.get("/v1/status").json()["jobs"])
            url = f"{client.base_url}/?folder={SCENES}"
            for name, took in page.timings(url, [next(texts) for _ in range(5)]).items():
                yield name.replace("_", " ").capitalize(), "Page", took, 1000
            yield from over_http(client, texts, many)


def shown(ms: float) -> str:
    return f"{ms / 1000:.1f} s" if ms >= 1000 else f"{ms:.0f} ms"


def main() -> None:
    small, large = list(rows_for(library_of(SCENES), 4)), list(rows_for(large_library(), 64))
    print("| Feature | Through | Small | Limit | Large | Limit |\n" + "| --- " * 6 + "|")
    for (name, interface, *little), (_, _, *big) in zip(small, large, strict=True):
        cells = [
            (f"**{shown(took)}**" if took > most else shown(took), shown(most))
            for took, most in (little, big)
        ]
        print("|", " | ".join([name, interface, *cells[0], *cells[1]]), "|")
    with tempfile.TemporaryDirectory() as scratch:
        line = "env", f"LIKENESS_CACHE={scratch}/cache", LIKENESS, "index", next(SCENES.iterdir())
        first = seconds(*line, "--library", f"{scratch}/library")
    print(f"A machine's first run, after the download: {first:.0f} s")


if __name__ == "__main__":
    main()
