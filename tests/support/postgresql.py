"""A real PostgreSQL of the tests' own, on a socket in a temporary directory."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import psycopg


def _program(name):
    return shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


@contextmanager
def running_postgresql(kept_in=None):
    """Gives a function that makes an empty database and returns its URL. A server that is
    `kept_in` a directory has its databases again the next time."""
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    place = nullcontext(kept_in) if kept_in else tempfile.TemporaryDirectory(prefix="postgresql-")
    with place as home:
        if user:
            shutil.chown(home, user)

        def run(name, *words):
            line = [_program(name), "--pgdata", f"{home}/data", *words]
            subprocess.run(line, check=True, user=user, cwd=home, stdout=subprocess.DEVNULL)

        if not Path(home, "data").exists():
            run("initdb", "--auth=trust", "--username=likeness", "--encoding=UTF8", "--no-sync")
        options = f"-k {home} -c listen_addresses= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--options", options, "--log", f"{home}/log")
        numbers = itertools.count()

        def new_database():
            name = f"library{next(numbers)}"
            with psycopg.connect(host=str(home), user="likeness", dbname="postgres") as db:
                db.autocommit = True
                db.execute(f"CREATE DATABASE {name}")
            return f"postgresql://likeness@/{name}?host={home}"

        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")
