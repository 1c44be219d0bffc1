"""One table of every feature through every interface, on a small and a large input.

    python -m benchmarks.features [GROUP]... [small | large]

A limit is what we would put up with: 0.1 s for a click, 0.3 s for a model run, 2 s for a command.
A time that is over its limit is in bold. The libraries are built on the first run, and kept.
"""

import tempfile

from benchmarks import feature_commands, feature_page, feature_requests
from benchmarks.feature_inputs import SCENES, SIZES, Row
from benchmarks.places import LIKENESS
from benchmarks.timing import chosen_parts, compile_bytecode, seconds

GROUPS = {
    "requests": feature_requests.archive_rows,
    "item-requests": feature_requests.shop_rows,
    "commands": feature_commands.everyday_rows,
    "bulk-commands": feature_commands.bulk_rows,
    "item-commands": feature_commands.item_rows,
    "page": feature_page.page_rows,
}
FIRST_RUN = "first-run"


def shown(ms: float) -> str:
    return f"{ms / 1000:.1f} s" if ms >= 1000 else f"{ms:.0f} ms"


def cells(row: Row) -> str:
    return f"{'**' * (over := row.ms > row.limit)}{shown(row.ms)}{'**' * over} | {shown(row.limit)}"


def first_run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        line = "env", f"LIKENESS_CACHE={scratch}/cache", LIKENESS, "index", next(SCENES.iterdir())
        took = seconds(*line, "--library", f"{scratch}/library")
    print(f"A machine's first run, after the download: {took:.0f} s")


def main() -> None:
    chosen = chosen_parts([*GROUPS, FIRST_RUN, *SIZES], __doc__)
    sizes = [name for name in SIZES if name in chosen] or list(SIZES)
    groups = [name for name in chosen if name not in SIZES] or [*GROUPS, FIRST_RUN]
    compile_bytecode()
    print("| Feature | Through |", *(f"{name.title()} | Limit |" for name in sizes))
    print("| --- " * (2 + 2 * len(sizes)) + "|")
    for rows_of in filter(None, map(GROUPS.get, groups)):
        *earlier, last = (rows_of(SIZES[name]) for name in sizes)
        for rows in zip(*map(list, earlier), last, strict=True):
            print("|", " | ".join([*rows[0][:2], *map(cells, rows)]), "|", flush=True)
    if FIRST_RUN in groups:
        first_run()


if __name__ == "__main__":
    main()
