"""The files that could not be read or decoded, and the photos that an analyser gave up."""

from pydantic import BaseModel, Field

from indexer.catalog.analysis_queue import given_up
from indexer.catalog.files import failed_files
from indexer.library import Library
from indexer.system.paths import printable
from service.monitoring.scan_leftovers import ScanLeftovers
from service.schemas import Page


class FailedFile(BaseModel):
    path: str
    reason: str
    upload_id: str | None = Field(description="If it is an upload: delete it as that photo.")


class FailedAnalysis(BaseModel):
    analyser: str
    path: str
    reason: str


class Failures(BaseModel):
    failed: list[FailedFile]
    analyses: list[FailedAnalysis] = Field(description="The photos are searchable all the same.")


def list_failures(library: Library, page: Page) -> Failures:
    with library.catalog.read() as db:
        unreadable = ScanLeftovers(db).unreadable()
        files = unreadable[page.offset : page.offset + page.k]
        files += failed_files(db, page.k - len(files), max(0, page.offset - len(unreadable)))
        analyses = given_up(db, page.offset + page.k)[page.offset :]
    return Failures(
        failed=[
            FailedFile(path=printable(path), reason=reason, upload_id=library.store.upload_id(path))
            for path, reason in files
        ],
        analyses=[
            FailedAnalysis(analyser=analyser, path=printable(path), reason=reason)
            for analyser, path, reason in analyses
        ],
    )
