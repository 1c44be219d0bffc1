"""Messages and progress, on standard error. Standard output is for answers."""

import logging
import sys
import time
from contextlib import AbstractContextManager, closing

from indexer.jobs.pace import Pace, in_words
from indexer.jobs.progress import ProgressCallback
from service.settings import Settings

_PLAIN_PROGRESS_SECONDS = 10


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def say(message: str) -> None:
    """While a bar is shown, it stands in for `sys.stderr`, and puts the message above itself."""
    if sys.stderr:  # If it is closed, `print` would write among the answers.
        print(plain(message), file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Without control characters, which a file's name could use to command the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def show_logs(timed: bool = False) -> None:
    """A server's lines carry their time and level."""
    handler = _ToStandardError()
    if timed:
        handler.setFormatter(
            logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S")
        )
    for name in ("indexer", "service"):
        logging.getLogger(name).setLevel(Settings().log_level.upper())
        logging.getLogger(name).handlers = [handler]


class _ProgressDisplay:
    def __init__(self, label: str) -> None:
        from rich.console import Console  # Quick commands show no progress, and need not wait.
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        self.pace = Pace()
        self._label, self._console = label, Console(stderr=True)
        columns = (label, BarColumn(), MofNCompleteColumn(), "{task.description}")
        self._bar = Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("")
        self._due = time.monotonic() + _PLAIN_PROGRESS_SECONDS

    def __call__(self, done: int, total: int) -> None:
        self.pace.record(done, total)
        rate, seconds = self.pace.steps_a_second(), self.pace.seconds_left()
        outlook = f"{rate:.1f}/s, about {in_words(seconds)} left" if rate and seconds else ""
        if self._console.is_terminal:
            self._bar.update(self._task, completed=done, total=total, description=outlook)
            if done:  # Not before: a download may be drawing its own bar.
                self._bar.start()
        elif outlook and time.monotonic() >= self._due:
            self._due = time.monotonic() + _PLAIN_PROGRESS_SECONDS
            say(f"{self._label} {done}/{total}, {outlook}")

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def progress_bar(label: str) -> AbstractContextManager[ProgressCallback]:
    """A bar with rate and time left on a terminal; elsewhere, a line now and then."""
    return closing(_ProgressDisplay(label))
