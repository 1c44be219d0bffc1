from indexer.ingest.watched_folders import add_folders
from indexer.jobs.job_queue import add_job
from service.monitoring.failures import list_failures
from service.monitoring.library_status import status_of
from service.schemas import Page


def test_what_a_stopped_scan_left_is_reported_until_its_folder_is_scanned(library, folder):
    (root,) = add_folders(library, [folder])

    def left_after(state, roots, **progress):
        with library.catalog.write() as db:
            add_job(db, "scan", {"roots": roots}, state=state, **progress)
        return status_of(library).unindexed_files

    assert left_after("cancelled", [], done=13, total=30) == 17
    assert left_after("done", [f"{root}/one album"]) == 17
    assert left_after("cancelled", []) == 17
    assert left_after("done", [root]) == 0
    assert left_after("failed", [root], done=1, total=3) == 2
    assert left_after("done", []) == 0


def test_an_unreadable_file_is_a_failure_until_it_is_scanned_again_or_deleted(library, folder):
    (root,) = add_folders(library, [folder])
    files = [folder / "a/secret.jpg", folder / "b/secret.jpg"]
    for file in files:
        file.parent.mkdir()
        file.touch()

    def failures_after(roots, *failed):
        reasons = [{"path": str(file), "reason": "cannot be read: denied"} for file in failed]
        with library.catalog.write() as db:
            add_job(db, "scan", {"roots": roots}, state="done", failed=reasons)
        listed = [failure.path for failure in list_failures(library, Page()).failed]
        assert status_of(library).failed_files == len(listed)
        return listed

    assert failures_after([], *files) == list(map(str, files))
    assert failures_after([f"{root}/a"]) == [str(files[1])]
    files[1].unlink()
    assert failures_after([f"{root}/a"]) == []
