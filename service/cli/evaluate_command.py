from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from indexer.errors import LikenessError
from service.cli.options import JsonOption, LibraryOption, open_library

if TYPE_CHECKING:
    from indexer.encoders.protocol import Encoder
    from indexer.library import Library
    from service.evaluation.scoring import Ranking, Topic


def evaluate(
    labels: Annotated[
        Path,
        Argument(
            help="A table of file, caption and optionally relevance; a folder whose sub-folders' "
            "names are the queries; or TREC qrels."
        ),
    ],
    k: Annotated[
        list[int] | None,
        Option(min=1, max=1000, help="A depth to score; repeat it. Default: 1, 5 and 10."),
    ] = None,
    report: Annotated[Path | None, Option(help="Write a page of each query's results.")] = None,
    compare: Annotated[
        str | None, Option(metavar="E|RUN", help="Another encoder, or a TREC run file.")
    ] = None,
    topics: Annotated[
        Path | None, Option(help="The queries of TREC qrels. Default: the .topics beside them.")
    ] = None,
    write_trec: Annotated[
        Path | None, Option(metavar="NAME", help="Write NAME.qrels, NAME.topics and NAME.run.")
    ] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Measure precision, recall, nDCG and MRR on your own labels. Indexes nothing."""
    from service.console import plain
    from service.evaluation import scoring, significance, summaries, trec

    depths = k or scoring.DEFAULT_DEPTHS
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise LikenessError(f"The report is a page, so {report} should end in .html.")
    with open_library(directory) as library:
        asked = _topics(library, labels, topics)
        theirs = _other_rankings(library, compare, asked, max(depths)) if compare else []
        ours = _rankings(library, library.encoder(), asked, max(depths))
        found = scoring.scored(asked, ours, depths)
        if compare:
            found = significance.compare(found, scoring.scored(asked, theirs, depths), compare)
        if report:
            summaries.write_page(library, report, asked, found)
        if write_trec:
            trec.write_trec(write_trec, asked, ours)
    print(found.model_dump_json() if as_json else plain(summaries.as_text(found)))


def _topics(library: "Library", labels: Path, topics: Path | None) -> "list[Topic]":
    from indexer.datasets.captioned_files import read_pairs
    from service.evaluation.labels import queries_from
    from service.evaluation.scoring import topics_of
    from service.evaluation.trec import read_qrels

    if topics or labels.suffix == ".qrels":
        named = read_qrels(labels, topics or labels.with_suffix(".topics"))
        return topics_of(library, list(named.values()), list(named))
    return topics_of(library, queries_from(library, read_pairs(labels)))


def _rankings(
    library: "Library", encoder: "Encoder", topics: "list[Topic]", depth: int
) -> "list[Ranking]":
    from service.console import progress_bar
    from service.evaluation.scoring import rankings

    found = []
    with progress_bar("Searching") as watch:
        for ranking in rankings(library, encoder, topics, depth):
            found.append(ranking)
            watch(len(found), len(topics))
    return found


def _other_rankings(
    library: "Library", other: str, topics: "list[Topic]", depth: int
) -> "list[Ranking]":
    from indexer.catalog.vectors import count_lacking
    from indexer.encoders.loading import load_encoder
    from indexer.encoders.sources import resolve
    from service.evaluation.trec import read_run

    if Path(other).is_file():
        return read_run(Path(other), topics)
    with closing(load_encoder(resolve(other), library.model_cache)) as encoder:
        with library.catalog.read() as db:
            lacking = count_lacking(db, encoder.space)
        if lacking:
            raise LikenessError(
                f"{other} has not embedded {lacking:,} of the library's photos. Run `likeness "
                f"index --encoder {other}`, and then move back to {library.source().name}."
            )
        return _rankings(library, encoder, topics, depth)
