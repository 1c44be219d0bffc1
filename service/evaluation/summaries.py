"""An evaluation as text, and as a page with each query's results."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import Image

from indexer.errors import NotFoundError
from indexer.library import Library
from indexer.reports.html_report import Gallery, Tile, write_report
from service.evaluation.figures import Audit, Compared, Evaluation
from service.evaluation.scoring import EvaluationRun

_WORST_IN_TEXT = 20
_WORST_ON_PAGE = 200
_RESULTS_SHOWN = 10
_MODES = {
    "staged": "by the default search: pictures, facts and words",
    "pictures": "by their pictures alone, with no facts or words",
    "plain": "by the plain cosine",
}


def as_text(evaluation: Evaluation, audit: Audit | None) -> str:
    worst, metrics = _worst_first(evaluation)
    depth = max(evaluation.judged)
    rows: list[list[object]] = [["worst first", *metrics, f"judged@{depth}"]]
    for query in (evaluation.queries[number] for number in worst[:_WORST_IN_TEXT]):
        scores = (getattr(query, metric) for metric in metrics)
        rows.append([query.text[:60], *scores, query.judged[depth]])
    lines = [_method(evaluation), "", *_aligned(_means(evaluation)), "", *_aligned(rows)]
    if (more := len(worst) - _WORST_IN_TEXT) > 0:
        lines.append(f"--json has the other {more:,}.")
    if evaluation.warnings:
        lines += ["", *evaluation.warnings]
    if audit:
        lines += ["", *_audit_lines(audit)]
    return "\n".join(lines)


def write_page(library: Library, path: Path, run: EvaluationRun, audit: Audit | None) -> None:
    @cache
    def small(photo_id: str) -> bytes | None:
        with suppress(NotFoundError):
            image = Image.open(io.BytesIO(library.thumbnail(photo_id)))
            image.thumbnail((200, 200))
            image.save(jpeg := io.BytesIO(), "JPEG")
            return jpeg.getvalue()
        return None

    evaluation = run.evaluation
    worst, metrics = _worst_first(evaluation)
    depth = max(evaluation.judged)
    galleries = []
    for number in worst[:_WORST_ON_PAGE]:
        query, topic = evaluation.queries[number], run.topics[number]
        top = query.top[:_RESULTS_SHOWN]
        tiles = [
            Tile(small(photo), photo in topic.grades if photo in topic.judged else None, str(rank))
            for rank, photo in enumerate(top, 1)
        ]
        if topic.grades and topic.grades.keys().isdisjoint(top):
            tiles[_RESULTS_SHOWN - 1 :] = [Tile(small(min(topic.grades)), True, "missed")]
        scores = [f"{metric} {getattr(query, metric):.2f}" for metric in metrics]
        note = ", ".join([*scores, f"judged@{depth} {query.judged[depth]:.2f}"])
        galleries.append(Gallery(query.text, note, tiles))
    summary = [
        f"{library.source().name}. {_method(evaluation)}",
        *evaluation.warnings,
        f"Below are the {len(galleries):,} worst of {len(worst):,} queries. "
        "✓ is right, ✗ is wrong, and ? is not judged.",
    ]
    sections = {**(_audit_galleries(audit, small) if audit else {}), "Top results": galleries}
    write_report(path, "Evaluation", summary, {"Means": _means(evaluation)}, {}, sections)


def _audit_lines(audit: Audit) -> list[str]:
    copies = audit.copies_across_splits
    return [
        f"Labels that are probably wrong, the most doubtful first: {len(audit.suspects):,}",
        *(f"  {each.path}: {each.likelier}, not {each.label}?" for each in audit.suspects),
        "",
        f"Copies across splits: {len(copies):,}",
        *(
            f"  {copy.path} ({copy.split}) {'=' if copy.kind == 'exact' else '~'} "
            f"{copy.other_path} ({copy.other_split})"
            for copy in copies
        ),
    ]


def _audit_galleries(
    audit: Audit, small: Callable[[str], bytes | None]
) -> dict[str, list[Gallery]]:
    def heading(what: str, count: int) -> str:
        shown = f", the first {_WORST_ON_PAGE} shown" if count > _WORST_ON_PAGE else ""
        return f"{what}: {count:,}{shown}"

    suspects = [
        Tile(small(each.id), None, f"{each.likelier}, not {each.label}", each.path)
        for each in audit.suspects[:_WORST_ON_PAGE]
    ]
    copies = [
        Gallery(
            "The same bytes" if copy.kind == "exact" else "A copy",
            "",
            [
                Tile(small(copy.id), None, copy.split, copy.path),
                Tile(small(copy.other_id), None, copy.other_split, copy.other_path),
            ],
            large=True,
        )
        for copy in audit.copies_across_splits[:_WORST_ON_PAGE]
    ]
    return {
        heading("Labels that are probably wrong", len(audit.suspects)): [
            Gallery("", "The most doubtful first", suspects, large=True)
        ],
        heading("Copies across splits", len(audit.copies_across_splits)): copies,
    }


def _method(evaluation: Evaluation) -> str:
    ranked = evaluation.ranked
    kind = "labelled photos" if ranked.among == "labelled" else "photos of the library"
    counts = {
        "training photos": ranked.training_photos_left_out,
        "labelled photos": ranked.labelled_photos_left_out,
        "queries with no right answer left": ranked.queries_left_out,
    }
    left_out = "; ".join(f"{what}, {count:,}" for what, count in counts.items() if count)
    method = f"Ranked {ranked.photos:,} {kind}, {_MODES[evaluation.search]}."
    return f"{method} Left out: {left_out}." if left_out else method


def _worst_first(evaluation: Evaluation) -> tuple[list[int], list[str]]:
    """The queries' numbers, and the names of the metrics at the largest k."""
    *_, ndcg, mrr = metrics = list(evaluation.mean)[-4:]
    scores = [(getattr(query, ndcg), getattr(query, mrr)) for query in evaluation.queries]
    return sorted(range(len(scores)), key=scores.__getitem__), metrics


def _means(evaluation: Evaluation) -> list[list[object]]:
    header: list[object] = [f"mean of {len(evaluation.queries):,} queries", "this library"]
    means: list[list[object]] = [[name, value] for name, value in evaluation.mean.items()]
    judged: list[list[object]] = [[f"judged@{k}", share] for k, share in evaluation.judged.items()]
    if isinstance(evaluation, Compared):
        header += [evaluation.compared_with, "difference", "95% interval"]
        for row, gap in zip(means, evaluation.comparison.values(), strict=True):
            row += [gap.other, f"{gap.difference:+.3f}", f"{gap.low:+.3f} to {gap.high:+.3f}"]
        for row, share in zip(judged, evaluation.other_judged.values(), strict=True):
            row += [share, "", ""]
    return [header, *means, *judged]


def _aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)
    return [line.rstrip() for line in lines]
