"""Runs labelled queries through the search that users get, and scores the rankings."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from indexer.catalog.selection import Selection
from indexer.catalog.vectors import without_vector
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Encoder
from indexer.encoders.sources import Source, resolve
from indexer.errors import LikenessError, UnknownWordsError
from indexer.ingest.vectors_only import embed_photos
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.training.training_record import TrainingRecord, read_record
from service.evaluation.figures import Compared, Ranking, Scores, scored
from service.evaluation.figures import Evaluation as Evaluation
from service.evaluation.judgements import LabelledQuery, Topic, topics_of
from service.evaluation.photo_pool import Among, Pool, choose_pool
from service.evaluation.significance import gaps_between
from service.evaluation.trec import read_run
from service.schemas import Depth
from service.search.requests import Filters

log = logging.getLogger(__name__)

DEFAULT_DEPTHS = [1, 5, 10]
_DEEPEST = 5000  # A first right answer beyond this would add under 0.0002 to its reciprocal rank.
_ENOUGH_QUERIES = 10  # With fewer, a bootstrap's interval is much too narrow.


class EvaluationOptions(Filters):
    """The filters choose the photos to rank."""

    k: list[Depth] = Field(DEFAULT_DEPTHS, min_length=1, max_length=100)
    among: Among | None = Field(
        None, description="Rank only the photos that the labels name, or the library (the default)."
    )
    with_training_photos: bool = Field(
        False, description="Also rank the photos that the encoder was trained on."
    )


class EvaluationRequest(EvaluationOptions):
    queries: list[LabelledQuery] = Field(min_length=1, max_length=10_000)


@dataclass(frozen=True)
class EvaluationRun:
    evaluation: Evaluation
    topics: list[Topic]
    """Those that were scored, with the rankings of the library's own encoder."""

    rankings: list[Ranking]


def evaluate(library: Library, request: EvaluationRequest) -> Evaluation:
    return run_evaluation(library, topics_of(library, request.queries), request).evaluation


def run_evaluation(
    library: Library,
    topics: Sequence[Topic],
    options: EvaluationOptions,
    compare: str | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> EvaluationRun:
    """`compare` is another encoder or a TREC run file. Both sides rank the same photos."""
    other = resolve(compare) if compare and not Path(compare).is_file() else None
    training = TrainingRecord()
    if not options.with_training_photos:
        training = read_record(library.source()) | read_record(other)
    # A model with no record of its training photos would lose for ranking them first.
    default: Among = "labelled" if compare and not training.complete else "library"
    pool = choose_pool(library, topics, options, options.among or default, training)

    theirs = None
    if other:
        rankings = _rankings_by(library, other, pool, options, on_progress)
        theirs = scored(pool.topics, rankings, options.k)
    elif compare:
        theirs = scored(pool.topics, _run_within(library, Path(compare), pool), options.k)
    rankings = _rankings(library, library.encoder(), pool, options, on_progress)
    ours = scored(pool.topics, rankings, options.k)
    warnings = _warnings(ours, theirs, training)
    evaluation = Evaluation(**dict(ours), ranked=pool.summary, warnings=warnings)
    if compare and theirs:
        evaluation = Compared(
            **dict(evaluation),
            compared_with=compare,
            comparison=gaps_between(ours, theirs),
            other_judged=theirs.judged,
        )
    return EvaluationRun(evaluation, pool.topics, rankings)


def _rankings(
    library: Library,
    encoder: Encoder,
    pool: Pool,
    options: EvaluationOptions,
    on_progress: Callable[[int, int], None],
) -> list[Ranking]:
    rankings = []
    for topic in pool.topics:
        try:
            rankings.append(_ranking(library, encoder, pool, topic, options))
        except UnknownWordsError:
            rankings.append({})  # Such a search finds nothing, which counts as zero.
        on_progress(len(rankings), len(pool.topics))
    return rankings


def _ranking(
    library: Library, encoder: Encoder, pool: Pool, topic: Topic, options: EvaluationOptions
) -> Ranking:
    """To the largest k, and on to the first right answer for the reciprocal rank."""
    (vector,) = encoder.embed_texts([topic.text])
    ranking: Ranking = {}
    depth, found = max(options.k), not topic.grades
    with library.catalog.read() as db:
        for hit in library.index(encoder.space).ranked(db, vector, Selection(db, pool.filter)):
            ranking[hit.photo_id] = hit.score
            found |= hit.photo_id in topic.grades
            if len(ranking) >= (depth if found else _DEEPEST):
                break
    return ranking


def _rankings_by(
    library: Library,
    other: Source,
    pool: Pool,
    options: EvaluationOptions,
    on_progress: Callable[[int, int], None],
) -> list[Ranking]:
    """The library keeps its encoder. Only the pool's photos are embedded, and only once."""
    with library.catalog.read() as db:
        photo_ids = list(Selection(db, pool.filter).by_date())
    with closing(load_encoder(other, library.model_cache)) as encoder:
        with library.catalog.read() as db:
            lacking = without_vector(db, encoder.space, photo_ids)
        if lacking:
            fewer = "" if pool.filter.photo_ids else " `--among labelled` would need fewer."
            log.info("Embedding %d photos with %s.%s", len(lacking), other.name, fewer)
            progress = JobProgress(on_progress=on_progress)
            embed_photos(library, other, encoder.space, lacking, progress)
            if progress.failed:
                first = progress.failed[0]
                raise LikenessError(
                    f"{other.name} could not embed {len(progress.failed):,} of the photos to rank, "
                    f"such as {first.path}: {first.reason}. Connect their disk, or rank others "
                    "with --among labelled or a filter."
                )
        return _rankings(library, encoder, pool, options, on_progress)


def _run_within(library: Library, path: Path, pool: Pool) -> list[Ranking]:
    """A TREC run, without the photos that our side could not rank."""
    rankings = read_run(path, pool.topics)
    if not pool.filter:
        return rankings
    with library.catalog.read() as db:
        rankable = set(Selection(db, pool.filter).by_date())
    return [
        {photo: score for photo, score in ranking.items() if photo in rankable}
        for ranking in rankings
    ]


def _warnings(ours: Scores, theirs: Scores | None, training: TrainingRecord) -> list[str]:
    warnings = []
    depth = max(ours.judged)
    judged = min(scores.judged[depth] for scores in (ours, theirs) if scores)
    if judged < 1:
        warnings.append(
            f"The labels do not judge {max(1 - judged, 0.01):.0%} of the top {depth}. Those photos "
            "count as wrong, though they may be right. Label them, or rank among the labelled."
        )
    if not training.complete:
        warnings.append(
            "An encoder was trained before Likeness recorded training photos, so they cannot be "
            "left out. Make sure that these labels have none of them."
        )
    if theirs and len(ours.queries) < _ENOUGH_QUERIES:
        warnings.append(f"With under {_ENOUGH_QUERIES} queries, the intervals are too narrow.")
    return warnings
