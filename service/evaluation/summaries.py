"""An evaluation as text, and as a page with each query's results."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import Image

from indexer.errors import NotFoundError
from indexer.library import Library
from indexer.reports.html_report import Gallery, Tile, write_report
from service.evaluation.scoring import Evaluation, Topic
from service.evaluation.significance import Compared

_WORST_IN_TEXT = 20
_WORST_ON_PAGE = 200
_RESULTS_SHOWN = 10


def as_text(found: Evaluation) -> str:
    worst, names = _worst_first(found)
    each = [["worst first", *names]]
    for query in (found.queries[number] for number in worst[:_WORST_IN_TEXT]):
        each.append([query.text[:60], *(getattr(query, name) for name in names)])
    more = len(worst) - _WORST_IN_TEXT
    ending = [f"--json has the other {more:,}."] if more > 0 else []
    return "\n".join([*_aligned(_means(found)), "", *_aligned(each), *ending])


def write_page(library: Library, path: Path, topics: Sequence[Topic], found: Evaluation) -> None:
    @cache
    def small(photo_id: str) -> bytes | None:
        with suppress(NotFoundError):
            image = Image.open(io.BytesIO(library.thumbnail(photo_id)))
            image.thumbnail((160, 160))
            image.save(jpeg := io.BytesIO(), "JPEG")
            return jpeg.getvalue()
        return None

    worst, names = _worst_first(found)
    galleries = []
    for number in worst[:_WORST_ON_PAGE]:
        query, grades = found.queries[number], topics[number].grades
        top = query.top[:_RESULTS_SHOWN]
        tiles = [Tile(small(it), it in grades, str(rank)) for rank, it in enumerate(top, 1)]
        if grades and grades.keys().isdisjoint(top):
            tiles[_RESULTS_SHOWN - 1 :] = [Tile(small(min(grades)), True, "missed")]
        note = ", ".join(f"{name} {getattr(query, name):.2f}" for name in names)
        galleries.append(Gallery(query.text, note, tiles))
    summary = f"{library.source().name}. The {len(galleries):,} worst of {len(worst):,} queries."
    write_report(path, "Evaluation", summary, {"Means": _means(found)}, {}, galleries)


def _worst_first(found: Evaluation) -> tuple[list[int], list[str]]:
    """The queries' numbers, and the names of the metrics at the largest k."""
    *_, ndcg, mrr = names = list(found.mean)[-4:]
    badness = [(getattr(query, ndcg), getattr(query, mrr)) for query in found.queries]
    return sorted(range(len(badness)), key=badness.__getitem__), names


def _means(found: Evaluation) -> list[list[object]]:
    rows: list[list[object]] = [[f"mean of {len(found.queries):,} queries", "this library"]]
    rows += [[name, value] for name, value in found.mean.items()]
    if isinstance(found, Compared):
        rows[0] += [found.compared_with, "difference", "95% interval"]
        for row, gap in zip(rows[1:], found.comparison.values(), strict=True):
            row += [gap.other, f"{gap.difference:+.3f}", f"{gap.low:+.3f} to {gap.high:+.3f}"]
    return rows


def _aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[f"{it:.3f}" if isinstance(it, float) else str(it) for it in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells]
