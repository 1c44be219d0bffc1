"""What scans have left undone. The catalog has no row for such a file, so their jobs are asked."""

import os
from collections.abc import Iterator

from sqlalchemy import Connection

from indexer.catalog.folders import all_folders
from indexer.jobs.job_queue import Job, recent_jobs
from indexer.system.paths import is_inside

_UNREADABLE = "cannot be read"
_MOST_SCANS = 100
_SCANS_AT_ONCE = 5


class ScanLeftovers:
    def __init__(self, db: Connection) -> None:
        self._folders = [folder.path for folder in all_folders(db)]
        # Each scan, the latest first, with the directories that later ones have been through.
        self._scans: list[tuple[Job, list[str]]] = []
        rescanned: list[str] = []
        for scan in _scans_since_a_whole_one(db):
            self._scans.append((scan, rescanned))
            if scan.state == "done":
                rescanned = [*rescanned, *self._roots_of(scan)]

    def unindexed_files(self) -> int:
        """Of the files that the last stopped or failed scan had found, those it did not reach."""
        for scan, rescanned in self._scans:
            if scan.state != "done" and scan.total > scan.done:
                roots = [root for root in self._roots_of(scan) if is_inside(root, self._folders)]
                if not all(is_inside(root, rescanned) for root in roots):
                    return scan.total - scan.done
        return 0

    def unreadable(self) -> list[tuple[str, str]]:
        """The files and directories that could not be opened, with the reasons."""
        reasons = {
            failure["path"]: failure["reason"]
            for scan, rescanned in self._scans
            for failure in scan.failed
            if failure["reason"].startswith(_UNREADABLE)
            and is_inside(failure["path"], self._folders)
            and not is_inside(failure["path"], rescanned)
        }
        return sorted((path, reason) for path, reason in reasons.items() if not _is_gone(path))

    def _roots_of(self, scan: Job) -> list[str]:
        return scan.request.get("roots") or self._folders


def _scans_since_a_whole_one(db: Connection) -> Iterator[Job]:
    """Ended scans, the latest first, back to the last that went through all folders."""
    for offset in range(0, _MOST_SCANS, _SCANS_AT_ONCE):
        for scan in (scans := recent_jobs(db, _SCANS_AT_ONCE, offset, kind="scan")):
            if scan.state not in ("queued", "running"):
                yield scan
            if scan.state == "done" and not scan.request.get("roots"):
                return
        if len(scans) < _SCANS_AT_ONCE:
            return


def _is_gone(path: str) -> bool:
    """Deleting a file that was never indexed starts no scan."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
