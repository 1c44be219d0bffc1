"""Items over HTTP beside indexing a folder, and a filter on 100,000 items beside none."""

import json
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.generating import generated_library
from benchmarks.photo_files import distinct_files
from benchmarks.places import LIKENESS, WORK
from benchmarks.sets import captions
from benchmarks.timing import median_ms, seconds
from indexer.catalog.database import chunks
from indexer.catalog.files import all_photo_paths
from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.library import Library
from service.settings import Settings
from tests.support.running import finished, serving, wait_until_idle

TENANTS = 1000
CONDITIONS = ["half:1", "tenth:3", "shop:7", "rare:42", "shop=1|2|3", "price<10", "price<500"]


def putting(files: list[Path], scratch: str) -> float:
    def put(file: Path) -> None:
        form = {"files": {"file": file.read_bytes()}, "data": {"metadata": '{"price": 5}'}}
        client.put(f"/v1/items/{file.stem}", **form).raise_for_status()

    with serving(Path(scratch, "items")) as client, ThreadPoolExecutor(8) as clients:
        wait_until_idle(client)
        start = time.perf_counter()
        list(clients.map(put, files))
        return time.perf_counter() - start


def batching(files: list[Path], scratch: str) -> float:
    with serving(Path(scratch, "batch")) as client:
        wait_until_idle(client)
        start, listed = time.perf_counter(), json.dumps([{"key": file.stem} for file in files])
        parts = [("files", file.read_bytes()) for file in files]
        finished(client, client.post("/v1/items", files=parts, data={"items": listed}))
        return time.perf_counter() - start


def shop_library(count: int = 100_000) -> Path:
    if not (directory := WORK / f"shop-{count}").exists():
        imported = generated_library(count)
        with Library(shutil.copytree(imported, directory), Settings().cache) as library:
            with library.catalog.read() as db:
                paths = list(enumerate(all_photo_paths(db)))
            for some in chunks(paths, 10_000):
                with library.catalog.write(bulk=True) as db:
                    change_items(db, [Item(f"sku-{n}", path, _metadata(n)) for n, path in some])
    return directory


def _metadata(n: int) -> dict[str, int]:
    fields = {"half": 2, "tenth": 10, "shop": 100, "tenant": TENANTS, "price": 997, "rare": 9973}
    return {field: n % values for field, values in fields.items()} | {"product": n // 4}


def filtering() -> None:
    texts = iter(captions())
    with serving(directory := shop_library()) as client, Library(directory, Path()) as library:

        def ms(**asked: str) -> float:
            with library.catalog.write():  # So that what passed last time is not remembered.
                pass
            return median_ms(
                lambda q: client.get("/v1/search", params={"q": q, **asked}).raise_for_status(),
                [next(texts)],
                pause=0,
            )

        wait_until_idle(client)
        cases = [{}, *({"where": condition} for condition in CONDITIONS), {"group_by": "product"}]
        rounds = [[ms(**case) for case in cases] for _ in range(15)]
        times = list(map(statistics.median, zip(*rounds, strict=True)))
        for case, took in zip(cases, times, strict=True):
            print(f"{case}: {took:.0f} ms, {took / times[0]:.2f}x")


def main() -> None:
    filtering()
    folder = distinct_files("web", 400)
    files = sorted(folder.iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        puts = putting(files, scratch)
        scan = seconds(LIKENESS, "index", folder, "--library", f"{scratch}/folder")
        batch = batching(files, scratch)
    print(f"400 files: folder {scan:.1f} s; 8 clients {puts:.1f} s, {scan / puts:.0%} of its rate")
    print(f"one batch: {batch:.1f} s, {scan / batch:.0%}")


if __name__ == "__main__":
    main()
