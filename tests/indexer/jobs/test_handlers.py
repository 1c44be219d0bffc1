"""Acknowledged writes are kept, and a person who is waiting goes first."""

import hashlib
import io
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext

import pytest

from indexer.compute.backend import LocalBackend
from indexer.errors import DecoderFailedError
from indexer.ingest.items import writes
from indexer.ingest.items.batches import BatchItem, accept_batch
from indexer.ingest.uploads import accept_uploads
from indexer.ingest.watched_folders import add_folders
from indexer.jobs import handlers
from indexer.jobs.cancellation import cancel_job
from indexer.jobs.handlers import run_background_jobs
from indexer.jobs.index_run import IndexRequest, run_index
from indexer.jobs.job_queue import job_by_id
from indexer.jobs.leases import MOST_CRASHES, request_job
from indexer.library import Library
from indexer.maintenance.photo_deletion import delete_photo
from service.cli.options import job_with_progress
from service.monitoring.library_status import status_of
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import ROOT, index
from tests.support.samples import photo, save

CAT, CUP = (jpeg(photo(name).resize((60, 40))) for name in ("chelsea", "coffee"))


def upload(library, *contents):
    return accept_uploads(library, [("a.jpg", io.BytesIO(content)) for content in contents])


def batch(library, **contents):
    sent = [BatchItem(key, {"by": "batch"}, "a.jpg", io.BytesIO(contents[key])) for key in contents]
    return accept_batch(library, sent, keep_original=True)


def job(library, job_id):
    with library.catalog.read() as db:
        return job_by_id(db, job_id)


def metadata_by_key(library):
    with library.catalog.read() as db:
        found = writes.items_by_key(db, list("abcd"))
    return {key: item.metadata for key, item in found.items()}


def test_bad_luck_costs_no_file_and_the_next_scan_tries_again(quick, folder, monkeypatch):
    def killed(*_):
        raise DecoderFailedError("the decoder crashed or was killed")

    save("rocket", folder / "rocket.jpg")
    jobs = [upload(quick, CAT), batch(quick, a=CUP)]
    with monkeypatch.context() as patch:
        patch.setattr(LocalBackend, "prepare", killed)
        run_background_jobs(quick)
        assert len(index(quick, folder).failed) == 1
    assert (status_of(quick).photos, status_of(quick).failed_files) == (0, 3)
    assert all("killed" in reason for each in jobs for reason in job(quick, each).outcomes.values())
    run_index(quick, IndexRequest(), lambda _: nullcontext())
    assert (status_of(quick).photos, status_of(quick).failed_files) == (3, 0)
    assert job(quick, jobs[1]).outcomes == {"a": None}


def test_later_writes_overrule_a_batch_that_has_not_run(quick):
    job_id = batch(quick, a=CAT, b=CAT, c=CAT, d=CAT)
    writes.put_item(quick, "a", ("a.jpg", io.BytesIO(CUP)), {"by": "put"})
    writes.patch_item(quick, "b", {"price": 2})
    writes.delete_item(quick, "c")
    run_background_jobs(quick)
    assert metadata_by_key(quick) == {
        "a": {"by": "put"},
        "b": {"by": "batch", "price": 2},
        "d": {"by": "batch"},
    }
    assert job(quick, job_id).outcomes == dict.fromkeys("abcd")
    assert not any(quick.store.incoming.iterdir())


def test_cancelling_drops_only_what_that_job_alone_brought(quick):
    upload(quick, b"no picture")
    run_background_jobs(quick)
    first, _ = upload(quick, b"no picture", CAT, CUP), upload(quick, CUP)
    cancel_job(quick, first)
    cancel_job(quick, batch(quick, a=CAT))
    run_background_jobs(quick)
    kept = {file.read_bytes() for file in quick.store.uploads.glob("*/*/*")}
    assert (kept, metadata_by_key(quick)) == ({b"no picture", CUP}, {})
    assert not any(quick.store.incoming.iterdir())


def test_deleting_an_upload_leaves_the_same_photo_in_a_folder_in_view(quick, folder):
    (folder / "cat.jpg").write_bytes(CAT)
    index(quick, folder)
    upload(quick, CAT)
    run_background_jobs(quick)
    delete_photo(quick, photo_id := hashlib.sha256(CAT).hexdigest())
    assert quick.photo(photo_id).paths == [str(folder / "cat.jpg")]


