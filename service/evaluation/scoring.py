"""One evaluation: chooses the photos and the way to search, and scores one side or two."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from indexer.catalog.selection import Selection
from indexer.catalog.vectors import without_vector
from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import Source, resolve
from indexer.errors import LikenessError
from indexer.ingest.vectors_only import embed_photos
from indexer.jobs.progress import JobProgress, ProgressCallback
from indexer.library import Library
from indexer.training.training_record import TrainingRecord, read_record
from service.evaluation.figures import Compared, Mode, Ranking, Scores, scored
from service.evaluation.figures import Evaluation as Evaluation
from service.evaluation.judgements import LabelledQuery, Topic, are_folder_names, topics_of
from service.evaluation.photo_pool import Among, Pool, choose_pool
from service.evaluation.searcher import Searcher
from service.evaluation.significance import gaps_between
from service.evaluation.trec import read_run
from service.schemas import LONGEST_TEXT, Depth
from service.search.requests import Filters
from service.search.result_pages import understood_in

log = logging.getLogger(__name__)

DEFAULT_DEPTHS = [1, 5, 10]
_ENOUGH_QUERIES = 10  # With fewer, a bootstrap's interval is much too narrow.


class EvaluationOptions(Filters):
    """The filters choose the photos to rank."""

    k: list[Depth] = Field(DEFAULT_DEPTHS, min_length=1, max_length=100)
    plain: bool = Field(False, description="Each sentence as typed, by the cosine alone.")
    literal: list[Annotated[str, Field(max_length=LONGEST_TEXT)]] = Field(
        [], max_length=32, description="Pieces of the queries that are not to be read as facts."
    )
    pictures_only: bool | None = Field(
        None,
        description="Use no facts, names or captions. Default: if most queries name the folder "
        "of their answers, where words would give the answers away.",
    )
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
    on_progress: ProgressCallback = lambda *_: None,
) -> EvaluationRun:
    """`compare` is another encoder or a TREC run file. Both sides rank the same photos."""
    other = resolve(compare) if compare and not Path(compare).is_file() else None
    training = TrainingRecord()
    if not options.with_training_photos:
        training = read_record(library.source()) | read_record(other)
    # A model with no record of its training photos would lose for ranking them first.
    default: Among = "labelled" if compare and not training.complete else "library"
    pool = choose_pool(library, topics, options, options.among or default, training)

    search = Searcher(library, pool, _mode(library, topics, options), options.literal)
    depth, theirs = max(options.k), None
    if other:
        with closing(load_encoder(other, library.model_cache)) as encoder:
            _embed_pool(library, other, encoder.space, pool, on_progress)
            theirs = scored(pool.topics, search.rankings(encoder, depth, on_progress), options.k)
    elif compare:
        theirs = scored(pool.topics, _run_within(library, Path(compare), pool), options.k)
    rankings = search.rankings(library.encoder(), depth, on_progress)
    ours = scored(pool.topics, rankings, options.k)
    for query, meaning in zip(ours.queries, search.meanings, strict=True):
        query.understood = understood_in(meaning)
    warnings = _warnings(ours, theirs, training)
    evaluation = Evaluation(
        **dict(ours), search=search.mode, ranked=pool.summary, warnings=warnings
    )
    if compare and theirs:
        evaluation = Compared(
            **dict(evaluation),
            compared_with=compare,
            comparison=gaps_between(ours, theirs),
            other_judged=theirs.judged,
        )
    return EvaluationRun(evaluation, pool.topics, rankings)


def _mode(library: Library, topics: Sequence[Topic], options: EvaluationOptions) -> Mode:
    if options.plain:
        return "plain"
    pictures_only = options.pictures_only
    if pictures_only is None:
        pictures_only = are_folder_names(library, topics)
    return "pictures" if pictures_only else "staged"


def _embed_pool(
    library: Library, other: Source, space: str, pool: Pool, on_progress: ProgressCallback
) -> None:
    """The library keeps its encoder. Only the pool's photos are embedded, and only once."""
    with library.catalog.read() as db:
        lacking = without_vector(db, space, list(Selection(db, pool.filter).by_date()))
    if not lacking:
        return
    fewer = "" if pool.filter.photo_ids else " `--among labelled` may need fewer."
    log.info("Embedding %d photos with %s.%s", len(lacking), other.name, fewer)
    progress = JobProgress(on_progress=on_progress)
    embed_photos(library, other, space, lacking, progress)
    if progress.failed:
        first = progress.failed[0]
        raise LikenessError(
            f"{other.name} could not embed {len(progress.failed):,} of the photos to rank, such as "
            f"{first.path}: {first.reason}. Connect their disk, or rank others with "
            "--among labelled or a filter."
        )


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
