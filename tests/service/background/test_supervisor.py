import os

import psutil

from service.background import supervisor
from service.settings import Settings
from tests.support.running import eventually


def test_idle_decoders_end_with_no_request_arriving(library, monkeypatch):
    monkeypatch.setattr(supervisor, "IDLE_SECONDS", 0)
    monkeypatch.setattr(supervisor, "_RELEASE_EVERY", 0)
    decoder = library.decoders.run(os.getpid)
    running = supervisor.Supervisor(library, Settings(watch=False))
    running.start()
    try:
        eventually(lambda: not psutil.pid_exists(decoder))
    finally:
        running.stop()
