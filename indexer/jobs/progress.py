"""A running job's counts and failures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from indexer.errors import LikenessError
from indexer.jobs.pace import Pace

ProgressCallback = Callable[[int, int], None]
"""Gets the number of steps done, and the total."""


@runtime_checkable
class PacedDisplay(Protocol):
    """A callback that shows the time left. A job shares its pace, so that both say the same."""

    pace: Pace


class CancelledError(LikenessError):
    """The job was cancelled, or its lease went to another process."""


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


class JobProgress:
    """A heartbeat copies it to the catalog. Work that is no job has the id 0."""

    def __init__(self, job_id: int = 0, on_progress: ProgressCallback | None = None) -> None:
        self.job_id = job_id
        self.done = 0
        self.total = 0
        self.failed: list[Failure] = []
        self.lost = False
        self.between_steps: Callable[[], None] | None = None
        """Lets more urgent jobs run."""
        self._on_progress = on_progress
        self.pace = on_progress.pace if isinstance(on_progress, PacedDisplay) else Pace()

    def expect(self, steps: int) -> None:
        self.total += steps
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        """Count steps done, outside any transaction. Raises CancelledError if work should stop."""
        self.done += steps
        self.pace.record(self.done, self.total)
        if self._on_progress:
            self._on_progress(self.done, self.total)
        if self.between_steps:
            self.between_steps()
        if self.lost:
            raise CancelledError("The job was cancelled. What it had finished is kept.")
