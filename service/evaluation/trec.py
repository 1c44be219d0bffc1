"""TREC's qrels and runs, with photo ids for documents; and topics, as an id and a text a line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.datasets.csv_tables import Row, lines_of
from indexer.errors import LikenessError
from service.evaluation.scoring import LabelledQuery, Ranking, Topic


def read_qrels(qrels: Path, topics: Path) -> dict[str, LabelledQuery]:
    texts = {cells[0]: " ".join(cells[1:]) for _, cells in _rows(topics, "ID TEXT")}
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for row, (topic, _, photo, grade, *_) in _rows(qrels, "TOPIC 0 PHOTO GRADE"):
        if topic not in texts:
            raise row.unusable(f"topic {topic} is not in {topics}.")
        grades[topic][photo] = max(0, _number(row, grade))
    if not grades:
        raise LikenessError(f"{qrels} has no judgements.")
    return {it: LabelledQuery(text=texts[it], relevant=[], grades=grades[it]) for it in grades}


def read_run(path: Path, topics: Sequence[Topic]) -> list[Ranking]:
    """Ordered as trec_eval does: by score, then by id from the last. A missing topic is empty."""
    found: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for row, (topic, _, photo, _, score, *_) in _rows(path, "TOPIC Q0 PHOTO RANK SCORE"):
        found[topic].append((_number(row, score), photo))
    if found.keys().isdisjoint(topic.id for topic in topics):
        raise LikenessError(f"{path} has none of the labels' topics, such as {topics[0].id}.")
    return [{photo: score for score, photo in sorted(found[it.id], reverse=True)} for it in topics]


def write_trec(prefix: Path, topics: Sequence[Topic], rankings: Sequence[Ranking]) -> None:
    files = {
        "topics": (f"{it.id}\t{' '.join(it.text.split())}" for it in topics),
        "qrels": (
            f"{it.id} 0 {key} {grade:g}" for it in topics for key, grade in it.grades.items()
        ),
        # Less a trifle for each rank, so that other tools break ties as we do.
        "run": (
            f"{topic.id} Q0 {photo} {rank} {score - rank * 1e-7:.8f} likeness"
            for topic, ranking in zip(topics, rankings, strict=True)
            for rank, (photo, score) in enumerate(ranking.items(), 1)
        ),
    }
    for suffix, lines in files.items():
        Path(f"{prefix}.{suffix}").write_text("".join(f"{it}\n" for it in lines), encoding="utf-8")


def _rows(path: Path, form: str) -> Iterator[tuple[Row, list[str]]]:
    for number, line in enumerate(lines_of(path), 1):
        row, cells = Row(path, number, {}), line.split()
        if cells and len(cells) < len(form.split()):
            raise row.unusable(f"it should read {form}.")
        if cells:
            yield row, cells


def _number(row: Row, cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        raise row.unusable(f"{cell!r} should be a number.") from None
