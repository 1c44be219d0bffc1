"""What a library holds, and what it is busy with."""

from pydantic import BaseModel, Field

from indexer.analysers.runner import pending_counts
from indexer.catalog.database import state_of
from indexer.catalog.files import count_failed_files
from indexer.catalog.folders import all_folders, offline_directories
from indexer.catalog.items import count_items
from indexer.catalog.photos import count_photos_and_files
from indexer.jobs.job_queue import JobState
from indexer.jobs.leases import live_jobs
from indexer.library import Library
from indexer.system.paths import printable
from service.monitoring.scan_leftovers import ScanLeftovers


class FolderStatus(BaseModel):
    path: str
    online: bool = Field(description="Whether the last scan could reach it.")


class OpenJob(BaseModel):
    id: int
    kind: str
    state: JobState
    done: int
    total: int
    seconds_left: int | None = Field(description="Estimated. Later analysis is another job.")


class Status(BaseModel):
    library: str = Field(description="Its directory, which commands take as `--library`.")
    photos: int = Field(description="Distinct contents.")
    files: int = Field(description="Files that hold them.")
    items: int
    encoder: str
    folders: list[FolderStatus]
    offline_directories: list[str] = Field(description="Inside folders that are online.")
    failed_files: int = Field(description="Files that could not be read or decoded.")
    unindexed_files: int = Field(description="Files that a stopped scan did not reach.")
    excludes: list[str]
    revision: int = Field(description="Rises whenever anything that a user sees has changed.")
    pending: dict[str, int] = Field(description="Photos still to do, by analyser.")
    jobs: list[OpenJob] = Field(description="Work that is running or queued. Empty when idle.")


def status_of(library: Library) -> Status:
    jobs = live_jobs(library.catalog)  # First, so that "idle" is never shown with old counts.
    pending = pending_counts(library)
    with library.catalog.read() as db:
        offline = offline_directories(db)
        leftovers = ScanLeftovers(db)
        photos, files = count_photos_and_files(db)
        items = count_items(db)
        folders, failed, state = all_folders(db), count_failed_files(db), state_of(db)
    return Status(
        library=printable(str(library.directory)),
        photos=photos,
        files=files,
        items=items,
        encoder=library.source().name,
        folders=[
            FolderStatus(path=printable(folder.path), online=folder.online) for folder in folders
        ],
        offline_directories=[
            printable(path) for path in offline if all(path != folder.path for folder in folders)
        ],
        revision=state.revision,
        pending=pending,
        failed_files=failed + len(leftovers.unreadable()),
        unindexed_files=leftovers.unindexed_files(),
        excludes=list(state.excludes),
        jobs=[OpenJob.model_validate(job, from_attributes=True) for job in jobs],
    )
