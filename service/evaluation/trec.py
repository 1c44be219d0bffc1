"""TREC's qrels and runs, with photo ids for documents; and topics, as an id and a text a line."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.datasets.csv_tables import Row, lines_of
from indexer.errors import LikenessError
from service.evaluation.figures import Ranking
from service.evaluation.judgements import LabelledQuery, Topic


def read_qrels(qrels: Path, topics: Path) -> dict[str, LabelledQuery]:
    texts = {cells[0]: " ".join(cells[1:]) for _, cells in _rows(topics, "ID TEXT")}
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for row, (topic, _, photo, grade, *_) in _rows(qrels, "TOPIC 0 PHOTO GRADE"):
        if topic not in texts:
            raise row.unusable(f"topic {topic} is not in {topics}.")
        grades[topic][photo] = max(0, _number(row, grade))
    if not grades:
        raise LikenessError(f"{qrels} has no judgements.")
    return {
        topic: LabelledQuery(text=texts[topic], relevant=[], grades=grades[topic])
        for topic in grades
    }


def read_run(path: Path, topics: Sequence[Topic]) -> list[Ranking]:
    """Ordered as trec_eval does: by score, then by id from the last. A missing topic is empty."""
    found: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for row, (topic, _, photo, _, score, *_) in _rows(path, "TOPIC Q0 PHOTO RANK SCORE"):
        found[topic].append((_number(row, score), photo))
    if found.keys().isdisjoint(topic.id for topic in topics):
        raise LikenessError(f"{path} has none of the labels' topics, such as {topics[0].id}.")
    return [
        {photo: score for score, photo in sorted(found[topic.id], reverse=True)} for topic in topics
    ]


def write_trec(prefix: Path, topics: Sequence[Topic], rankings: Sequence[Ranking]) -> None:
    """The qrels have the right answers, and the wrong ones that the run holds."""
    lines: dict[str, list[str]] = {"topics": [], "qrels": [], "run": []}
    for topic, ranking in zip(topics, rankings, strict=True):
        grades = {photo: 0.0 for photo in ranking if photo in topic.judged} | topic.grades
        lines["topics"].append(f"{topic.id}\t{' '.join(topic.text.split())}\n")
        lines["qrels"] += (f"{topic.id} 0 {photo} {grade:g}\n" for photo, grade in grades.items())
        # Other tools sort by score, so each score must be below the one before it.
        ceiling = math.inf
        for rank, (photo, score) in enumerate(ranking.items(), 1):
            ceiling = min(score, ceiling - 1e-7)
            lines["run"].append(f"{topic.id} Q0 {photo} {rank} {ceiling:.8f} likeness\n")
    for suffix, content in lines.items():
        Path(f"{prefix}.{suffix}").write_text("".join(content), encoding="utf-8")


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