@pytest.mark.parametrize("scanner", ["server", "command"])
def test_an_upload_passes_a_running_scan(quick, folder, scanner, monkeypatch):
    monkeypatch.setattr(handlers, "_LOOK_FOR_URGENT_JOBS", 0)
    for number in range(40):
        save(photo("rocket").resize((40 + number, 30)), folder / f"{number}.jpg")
    uploads, states = [], {}

    def on_progress(done, total):
        if total == 40 and done:
            uploads[:] = uploads or [upload(quick, CAT)]
            states[done] = job(quick, uploads[0]).state

    if scanner == "server":
        request_job(quick.catalog, "scan", {"roots": add_folders(quick, [folder])})
        run_background_jobs(quick, lambda _: nullcontext(on_progress))
    else:
        run_index(quick, IndexRequest([folder]), lambda _: nullcontext(on_progress))
    assert "done" in [state for done, state in states.items() if done < 40]
    assert status_of(quick).photos == 41


def test_an_upload_passes_any_other_command(quick, monkeypatch):
    monkeypatch.setattr(handlers, "_LOOK_FOR_URGENT_JOBS", 0)
    with job_with_progress(quick, "check", "Checking") as progress:
        job_id = upload(quick, CAT)
        progress.advance()
        assert job(quick, job_id).state == "done"


def test_a_scan_drops_no_upload_whose_file_is_there(quick):
    accept_uploads(quick, [("Recycler", io.BytesIO(CAT))])
    run_background_jobs(quick)
    assert (index(quick).missing, status_of(quick).photos) == (0, 1)


def test_an_upload_is_told_from_the_clutter_beside_it(quick):
    directory = quick.store.upload_path(hashlib.sha256(CAT).hexdigest(), "a.jpg").parent
    (directory / "@eaDir").mkdir(parents=True)
    (directory / "Thumbs.db").touch()
    upload(quick, CAT)
    assert ((directory / "a.jpg").read_bytes(), (directory / "Thumbs.db").read_bytes()) == (
        CAT,
        b"",
    )


def test_a_batch_that_ends_every_job_holds_up_no_folder(quick, folder, monkeypatch):
    def fail(library, pending, progress):
        raise OSError("it always fails")

    monkeypatch.setattr(handlers, "store_pending_items", fail)
    add_folders(quick, [save("rocket", folder / "rocket.jpg").parent])
    batch(quick, a=CUP)
    request_job(quick.catalog, "scan", {"roots": []})
    run_background_jobs(quick)
    assert status_of(quick).photos == 1


def test_a_job_that_keeps_killing_its_worker_fails_and_blocks_nothing(quick):
    deadly, later = upload(quick, CAT), batch(quick, a=CUP)
    dying = [sys.executable, "-m", "tests.support.crashing_worker", quick.directory]
    for _ in range(MOST_CRASHES):
        assert job(quick, deadly).state != "failed"
        subprocess.run([*dying, "2"], cwd=ROOT)  # Just after it has taken the job.
        status_of(quick)
    assert job(quick, deadly).state == "failed"
    assert "died 4 times" in job(quick, deadly).error
    run_background_jobs(quick)
    assert job(quick, later).state == "done"
    assert index(quick).added == 1


def test_a_batch_that_the_last_release_left_half_done_goes_on_from_there(tmp_path):
    directory = shutil.copytree(ROOT / "tests/fixtures/format-0002", tmp_path / "library")
    (incoming := directory / "items/incoming/b").mkdir(parents=True)
    (incoming / "metadata.json").write_text(json.dumps([{"n": 0}, {"n": 1}]))
    listed = []
    for number, key in enumerate("ab"):
        (incoming / f"{number}.jpg").write_bytes(CAT)
        listed.append({"key": key, "id": hashlib.sha256(CAT).hexdigest(), "file": f"{number}.jpg"})
    request = json.dumps({"batch": "b", "items": listed, "keep_original": True})
    with closing(sqlite3.connect(directory / "catalog.sqlite")) as db, db:
        db.execute(
            "INSERT INTO jobs (id, kind, request, state, background, done, total, failed) "
            "VALUES (99, 'items', ?, 'queued', 1, 1, 2, '[]')",
            [request],
        )
    with Library(directory, Settings().cache) as library:
        run_background_jobs(library)
        # The first had been stored, and its owner has deleted it since.
        assert metadata_by_key(library) == {"b": {"n": 1}}
        assert job(library, 99).outcomes == {"a": None, "b": None}
