import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import LikenessError
from service.cli.filter_options import with_filters
from service.cli.options import JsonOption, LibraryOption, open_library, preload_encoder
from service.cli.set_aside_options import put_files_back, set_files_aside, warn_of_offline

if TYPE_CHECKING:
    from indexer.library import Library
    from service.duplicates.lookup import Match
    from service.duplicates.report import Group
    from service.search.requests import Filters

_CHOOSING = {"kind", "prefer", "folder", "where"}
_REPORT_ONLY = {"kind", "prefer", "k", "offset", "csv", "set_aside", "put_back", "yes"}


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
    set_aside: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Move the redundant files there.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Set them aside without asking.")] = False,
    put_back: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Move back what was set aside there.")
    ] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Say whether a picture is in the library already. With none, list the library's groups."""
    encoder = preload_encoder(directory, pictures=file is not None)
    from service.search.requests import Filters

    options: dict[str, Any] = {"kind": kind, "k": k, "offset": offset}
    options["prefer"] = prefer and str(prefer.expanduser().resolve())
    given = {name: value for name, value in options.items() if value is not None}
    flags = {"csv": as_csv, "set_aside": set_aside, "put_back": put_back, "yes": yes}
    _check_options(bool(file), [*given, *filters, *filter(flags.get, flags)])
    if put_back:
        put_files_back(put_back, directory, as_json)
        return
    with open_library(directory, encoder) as library:
        if set_aside:
            set_files_aside(library, given | filters, set_aside, yes, as_json)
        elif file is None:
            print(_report(library, given | filters, as_csv, as_json))
        elif file.expanduser().is_dir():
            print(
                _look_up_folder(library, file.expanduser().resolve(), Filters(**filters), as_json)
            )
        else:
            print(_look_up_file(library, file, Filters(**filters), as_json))


def _check_options(has_file: bool, names: list[str]) -> None:
    """No option is ignored."""
    if has_file:
        wrong, why = set(names) & _REPORT_ONLY, "is for the report. Leave out FILE or it"
    elif "put_back" in names:
        wrong, why = set(names) - {"put_back", "yes"}, "is not for --put-back, which moves them all"
    elif "set_aside" in names:
        wrong, why = set(names) - _CHOOSING - {"set_aside", "yes"}, "is not for --set-aside"
    elif "yes" in names:
        wrong, why = {"yes"}, "answers the question that --set-aside asks. Give both"
    else:
        wrong, why = set(names) - _CHOOSING - _REPORT_ONLY, "is for looking up a FILE"
    if wrong:
        raise LikenessError(f"--{min(wrong).replace('_', '-')} {why}.")


def _report(library: "Library", options: dict[str, Any], as_csv: bool, as_json: bool) -> str:
    from indexer.jobs.index_run import catch_up
    from service.console import plain, progress_bar
    from service.duplicates import report

    page = report.ReportPage(**options)
    catch_up(library, ["facts", "duplicates"], progress_bar)
    if as_json:
        return report.report_page(library, page).model_dump_json()
    groups = list(report.all_groups(library, page))
    warn_of_offline(report.offline_folders(library, page))
    if as_csv:
        return report.as_csv(groups).removesuffix("\n")
    files = sum(len(group.redundant_paths) for group in groups)
    size = sum(group.redundant_bytes for group in groups) / 1e6
    total = (
        f"{len(groups):,} groups; {files:,} redundant files, {size:,.1f} MB. Nothing was deleted."
    )
    return plain("\n\n".join([*map(_group_as_text, groups), total]))


def _group_as_text(group: "Group") -> str:
    from rich.filesize import decimal

    lines: list[str] = [group.kind]
    photos = {photo.id: photo for photo in group.photos}
    for file in group.files:
        photo = photos[file.id]
        date = f"taken {file.taken_at:%F}" if file.taken_at else f"saved {file.modified_at:%F}"
        about = f"{photo.width} x {photo.height}, {decimal(file.bytes)}, {date}"
        lines += [f"  {file.action:10} {file.path}", f"  {'':10} {about}. {file.reason}"]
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
        files = [
            {"path": printable(path), **matches.model_dump(mode="json")}
            for path, matches in found.items()
        ]
        return json.dumps({"files": files, "failed": [vars(failure) for failure in failed]})
    lines = [_matches_as_text(path, matches.results) for path, matches in found.items()]
    lines += [f"Failed: {failure.path}: {failure.reason}" for failure in failed]
    known = sum(any(match.kind != "similar" for match in one.results) for one in found.values())
    return plain("\n".join([*lines, f"{known:,} of {len(found):,} are in the library already."]))


def _matches_as_text(path: str, matches: "list[Match]") -> str:
    lines = [path if matches else f"{path}\n  not in the library"]
    for match in matches:
        for other in match.paths:
            how = f"  (yours is {', '.join(match.differences)})" if match.differences else ""
            itself = os.path.exists(other) and os.path.samefile(os.path.expanduser(path), other)
            lines.append(f"  {match.kind:8} {other}{'  (this very file)' if itself else how}")
    return "\n".join(lines)
