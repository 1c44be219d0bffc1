"""Syncs a manifest's rows whose file is an address. Only the vector and thumbnail are kept.

A row that cannot be fetched fails alone, and its item stays as it was.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from indexer.catalog.database import chunks
from indexer.catalog.files import files_at
from indexer.catalog.items import items_by_key
from indexer.catalog.photos import Item
from indexer.catalog.remote_files import (
    Download,
    downloads_of,
    forget_other_downloads,
    store_downloads,
)
from indexer.ingest.items.manifests import Manifest, RemoteRow
from indexer.ingest.items.writes import ItemWriter, staged_file
from indexer.ingest.pipeline import IncomingFile, Outcome, ingest
from indexer.ingest.scan_report import ScanReport
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.media.formats import extension_of, is_photo_name
from indexer.storage.object_stores import (
    CONCURRENT_REQUESTS,
    FetchError,
    ObjectStores,
    without_secrets,
)
from indexer.system.fingerprints import photo_id_of

_DOWNLOADED_AHEAD = 2 * CONCURRENT_REQUESTS


@dataclass(frozen=True)
class _Fetched:
    address: str
    version: str


def sync_remote_rows(library: Library, manifest: Manifest, progress: JobProgress) -> ScanReport:
    """The report counts items."""
    report = ScanReport(failed=progress.failed)
    if manifest.remote_rows:
        with closing(_RemoteSync(library, manifest, progress)) as sync:
            report = sync.run()
    with library.catalog.write(bookkeeping=True) as db:
        forget_other_downloads(db, manifest.path, {row.address for row in manifest.remote_rows})
    return report


class _RemoteSync:
    def __init__(self, library: Library, manifest: Manifest, progress: JobProgress) -> None:
        self._library, self._manifest, self._progress = library, manifest, progress
        self._rows: dict[str, list[RemoteRow]] = defaultdict(list)
        for row in manifest.remote_rows:
            self._rows[row.address].append(row)
        self._stores = ObjectStores(self._rows)
        self._threads = ThreadPoolExecutor(CONCURRENT_REQUESTS)
        self._writer = ItemWriter(library)
        # Here, so that `prune` clears up after a kill.
        library.store.incoming.mkdir(parents=True, exist_ok=True)
        self._scratch = tempfile.TemporaryDirectory(dir=library.store.incoming)
        self._added = self._unchanged = 0

    def run(self) -> ScanReport:
        self._progress.expect(len(self._rows))
        files = self._downloaded(self._settle_unchanged())
        embedded = ingest(
            self._library, files, self._store, self._progress, on_outcome=self._finish, local=True
        )
        return ScanReport(
            self._added, self._unchanged, embedded=embedded, failed=self._progress.failed
        )

    def close(self) -> None:
        self._stores.stop()
        self._threads.shutdown(cancel_futures=True)
        self._scratch.cleanup()

    def _settle_unchanged(self) -> list[str]:
        """Store the rows whose file is as it was. Returns the addresses to download."""
        with self._library.catalog.read() as db:
            known = downloads_of(db, self._manifest.path, self._rows)
        same, failed = {}, set()
        for batch in chunks([address for address in known if known[address].version]):
            asked = {address: self._threads.submit(self._stores.info, address) for address in batch}
            for address, answer in asked.items():
                try:
                    if answer.result().version == known[address].version:
                        same[address] = self._thumbnail(known[address].photo_id)
                except FetchError as error:
                    self._fail(address, str(error))
                    failed.add(address)
                self._progress.advance(address in same or address in failed)
        # All at once: a picture that one item leaves may be another's next.
        with self._library.catalog.write() as db:
            kept = {
                path
                for batch in chunks(list(same.values()))
                for path, file in files_at(db, batch).items()
                if file.embedded and Path(path).exists()
            }
            settled = {address: path for address, path in same.items() if path in kept}
            self._write_items(db, settled)
        self._writer.clean_up()
        self._progress.expect(len(same) - len(settled))
        return [each for each in self._rows if each not in settled and each not in failed]

    def _downloaded(self, addresses: Sequence[str]) -> Iterator[IncomingFile]:
        """As they arrive, and only a few ahead of the pipeline."""
        waiting = enumerate(addresses)
        running: dict[Future[IncomingFile], str] = {}
        while True:
            for number, address in islice(waiting, _DOWNLOADED_AHEAD - len(running)):
                running[self._threads.submit(self._download, number, address)] = address
            if not running:
                return
            finished, _ = wait(running, 1, FIRST_COMPLETED)
            for task in islice(finished, 1):
                address = running.pop(task)
                try:
                    yield task.result()
                except FetchError as error:
                    self._fail(address, str(error))
                    self._progress.advance()
            if not finished:
                self._progress.advance(0)  # Notices if the job has been cancelled.

    def _download(self, number: int, address: str) -> IncomingFile:
        """The version is asked for first, so a file that changes meanwhile is fetched next time."""
        name = address.partition("?")[0]  # A RAW file is told from a TIFF by its extension.
        target = Path(self._scratch.name, f"{number}{extension_of(name) * is_photo_name(name)}")
        info = self._stores.info(address)
        try:
            self._stores.download(address, info, target)
        except FetchError:
            target.unlink(missing_ok=True)
            raise
        context = _Fetched(address, info.version)
        return staged_file(target, photo_id_of(str(target)), keep_original=False, context=context)

    def _store(self, db: Connection, batch: Sequence[Outcome]) -> None:
        paths, downloads = {}, {}
        for outcome in batch:
            if photo_id := outcome.photo_id:
                fetched: _Fetched = outcome.file.context
                paths[fetched.address] = self._writer.store_picture(
                    db, outcome, keep_original=False, unhide=False
                )
                downloads[fetched.address] = Download(fetched.version, photo_id)
        store_downloads(db, self._manifest.path, downloads)
        self._write_items(db, paths)

    def _finish(self, outcome: Outcome) -> None:
        Path(outcome.file.path).unlink()
        self._writer.clean_up()
        if outcome.failure:
            self._fail(outcome.file.context.address, outcome.failure)

    def _write_items(self, db: Connection, thumbnails: dict[str, str]) -> None:
        """`thumbnails` are by address."""
        items = [
            Item(row.key, path, row.metadata, self._manifest.path)
            for address, path in thumbnails.items()
            for row in self._rows[address]
        ]
        before = items_by_key(db, [item.key for item in items])
        changed = [item for item in items if item != before.get(item.key)]
        self._writer.write(db, changed)
        self._added += len(changed)
        self._unchanged += len(items) - len(changed)

    def _thumbnail(self, photo_id: str) -> str:
        return str(self._library.store.thumbnail_path(photo_id))

    def _fail(self, address: str, reason: str) -> None:
        self._progress.failed.append(Failure(without_secrets(address), reason))
