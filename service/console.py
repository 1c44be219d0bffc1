"""Messages and progress, on standard error. Standard output is for answers."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.jobs.progress import ProgressCallback
from service.settings import Settings

_PLAIN_PROGRESS_SECONDS = 10


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def say(message: str) -> None:
    from rich.console import Console  # Most quick commands say nothing, and need not wait for it.

    Console(stderr=True).out(plain(message), highlight=False)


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


@contextmanager
def progress_bar(label: str) -> Iterator[ProgressCallback]:
    """A bar with rate and time left on a terminal; elsewhere, a line now and then."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        ProgressColumn,
        Task,
        TimeRemainingColumn,
    )
    from rich.text import Text

    class Rate(ProgressColumn):
        def render(self, task: Task) -> Text:
            return Text(f"{task.speed:.1f}/s" if task.speed else "")

    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), Rate(), TimeRemainingColumn(), "left")
    bar = Progress(label, *columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(label)
    due = time.monotonic() + _PLAIN_PROGRESS_SECONDS

    def watch(done: int, total: int) -> None:
        nonlocal due
        bar.update(task, completed=done, total=total)
        if console.is_terminal:
            if done:  # Not before: a download may be drawing its own bar.
                bar.start()
        elif time.monotonic() >= due and (speed := bar.tasks[0].speed):
            due = time.monotonic() + _PLAIN_PROGRESS_SECONDS
            say(f"{label} {done}/{total}, {speed:.1f}/s, {(total - done) / speed:.0f} s left")

    try:
        yield watch
    finally:
        if bar.live.is_started:
            bar.stop()
