"""Whether another program is still writing a file."""

import signal
import sys

if sys.platform == "linux":
    import fcntl


def is_open_for_writing(path: str) -> bool:
    """Linux refuses a read lease on such a file. It says so only to the file's owner, or root."""
    if sys.platform != "linux":
        return False
    with open(path, "rb") as file:
        try:
            # Should a writer come meanwhile, the default signal would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
