"""Runs background jobs, in a low-priority process that exists only while there are some."""

from indexer.jobs.handlers import run_background_jobs
from indexer.system.processes import follow_parent
from indexer.system.resources import lower_priority
from service.console import progress_bar, show_logs
from service.settings import Settings


def work(settings: Settings) -> None:
    follow_parent()
    lower_priority()
    show_logs(timed=True)
    with settings.open_library() as library:
        run_background_jobs(library, progress_bar)
