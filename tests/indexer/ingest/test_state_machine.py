"""Writes, scans, kills and restarts in any order, against a plain model of the library."""

import hashlib
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image
from sqlalchemy import select

from indexer.catalog.items import get_item
from indexer.catalog.schema import items
from indexer.catalog.vectors import live_photo_ids
from indexer.errors import NotFoundError
from indexer.ingest.items import writes
from indexer.ingest.items.batches import BatchItem, accept_batch
from indexer.ingest.uploads import accept_uploads
from indexer.ingest.watched_folders import add_folders
from indexer.jobs.handlers import run_background_jobs
from indexer.jobs.leases import request_job
from indexer.library import Library
from indexer.maintenance.photo_deletion import delete_photo
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import ROOT, use_encoder

PICTURES = [jpeg(Image.new("RGB", (40, 30), colour)) for colour in ("red", "blue", "tan", "teal")]
NO_PICTURE = b"no picture"

keys = st.sampled_from("abc")
pictures = st.sampled_from(PICTURES)
files = st.sampled_from([*PICTURES, NO_PICTURE])
names = st.sampled_from(["1.jpg", "2.jpg", "inner/3.jpg"])


def id_of(content):
    return hashlib.sha256(content).hexdigest()


class LibraryMachine(RuleBasedStateMachine):
    """In the model, every write takes effect at the moment that it is acknowledged."""

    def __init__(self, home, encoder, database_url):
        super().__init__()
        self.folder = home / "photos"
        (self.folder / "inner").mkdir(parents=True)
        self.library = Library(home / "library", Settings().cache, 1, database_url)
        use_encoder(self.library, encoder)
        add_folders(self.library, [self.folder])
        self.items, self.uploads, self.files = {}, set(), {}
        self.numbers = itertools.count()

    @rule(key=keys, picture=pictures, keep_original=st.booleans())
    def put(self, key, picture, keep_original):
        metadata = {"put": next(self.numbers)}
        writes.put_item(self.library, key, ("x.jpg", io.BytesIO(picture)), metadata, keep_original)
        self.items[key] = (picture, metadata, keep_original)

    @rule(batch=st.dictionaries(keys, files, min_size=1), keep_original=st.booleans())
    def put_batch(self, batch, keep_original):
        metadata = {"batch": next(self.numbers)}
        sent = [BatchItem(key, metadata, "x.jpg", io.BytesIO(batch[key])) for key in batch]
        accept_batch(self.library, sent, keep_original)
        good = {key: content for key, content in batch.items() if content != NO_PICTURE}
        self.items |= {key: (content, metadata, keep_original) for key, content in good.items()}

    @rule(key=keys)
    def patch(self, key):
        change = {"patched": next(self.numbers)}
        # A key that only a doomed write has may be accepted, since nobody knows that yet.
        with nullcontext() if key in self.items else suppress(NotFoundError):
            writes.patch_item(self.library, key, change)
        if key in self.items:
            picture, metadata, keep_original = self.items[key]
            self.items[key] = (picture, metadata | change, keep_original)

    @rule(key=keys)
    def delete(self, key):
        with nullcontext() if self.items.pop(key, None) else suppress(NotFoundError):
            writes.delete_item(self.library, key)

    @rule(contents=st.lists(files, min_size=1, max_size=3))
    def upload(self, contents):
        accept_uploads(self.library, [("x.jpg", io.BytesIO(content)) for content in contents])
        self.uploads.update(contents)

    @precondition(lambda self: self.uploads)
    @rule(data=st.data())
    def delete_upload(self, data):
        content = data.draw(st.sampled_from(sorted(self.uploads)))
        delete_photo(self.library, id_of(content))
        self.uploads.remove(content)

    @rule(name=names, content=st.none() | files)
    def change_the_folder_and_ask_for_a_scan(self, name, content):
        (self.folder / name).unlink(missing_ok=True)
        self.files.pop(name, None)
        if content:
            (self.folder / name).write_bytes(content)
            os.utime(self.folder / name, (0, 0))  # So that no scan waits for it to settle.
            self.files[name] = content
        request_job(self.library.catalog, "scan", {"roots": [str(self.folder)]})

    @rule(moment=st.integers(1, 10))
    def kill_the_worker(self, moment):
        program = [sys.executable, "-m", "tests.support.crashing_worker"]
        done = subprocess.run(
            [*program, self.library.directory, str(moment)], cwd=ROOT, capture_output=True
        )
        assert done.returncode in (0, -signal.SIGKILL), done.stderr

    @rule()
    def kill_a_decoder(self):
        os.kill(self.library.decoders.run(os.getpid), signal.SIGKILL)

    @rule()
    def restart(self):
        self.library.__exit__()
        self.library = Library(self.library.directory, Settings().cache, 1)
        request_job(self.library.catalog, "scan", {"roots": []})

    @invariant()
    def every_upload_is_on_disk(self):
        kept = {file.read_bytes() for file in self.library.store.uploads.glob("*/*/*")}
        assert kept == self.uploads

    def teardown(self):
        with self.library as library:
            request_job(library.catalog, "scan", {"roots": []})
            run_background_jobs(library)
            with library.catalog.read() as db:
                stored = {key: get_item(db, key) for key in db.scalars(select(items.c.key)).all()}
                shown = set(live_photo_ids(db, library.encoder().space))
            assert {key: (photo, item.metadata) for key, (item, photo) in stored.items()} == {
                key: (id_of(picture), metadata)
                for key, (picture, metadata, _) in self.items.items()
            }
            for key, (picture, _, keep_original) in self.items.items():
                assert (Path(stored[key][0].path).read_bytes() == picture) == keep_original
            of_items = {picture for picture, _, _ in self.items.values()}
            contents = {*of_items, *self.uploads, *self.files.values()} - {NO_PICTURE}
            assert shown == set(map(id_of, contents))
            assert all(library.thumbnail(photo_id) for photo_id in shown)
        shutil.rmtree(self.folder.parent)


@pytest.mark.parametrize("runs", [2, pytest.param(14, marks=pytest.mark.system)])
def test_the_library_agrees_with_a_plain_model_after_any_history(runs, tmp_path, tiny, database):
    homes = (tmp_path / str(number) for number in itertools.count())
    run_state_machine_as_test(
        lambda: LibraryMachine(next(homes), tiny / "clip", database()),
        settings=settings(
            max_examples=runs,
            stateful_step_count=22,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
