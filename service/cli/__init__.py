"""The `likeness` command."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    # Looking for cycles among modules as they load is a tenth of a quick command.
    gc.set_threshold(50_000)
    status = None

    @atexit.register  # The first to be registered runs last, and after all threads have ended.
    def exit_without_teardown() -> None:
        """Taking the modules and the model apart would only delay the shell's prompt."""
        if status is not None:
            with suppress(OSError, ValueError, AttributeError):  # The usual exit reports these.
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    # Imported here because every decoder process imports this module again, and needs none of it.
    from service.cli.commands import run

    try:
        run()
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise
