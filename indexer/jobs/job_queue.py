"""Jobs: long work, as leased rows. One runs at a time, in the order they were asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select, update

from indexer.catalog.schema import jobs

JobState = Literal["queued", "running", "done", "failed", "cancelled"]

_FINISHED_JOBS_KEPT = 1000


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    request: dict[str, Any]
    state: JobState
    background: bool
    """Whether any server may run it. If not, it belongs to the command that asked."""

    owner: str | None
    lease: float | None
    done: int
    total: int
    failed: list[dict[str, str]]
    error: str | None


_JOB = select(*(jobs.c[field.name] for field in fields(Job)))
_OPEN = jobs.c.state.in_(["queued", "running"])


def add_job(db: Connection, kind: str, request: Mapping[str, Any], **values: Any) -> int:
    row = {"state": "queued", "background": True, "done": 0, "total": 0, "failed": [], **values}
    query = insert(jobs).values(kind=kind, request=request, **row).returning(jobs.c.id)
    job_id: int = db.execute(query).scalar_one()
    db.execute(delete(jobs).where(jobs.c.id <= job_id - _FINISHED_JOBS_KEPT, ~_OPEN))
    return job_id


def open_jobs(db: Connection) -> list[Job]:
    """Queued and running jobs, oldest first."""
    return [Job(*row) for row in db.execute(_JOB.where(_OPEN).order_by(jobs.c.id))]


def recent_jobs(db: Connection, count: int, offset: int) -> list[Job]:
    return [
        Job(*row) for row in db.execute(_JOB.order_by(jobs.c.id.desc()).limit(count).offset(offset))
    ]


def job_by_id(db: Connection, job_id: int) -> Job | None:
    row = db.execute(_JOB.where(jobs.c.id == job_id)).first()
    return Job(*row) if row else None


def update_job(db: Connection, job_id: int, held_by: str | None, **values: Any) -> bool:
    """Change a job if it is still open and has that owner, and say whether it was."""
    held = (jobs.c.id == job_id) & _OPEN & (jobs.c.owner == held_by)
    return db.execute(update(jobs).where(held).values(**values)).rowcount == 1
