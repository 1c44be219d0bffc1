"""The `likeness` command."""

import atexit
import gc


def main() -> None:
    # Looking for cycles among modules, as they load and at exit, is a fifth of a quick command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Imported here because every decoder process imports this module again, and needs none of it.
    from service.cli.commands import run

    run()
