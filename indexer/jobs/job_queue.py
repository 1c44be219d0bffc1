"""Jobs as rows of the catalog, and the order in which they run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import Connection, case, delete, exists, insert, select, update

from indexer.catalog.schema import jobs

JobState = Literal["queued", "running", "done", "failed", "cancelled"]

_FINISHED_JOBS_KEPT = 1000
# Lower goes first: a person is waiting for an upload, and nobody is for analysis.
_PRIORITIES = {"upload": 0, "items": 0, "scan": 1, "analysis": 2}


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    request: dict[str, Any]
    state: JobState
    background: bool
    """Whether any process may run it. If not, it belongs to the command that asked."""

    owner: str | None
    lease: float | None
    done: int
    total: int
    seconds_left: int | None
    failed: list[dict[str, str]]
    error: str | None
    crashes: int
    """How often its process has died since the job last stored anything."""

    outcomes: dict[str, str | None]
    """By an upload's photo id or an item's key: None once it is stored, or why it failed."""


_JOB = select(*(jobs.c[field.name] for field in fields(Job)))
_OPEN = jobs.c.state.in_(["queued", "running"])


def priority_of(kind: str) -> int:
    """Other commands, such as `check`, rank with scans."""
    return _PRIORITIES.get(kind, _PRIORITIES["scan"])


def add_job(db: Connection, kind: str, request: Mapping[str, Any], **values: Any) -> int:
    row = {"state": "queued", "background": True, "done": 0, "total": 0, "failed": [], **values}
    query = insert(jobs).values(kind=kind, request=request, **row).returning(jobs.c.id)
    job_id: int = db.execute(query).scalar_one()
    db.execute(delete(jobs).where(jobs.c.id <= job_id - _FINISHED_JOBS_KEPT, ~_OPEN))
    return job_id


def open_jobs(db: Connection) -> list[Job]:
    """Queued and running jobs, oldest first."""
    return [Job(*row) for row in db.execute(_JOB.where(_OPEN).order_by(jobs.c.id))]


def has_more_urgent_job(db: Connection, kind: str) -> bool:
    """Whether a background job that would pass one of this kind is queued."""
    urgent = [other for other, priority in _PRIORITIES.items() if priority < priority_of(kind)]
    waiting = jobs.c.state == "queued", jobs.c.background, jobs.c.kind.in_(urgent)
    return bool(db.scalar(select(exists().where(*waiting))))


def recent_jobs(
    db: Connection,
    count: int,
    offset: int = 0,
    kind: str | None = None,
    token_id: str | None = None,
) -> list[Job]:
    query = _JOB if kind is None else _JOB.where(jobs.c.kind == kind)
    if token_id is not None:
        # Other kinds' requests hold file names, which PostgreSQL may be unable to read as JSON.
        token = case((jobs.c.kind.in_(["items", "deletion"]), jobs.c.request["token"].as_string()))
        query = query.where(token == token_id)
    query = query.order_by(jobs.c.id.desc()).limit(count).offset(offset)
    return [Job(*row) for row in db.execute(query)]


def other_uploads(db: Connection, job_id: int) -> list[Job]:
    """The remembered uploads, but for this one and those that were cancelled."""
    others = jobs.c.kind == "upload", jobs.c.id != job_id, jobs.c.state != "cancelled"
    return [Job(*row) for row in db.execute(_JOB.where(*others))]


def job_by_id(db: Connection, job_id: int) -> Job | None:
    row = db.execute(_JOB.where(jobs.c.id == job_id)).first()
    return Job(*row) if row else None


def update_job(db: Connection, job_id: int, held_by: str | None, **values: Any) -> bool:
    """Change a job if it is still open and has that owner, and say whether it was."""
    held = (jobs.c.id == job_id) & _OPEN & (jobs.c.owner == held_by)
    return db.execute(update(jobs).where(held).values(**values)).rowcount == 1


def record_outcomes(db: Connection, job_id: int, outcomes: Mapping[str, str | None]) -> None:
    """Call it in the transaction that stores them, so that a replay skips exactly these."""
    known = db.scalar(select(jobs.c.outcomes).where(jobs.c.id == job_id))
    if known is not None and outcomes:
        db.execute(update(jobs).where(jobs.c.id == job_id).values(outcomes=known | outcomes))


def forgive_crashes(db: Connection, job_id: int) -> None:
    """The job has stored something, so it is getting on in spite of them."""
    db.execute(update(jobs).where(jobs.c.id == job_id, jobs.c.crashes > 0).values(crashes=0))
