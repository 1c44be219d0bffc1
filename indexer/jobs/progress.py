"""A running job's counts and failures."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from indexer.errors import LikenessError

ProgressCallback = Callable[[int, int], None]
"""Gets the number of steps done, and the total."""

_RATE_SAMPLES = 60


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
        self._recent: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)

    def seconds_left(self) -> int | None:
        """At the rate of the steps since the earlier calls, once there have been some."""
        now, done = time.monotonic(), self.done
        self._recent.append((now, done))
        then, done_then = self._recent[0]
        if done <= done_then:
            return None
        return round(max(0, self.total - done) * (now - then) / (done - done_then))

    def expect(self, steps: int) -> None:
        self.total += steps
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        """Count steps done, outside any transaction. Raises CancelledError if work should stop."""
        self.done += steps
        if self._on_progress:
            self._on_progress(self.done, self.total)
        if self.between_steps:
            self.between_steps()
        if self.lost:
            raise CancelledError("The job was cancelled. What it had finished is kept.")
