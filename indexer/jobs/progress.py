"""A running job's counts and failures."""

from collections.abc import Callable
from dataclasses import dataclass

from indexer.errors import LikenessError

ProgressCallback = Callable[[int, int], None]
"""Is told how many steps are done, and of how many."""


class CancelledError(LikenessError):
    """The job was cancelled, or its lease went to another process."""


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


class JobProgress:
    """The running job's progress. A heartbeat copies it to the catalog."""

    def __init__(self, job_id: int, on_progress: ProgressCallback | None) -> None:
        self.job_id = job_id
        self.done = 0
        self.total = 0
        self.failed: list[Failure] = []
        self.lost = False
        self._on_progress = on_progress

    def expect(self, steps: int) -> None:
        self.total += steps
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        """Count steps done. Raises CancelledError if the work should stop."""
        self.done += steps
        if self._on_progress:
            self._on_progress(self.done, self.total)
        if self.lost:
            raise CancelledError("The job was cancelled. What it had finished is kept.")
