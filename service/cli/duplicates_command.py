import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import LikenessError
from service.cli.filter_options import with_filters
from service.cli.options import JsonOption, LibraryOption, open_library

if TYPE_CHECKING:
    from indexer.library import Library
    from service.duplicates.lookup import Match
    from service.duplicates.report import Group
    from service.search.requests import Filters


@with_filters
def duplicates(
    filters: dict[str, Any],
    file: Annotated[
        Path | None, typer.Argument(help="A picture, or a folder of them, to look up.")
    ] = None,
    kind: Annotated[str | None, typer.Option(help="Only exact, copy or similar groups.")] = None,
    prefer: Annotated[Path | None, typer.Option(help="Keep files inside it.")] = None,
    k: Annotated[int | None, typer.Option(help="Groups in --json's page. Default: 100.")] = None,
    offset: Annotated[int | None, typer.Option(help="Groups that --json's page skips.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print all groups as a table.")] = False,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Say whether a picture is in the library already. With none, list the library's groups."""
    from service.search.requests import Filters

    options: dict[str, Any] = {"kind": kind, "k": k, "offset": offset}
    options["prefer"] = prefer and str(prefer.expanduser().resolve())
    given = {name: value for name, value in options.items() if value is not None}
    if file and (given or as_csv):
        raise LikenessError(
            f"--{next(iter(given), 'csv')} is for the report. Leave out FILE or it."
        )
    if file is None and (others := filters.keys() - {"folder"}):
        raise LikenessError(f"--{others.pop().replace('_', '-')} is for looking up a FILE.")
    with open_library(directory) as library:
        if file is None:
            print(_report(library, given | filters, as_csv, as_json))
        elif file.expanduser().is_dir():
            print(
                _look_up_folder(library, file.expanduser().resolve(), Filters(**filters), as_json)
            )
        else:
            print(_look_up_file(library, file, Filters(**filters), as_json))


def _report(library: "Library", options: dict[str, Any], as_csv: bool, as_json: bool) -> str:
    from indexer.jobs.index_run import catch_up
    from service.console import plain, progress_bar
    from service.duplicates import report

    page = report.ReportPage(**options)
    catch_up(library, ["facts", "duplicates"], progress_bar)
    if as_json:
        return report.report_page(library, page).model_dump_json()
    groups = list(report.all_groups(library, page))
    if as_csv:
        return report.as_csv(groups).removesuffix("\n")
    files = sum(len(group.redundant_paths) for group in groups)
    size = sum(group.redundant_bytes for group in groups) / 1e6
    total = (
        f"{len(groups):,} groups; {files:,} redundant files, {size:,.1f} MB. Nothing was deleted."
    )
    return plain("\n\n".join([*map(_group_as_text, groups), total]))


def _group_as_text(group: "Group") -> str:
    lines: list[str] = [group.kind]
    for photo in group.photos:
        how = f"  ({', '.join(photo.differences)})" if photo.differences else ""
        lines += [f"  {group.action_for(path):10} {path}{how}" for path in photo.paths]
    return "\n".join(lines)


def _look_up_file(library: "Library", file: Path, filters: "Filters", as_json: bool) -> str:
    from service.console import plain
    from service.duplicates.lookup import look_up
    from service.input_picture import InputPicture

    found = look_up(library, InputPicture.at(file), filters)
    if as_json:
        return found.model_dump_json()
    return plain(_matches_as_text(str(file), found.results))


def _look_up_folder(library: "Library", folder: Path, filters: "Filters", as_json: bool) -> str:
    from indexer.ingest.directory_listing import photo_files_under
    from indexer.system.paths import printable
    from service.console import plain, progress_bar
    from service.duplicates.lookup import look_up_files

    with progress_bar("Looking up") as watch:
        found, failed = look_up_files(library, list(photo_files_under(str(folder))), filters, watch)
    if as_json:
        files = [{"path": printable(at), **it.model_dump(mode="json")} for at, it in found.items()]
        return json.dumps({"files": files, "failed": [vars(it) for it in failed]})
    lines = [_matches_as_text(path, matches.results) for path, matches in found.items()]
    lines += [f"Failed: {it.path}: {it.reason}" for it in failed]
    known = sum(any(it.kind != "similar" for it in one.results) for one in found.values())
    return plain("\n".join([*lines, f"{known:,} of {len(found):,} are in the library already."]))


def _matches_as_text(path: str, matches: "list[Match]") -> str:
    lines = [path if matches else f"{path}\n  not in the library"]
    for match in matches:
        for other in match.paths:
            how = f"  (yours is {', '.join(match.differences)})" if match.differences else ""
            itself = os.path.exists(other) and os.path.samefile(os.path.expanduser(path), other)
            lines.append(f"  {match.kind:8} {other}{'  (this very file)' if itself else how}")
    return "\n".join(lines)
