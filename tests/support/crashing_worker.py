"""A worker that dies at a chosen commit: `python -m tests.support.crashing_worker LIBRARY N`.

An odd N dies just before a transaction's commit, and an even one just after it.
"""

import itertools
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

from indexer.jobs.handlers import run_background_jobs
from indexer.library import Library
from service.settings import Settings


def main(directory, fatal):
    moments = itertools.count(1)

    def perhaps_die():
        if next(moments) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    with Library(directory, Settings().cache, workers=1) as library:
        write = library.catalog.write

        @contextmanager
        def write_or_die(**options):
            with write(**options) as db:
                yield db
                perhaps_die()
            perhaps_die()

        library.catalog.write = write_or_die
        run_background_jobs(library)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
