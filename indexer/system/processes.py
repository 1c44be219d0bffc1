"""Child processes: always spawned, and never outliving their parent."""

import multiprocessing
import os
import signal
import threading

import pebble

# A forked child would inherit FAISS, the model's threads and open database connections.
SPAWN = multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_after_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()


def process_pool(workers: int) -> pebble.ProcessPool:
    """A pool that replaces a worker that crashes or runs past its task's time limit."""
    return pebble.ProcessPool(workers, initializer=follow_parent, context=SPAWN)


def close_pool(pool: pebble.ProcessPool) -> None:
    """End a pool's workers without waiting for their tasks."""
    pool.stop()
    pool.join()
