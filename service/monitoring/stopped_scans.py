"""What a scan that was stopped, or that failed, has left undone."""

from pathlib import PurePath

from sqlalchemy import Connection

from indexer.catalog.folders import all_folders
from indexer.jobs.job_queue import ended_scans


def unindexed_files(db: Connection) -> int:
    """Of the files that the last such scan had found, those that it did not reach.

    0 once later scans have been through all of its directories.
    """
    scanned: set[str] = set()
    for scan in ended_scans(db):
        roots = scan.request.get("roots")
        if scan.state == "done":
            if not roots:
                return 0
            scanned.update(roots)
        elif scan.total > scan.done:
            roots = roots or [folder.path for folder in all_folders(db)]
            if not all(any(map(PurePath(root).is_relative_to, scanned)) for root in roots):
                return int(scan.total - scan.done)
    return 0
