"""One run of `likeness index`: folders, a manifest or another encoder, and then analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.analysers.runner import analysers_for_indexing, pending_counts, run_analysers
from indexer.catalog.folders import all_folders
from indexer.catalog.photos import count_photos_and_files
from indexer.encoders.sources import Source
from indexer.errors import LikenessError
from indexer.ingest.items.manifest_sync import sync_manifest
from indexer.ingest.items.manifests import Manifest
from indexer.ingest.scan import scan
from indexer.ingest.scan_report import ScanReport
from indexer.ingest.watched_folders import add_folders, set_excludes
from indexer.jobs.handlers import ProgressDisplay, let_urgent_jobs_pass, retry_leftover_items
from indexer.jobs.leases import run_as_job
from indexer.library import Library
from indexer.maintenance.encoder_switch import switch_encoder


@dataclass(frozen=True)
class IndexRequest:
    folders: Sequence[Path] = ()
    manifest: Manifest | None = None
    encoder: Source | None = None
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()


def run_index(library: Library, request: IndexRequest, display: ProgressDisplay) -> ScanReport:
    roots = add_folders(library, request.folders, request.encoder)
    set_excludes(library, request.exclude, request.include)
    if not (roots or request.encoder or request.manifest or _has_anything(library)):
        raise LikenessError("The library has no folders yet. Name one: likeness index FOLDER")
    with display("Indexing") as shown, run_as_job(library.catalog, "scan", {}, shown) as progress:
        let_urgent_jobs_pass(library, "scan", progress)
        report = ScanReport(failed=progress.failed)
        if request.encoder:
            report = switch_encoder(library, request.encoder, roots, progress)
        elif roots:
            report = scan(library, roots, progress)
        elif not request.manifest:
            report = scan(library, [], progress)
            retry_leftover_items(library, progress)
        if request.manifest:
            report += sync_manifest(library, request.manifest, progress, bool(request.encoder))
        while report.embedded and library.compress_next_segment():
            progress.advance(0)
    return report + ScanReport(
        embedded=catch_up(library, analysers_for_indexing(), display), failed=report.failed
    )


def catch_up(library: Library, analysers: Sequence[str], display: ProgressDisplay) -> int:
    """Run these analysers in this process until they have nothing pending. Returns how many
    photos now look different, and were embedded again."""
    pending = pending_counts(library)
    if not any(pending[name] for name in analysers):
        return 0
    with display("Analysing") as shown, run_as_job(library.catalog, "analysis", {}, shown) as job:
        let_urgent_jobs_pass(library, "analysis", job)
        return run_analysers(library, job, analysers)


def _has_anything(library: Library) -> bool:
    with library.catalog.read() as db:
        indexed = all_folders(db) or count_photos_and_files(db)[0]
    return bool(indexed or any(library.store.uploads.glob("*/*")) or library.store.items.exists())
