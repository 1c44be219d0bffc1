import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from indexer.errors import LikenessError
from service.cli.filter_options import with_filters
from service.cli.options import JsonOption, LibraryOption, open_library, preload_encoder


@with_filters
def evaluate(
    filters: dict[str, Any],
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
    plain: Annotated[bool, Option("--plain", help="Rank by the cosine alone.")] = False,
    pictures_only: Annotated[
        bool | None,
        Option(
            "--pictures-only/--with-words",
            help="Whether facts, names and captions count. Default: not if the queries are "
            "folders' names.",
        ),
    ] = None,
    among: Annotated[
        Literal["labelled", "library"] | None,
        Option(
            help="The photos to rank; filters narrow them. Default: labelled for a folder with no "
            "filter, and otherwise library."
        ),
    ] = None,
    with_training_photos: Annotated[
        bool,
        Option("--with-training-photos", help="Also rank the photos that an encoder trained on."),
    ] = False,
    report: Annotated[Path | None, Option(help="Write a page of each query's results.")] = None,
    compare: Annotated[
        str | None, Option(metavar="E|RUN", help="Another encoder, or a TREC run file.")
    ] = None,
    suspects: Annotated[
        bool,
        Option("--suspects", help="List labels that are probably wrong, and copies across splits."),
    ] = False,
    topics: Annotated[
        Path | None, Option(help="The queries of TREC qrels. Default: the .topics beside them.")
    ] = None,
    write_trec: Annotated[
        Path | None, Option(metavar="NAME", help="Write NAME.qrels, NAME.topics and NAME.run.")
    ] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Measure precision, recall, nDCG and MRR on your own labels. Adds no photos."""
    encoder = preload_encoder(directory, texts=True)
    from service import console
    from service.evaluation import scoring, summaries, trec
    from service.evaluation.labels import read_topics

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise LikenessError(f"The report is a page, so {report} should end in .html.")
    if suspects and (topics or labels.suffix == ".qrels"):
        raise LikenessError("--suspects reads a table or a labelled folder, and not TREC qrels.")
    if labels.expanduser().is_dir():
        if pictures_only is False:
            raise LikenessError(
                "With words, a search would read its answers in the folders' names."
            )
        pictures_only, among = True, among or ("library" if filters else "labelled")
    options = scoring.EvaluationOptions(
        k=k or scoring.DEFAULT_DEPTHS,
        plain=plain,
        pictures_only=pictures_only,
        among=among,
        with_training_photos=with_training_photos,
        **filters,
    )
    with open_library(directory, encoder) as library:
        queries = read_topics(library, labels, topics)
        with console.progress_bar("Evaluating") as on_progress:
            run = scoring.run_evaluation(library, queries, options, compare, on_progress)
        audit = None
        if suspects:
            from service.evaluation.suspects import audit_labels

            with console.progress_bar("Comparing") as on_progress:
                audit = audit_labels(library, labels, on_progress)
        if report:
            summaries.write_page(library, report, run, audit)
    if write_trec:
        trec.write_trec(write_trec, run.topics, run.rankings)
    if as_json:
        print(json.dumps(run.evaluation.model_dump() | (audit.model_dump() if audit else {})))
    else:
        print(console.plain(summaries.as_text(run.evaluation, audit)))
