"""Kills a move before each of its calls to the file system in turn. Prints how often.

A program of its own, because a process with threads cannot fork safely.
"""

import errno
import itertools
import os
import signal
import sys
from pathlib import Path

from service.duplicates.safe_moves import Mover, content_of


def move_and_die(files, step):
    """Whether it was killed before it had finished."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    steps = itertools.count()

    def die(event, _):
        if event.startswith(("open", "os.", "shutil.")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die)
    Mover().move(files)
    return os._exit(0)


def link_within_a_directory(source, target, real=os.link, **options):
    if source.parent != target.parent:
        raise OSError(errno.EXDEV, "Invalid cross-device link")
    real(source, target, **options)


def main(root, file_systems):
    if file_systems == "two":
        os.link = link_within_a_directory
    for step in itertools.count():
        here, there = Path(root, f"{step}/here"), Path(root, f"{step}/there/deep")
        here.mkdir(parents=True)
        names = ["a.jpg", "a.xmp"]
        for name in names:
            (here / name).write_text(name)
        files = [(here / name, there / name, content_of(here / name)) for name in names]
        if not move_and_die(files, step):
            break
        for source, target, content in files:
            assert {content_of(path) for path in (source, target) if path.exists()} == {content}
        Mover().move([file for file in files if file[0].exists()])
        assert (os.listdir(here), sorted(os.listdir(there))) == ([], names)
    return step


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
