from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from indexer.errors import LikenessError
from service.cli.filter_options import with_filters
from service.cli.options import JsonOption, LibraryOption, open_library, preload_encoder

if TYPE_CHECKING:
    from indexer.library import Library
    from service.schemas import Result, Results
    from service.search.query_vectors import PictureTerm
    from service.search.requests import Term

_PUSH = -0.5


@with_filters
def search(
    filters: dict[str, Any],
    sentence: Annotated[
        str | None, Argument(metavar="[TEXT]", help="What the photo shows; and when, where or who.")
    ] = None,
    like: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A picture to match; repeat it.")
    ] = None,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A picture to move away from; repeat it.")
    ] = None,
    without: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Something to move away from; repeat it.")
    ] = None,
    term: Annotated[
        list[str] | None,
        Option(
            metavar="WEIGHT:TEXT", help="A sentence, or @FILE, with your own weight; repeat it."
        ),
    ] = None,
    plain: Annotated[
        bool, Option("--plain", help="Take the sentence as typed, and rank by the cosine alone.")
    ] = False,
    literal: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A piece of the sentence that is no fact; repeat it."),
    ] = None,
    only_matches: Annotated[
        bool, Option("--only-matches", help="Stop where the photos stop matching.")
    ] = False,
    min_score: Annotated[
        float | None, Option(metavar="COSINE", help="The lowest score to list.")
    ] = None,
    order: Annotated[
        str | None, Option("--order", metavar="ORDER", help="With no query: newest or oldest.")
    ] = None,
    group_by: Annotated[
        str | None, Option(metavar="FIELD", help="One result for each value of this field.")
    ] = None,
    k: Annotated[int, Option(help="How many results, 1 to 1000.")] = 20,
    offset: Annotated[int, Option(help="How many results to skip.")] = 0,
    copy_to: Annotated[
        Path | None, Option(metavar="DIR", help="Copy the results' originals there.")
    ] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Find photos by sentences, pictures and filters. With neither, list the newest."""
    from_files = [weighted.partition(":")[2].startswith("@") for weighted in term or []]
    encoder = preload_encoder(
        directory,
        texts=bool(sentence or without) or not all(from_files),
        pictures=bool(like or unlike) or any(from_files),
    )
    from service import console
    from service.search.requests import TextSearch
    from service.search.searches import search_by_mix

    asked = TextSearch(
        q=sentence,
        plain=plain,
        literal=literal or [],
        k=k,
        offset=offset,
        only_matches=only_matches,
        min_score=min_score,
        order=order,
        group_by=group_by,
        **filters,
    )
    terms = _terms(sentence, like or [], [*(unlike or []), *(without or [])], term or [])
    with open_library(directory, encoder) as library, ThreadPoolExecutor(1) as meanwhile:
        if terms:
            meanwhile.submit(library.load_index)
        found = search_by_mix(library, terms, asked)
        copied_all = copy_to is None or _copy(library, found.results, copy_to)
    _explain(found)
    if not found.results and not offset:
        narrowed = filters or only_matches or min_score is not None
        console.say(
            "No photo matches."
            if narrowed
            else "The library has no photos. Add some: likeness index FOLDER"
        )
    if as_json:
        print(found.model_dump_json())
    else:
        for result in found.results:
            print(console.plain(_as_text(result)))
    raise Exit(not copied_all)


def _copy(library: "Library", results: "list[Result]", directory: Path) -> bool:
    """Says whether every photo could be copied."""
    from service.browsing.downloads import copy_originals
    from service.console import say

    copies, left_out = copy_originals(library, [result.id for result in results], directory)
    for photo in left_out:
        say(f"{photo.name} was not copied: {photo.reason}")
    say(f"{len(copies):,} of {len(copies) + len(left_out):,} photos are in {directory}.")
    return not left_out


def _terms(
    text: str | None, like: list[Path], pushed: list[str | Path], weighted: list[str]
) -> "list[Term | PictureTerm]":
    from service.input_picture import InputPicture
    from service.search.query_vectors import PictureTerm
    from service.search.requests import Term

    parts: list[tuple[str | Path, float]] = [
        (part, 1) for part in (text, *like) if part is not None
    ]
    parts += [(part, _PUSH) for part in pushed]
    parts += map(_weighted, weighted)
    return [
        Term(text=part, weight=weight)
        if isinstance(part, str)
        else PictureTerm(InputPicture.at(part), weight)
        for part, weight in parts
    ]


def _weighted(term: str) -> tuple[str | Path, float]:
    weight, _, what = term.partition(":")
    with suppress(ValueError):
        if what.strip() and abs(float(weight)) <= 1000:
            return Path(what[1:]) if what.startswith("@") else what, float(weight)
    raise LikenessError(f"--term {term!r} should read WEIGHT:TEXT or WEIGHT:@FILE, as in 2:sunset.")


def _explain(found: "Results") -> None:
    from service.console import say

    if found.understood:
        pieces = (f"{guess.kind}: {guess.value}" for guess in found.understood)
        say(f"Understood {'; '.join(pieces)}. To search the words as typed, add --plain.")
    for sentence in filter(None, [found.notice, *found.warnings]):
        say(sentence)


def _as_text(result: "Result") -> str:
    first = (
        f"{result.score:.3f}"
        if result.score is not None
        else f"{result.taken_at or 'no date'!s:19}"
    )
    keys = f"  [{', '.join(item.key for item in result.items)}]" if result.items else ""
    minutes, seconds = divmod(int(result.moment or 0), 60)
    moment = "" if result.moment is None else f"  at {minutes}:{seconds:02}"
    return f"{first}  {result.path}{moment}{keys}{'' if result.online else '  (offline)'}"
