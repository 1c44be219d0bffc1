from typing import Annotated

from fastapi import Query
from fastapi.responses import Response
from pydantic import Field

from service.api.dependencies import CallersScope, ReadyLibrary, TheLibrary, UploadedPicture
from service.api.request_limits import LARGEST_UPLOAD
from service.api.strict_route import api_router
from service.duplicates import dismissals, report
from service.duplicates.lookup import Matches, look_up
from service.duplicates.report import Report, ReportPage, ReportScope
from service.schemas import Page, Question
from service.search.requests import Filters

router = api_router("Duplicates")


class Dismissal(Question):
    photos: list[str] = Field(min_length=2, max_length=2, description="Two photos' ids.")


class CsvResponse(Response):
    media_type = "text/csv"


@router.post("/duplicates/lookup", max_body_size=LARGEST_UPLOAD)
def look_up_duplicates(
    library: ReadyLibrary,
    picture: UploadedPicture,
    filters: Annotated[Filters, Query()],
    scope: CallersScope,
) -> Matches:
    """Is this picture in the library already? An unrelated picture gets an empty list."""
    return look_up(library, picture, filters, scope)


@router.get("/duplicates")
def list_duplicates(
    library: TheLibrary, page: Annotated[ReportPage, Query()], scope: CallersScope
) -> Report:
    """The library's groups, each with the file to keep and the redundant ones."""
    return report.report_page(library, page, scope)


@router.get("/duplicates.csv", response_class=CsvResponse)
def export_duplicates(library: TheLibrary, asked: Annotated[ReportScope, Query()]) -> Response:
    """All groups as a table, with a row for each file."""
    download = {"Content-Disposition": 'attachment; filename="duplicates.csv"'}
    return CsvResponse(report.as_csv(report.all_groups(library, asked)), headers=download)


@router.get("/duplicates/dismissals")
def list_dismissals(library: TheLibrary, page: Annotated[Page, Query()]) -> dismissals.Dismissals:
    """The pairs that were said not to be duplicates."""
    return dismissals.list_dismissals(library, page)


@router.post("/duplicates/dismissals", status_code=204)
def dismiss_duplicate(library: TheLibrary, dismissal: Dismissal) -> None:
    """Say that two photos are not duplicates. They will never share a group."""
    dismissals.dismiss(library, dismissal.photos[0], dismissal.photos[1])


@router.delete("/duplicates/dismissals/{id}/{other}", status_code=204)
def undo_dismissal(library: TheLibrary, id: str, other: str) -> None:
    """Take back "not a duplicate"."""
    dismissals.dismiss(library, id, other, dismissed=False)
