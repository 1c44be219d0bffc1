from typing import Annotated

from fastapi import File, Query, UploadFile
from pydantic import Field

from service.api.dependencies import CallersScope, TheLibrary, named_streams
from service.api.request_limits import LARGEST_BATCH, MOST_FILES
from service.api.strict_route import api_router
from service.monitoring import failures, job_status
from service.monitoring.failures import Failures
from service.monitoring.job_status import Jobs, JobStatus
from service.schemas import Page, Question

router = api_router("New photos")


class ScanRequest(Question):
    folder: str | None = Field(None, description="One of the library's folders, or inside one.")


@router.post(
    "/photos", status_code=202, max_body_size=LARGEST_BATCH, form_limits={"max_files": MOST_FILES}
)
def upload_photos(library: TheLibrary, files: Annotated[list[UploadFile], File()]) -> JobStatus:
    """Keep photos inside the library. They are on disk by the answer, and a job indexes them."""
    job_status.check_room(library)
    return job_status.upload(library, named_streams(files))


@router.post("/scans", status_code=202)
def start_scan(library: TheLibrary, request: ScanRequest | None = None) -> JobStatus:
    """Rescan all folders, or one directory."""
    return job_status.request_scan(library, request.folder if request else None)


@router.get("/jobs")
def list_jobs(library: TheLibrary, page: Annotated[Page, Query()], scope: CallersScope) -> Jobs:
    """Recent jobs. A token gets those that it started."""
    return job_status.list_jobs(library, page, scope)


@router.get("/jobs/{id}")
def get_job(library: TheLibrary, id: int, scope: CallersScope) -> JobStatus:
    """A job's state, progress and failed files."""
    return job_status.job_status(library, id, scope)


@router.post("/jobs/{id}/cancel")
def cancel_job(library: TheLibrary, id: int, scope: CallersScope) -> JobStatus:
    """Stop a job. What it has finished stays."""
    return job_status.cancel(library, id, scope)


@router.get("/failures")
def list_failures(library: TheLibrary, page: Annotated[Page, Query()]) -> Failures:
    """Files and uploads that could not be decoded, with the reasons."""
    return failures.list_failures(library, page)
