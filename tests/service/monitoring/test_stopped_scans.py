from indexer.ingest.watched_folders import add_folders
from indexer.jobs.job_queue import add_job
from service.monitoring.library_status import status_of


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
