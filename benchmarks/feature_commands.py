"""The features of the command line, each with its limit. A time is that of the whole command."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.feature_inputs import CODE, OTHERS, SCENES, Row, Size, copy_of
from benchmarks.places import LIKENESS
from benchmarks.timing import seconds
from indexer.encoders.sources import DEFAULT
from tests.support.running import answer


def _timed(library: Path, cases: list[tuple[str, list[object], float]]) -> Iterator[Row]:
    for name, words, limit in cases:
        yield Row(name, "Command", 1000 * seconds(LIKENESS, *words, "--library", library), limit)


def _labels(size: Size, directory: Path) -> Path:
    """They are wrong, so each query is read as deep as any is."""
    pairs = zip(sorted(SCENES.glob("*/*")), size.texts(), strict=False)
    rows = [f'{file},"{text.replace(chr(34), "")}"' for file, text in pairs]
    (table := directory / "labels.csv").write_text("\n".join(["file,caption", *rows]))
    return table


def everyday_rows(size: Size) -> Iterator[Row]:
    text, many, picture = size.text, size.many, OTHERS / "1.jpg"
    files = sorted(SCENES.glob("*/*"))[:many]
    with copy_of(size.archive()) as library:
        scratch = library.parent

        def labels() -> list[str]:
            return [f"--label={label}" for label in size.texts()]

        yield from _timed(
            library,
            [
                ("`status`", ["status"], 1000),
                ("`search`", ["search", text()], 2000),
                ("`search --plain`", ["search", text(), "--plain"], 2000),
                ("`search`, filtered", ["search", text(), "--shape", "landscape"], 2000),
                (
                    "`search` with facts and `without`",
                    ["search", "boats in Italy in 2000 without people"],
                    2000,
                ),
                ("`search` for a code", ["search", CODE], 2000),
                ("`search --text`", ["search", "--text", "total"], 2000),
                ("`search --media video`", ["search", text(), "--media", "video"], 2000),
                ("`search --like`", ["search", "--like", picture], 3000),
                (
                    "`search --copy-to`, N photos",
                    [
                        "search",
                        text(),
                        "--folder",
                        SCENES,
                        "--k",
                        many,
                        "--copy-to",
                        scratch / "copied",
                    ],
                    20 * many + 2000,
                ),
                ("`duplicates FILE`", ["duplicates", picture], 3000),
                ("`duplicates`", ["duplicates"], 2000),
                ("`classify`, N labels", ["classify", picture, *labels()], 50 * many + 3000),
                (
                    "`classify --csv`, the library",
                    ["classify", *labels(), "--csv"],
                    50 * many + 3000 + size.generated / 20,
                ),
                ("`evaluate`, N queries", ["evaluate", _labels(size, scratch)], 100 * many + 2000),
                ("`evaluate --suspects`, 104 photos", ["evaluate", SCENES, "--suspects"], 10_000),
                ("`hide`, N files", ["hide", *files], 20 * many + 1000),
                ("`restore`, N files", ["restore", *files], 20 * many + 1000),
                ("`tokens create`", ["tokens", "create", "gallery", "--folder", SCENES], 1000),
                ("`tokens list`", ["tokens", "list"], 1000),
                ("`index`, nothing new", ["index"], 2000),
            ],
        )
        yield from _setting_aside(library, many)


def _setting_aside(library: Path, many: int) -> Iterator[Row]:
    """A folder of copies of its own, since these commands move files."""
    folder, aside = library.parent / "twice", library.parent / "aside"
    folder.mkdir()
    for file in sorted(OTHERS.iterdir())[:many]:
        for name in (file.name, f"copy of {file.name}"):
            shutil.copy(file, folder / name)
    answer(library, "index", folder, "--no-text")
    limit, words = 50 * many + 3000, ["duplicates", "--folder", folder, "--set-aside", aside]
    yield from _timed(library, [("`--set-aside`, N files", [*words, "--yes"], limit)])
    if len(list(folder.iterdir())) != many:
        raise AssertionError("The copies were not set aside.")
    yield from _timed(
        library, [("`--put-back`, N files", ["duplicates", "--put-back", aside], limit)]
    )


def bulk_rows(size: Size) -> Iterator[Row]:
    with copy_of(size.archive()) as library:
        scratch, photos = library.parent, answer(library, "status")["photos"]
        train = ["train", _labels(size, scratch), "--from", DEFAULT.name, "--out", scratch / "new"]
        yield from _timed(
            library,
            [
                ("`train --from`, N pairs", train, 30_000),
                ("`export`", ["export", scratch / "export"], 2000 + photos / 5),
                ("`check`", ["check"], 3000 + photos / 2),
            ],
        )
        importing = "`import`", ["import", scratch / "export"], 3000 + photos / 2
        yield from _timed(scratch / "imported", [importing])


def item_rows(size: Size) -> Iterator[Row]:
    with copy_of(size.shop()) as library:
        export, items = library.parent / "export", size.items
        yield from _timed(
            library,
            [
                ("`search --where`", ["search", size.text(), "--where", "price<500"], 2000),
                (
                    "`export --no-pictures`, with items",
                    ["export", export, "--no-pictures"],
                    2000 + items / 4,
                ),
            ],
        )
        importing = "`import`, with items", ["import", export], 3000 + items
        yield from _timed(library.parent / "imported", [importing])
