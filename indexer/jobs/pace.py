"""How fast some work goes, and how long the rest of it will take."""

import time
from collections import deque

_SAMPLE_SECONDS = 1.0
_SAMPLES = 300
_LEAST_SECONDS = 2.0


class Pace:
    """Measured from the first step that is done, so loading and tuning a model do not count."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque(maxlen=_SAMPLES)
        self._done = self._total = 0
        self._slow, self._slowness = range(0), 1.0

    def record(self, done: int, total: int) -> None:
        now, self._done, self._total = time.monotonic(), done, total
        if done and (not self._samples or now - self._samples[-1][0] >= _SAMPLE_SECONDS):
            self._samples.append((now, done))

    def expect_slow(self, steps: range, slowness: float) -> None:
        """Each of these steps will take so many times as long as an ordinary one."""
        self._slow, self._slowness = steps, slowness

    def seconds_measured(self) -> float:
        return time.monotonic() - self._samples[0][0] if self._samples else 0

    def steps_a_second(self) -> float | None:
        seconds = self.seconds_measured()
        return (self._done - self._samples[0][1]) / seconds if seconds >= _LEAST_SECONDS else None

    def seconds_left(self) -> int | None:
        """At the rate of the last five minutes. None until there is one."""
        if not self.steps_a_second():
            return None
        first, done, total = map(self._work, (self._samples[0][1], self._done, self._total))
        return round(max(0, total - done) * self.seconds_measured() / (done - first))

    def _work(self, steps: int) -> float:
        slow = min(max(0, steps - self._slow.start), len(self._slow))
        return steps + slow * (self._slowness - 1)


def in_words(seconds: float) -> str:
    """No more exactly than an estimate deserves."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            count = seconds / length
            return f"{round(count * 2) / 2 if count < 5 else round(count):g} {unit}s"
    return "1 second" if seconds < 1.5 else f"{seconds:.0f} seconds"
