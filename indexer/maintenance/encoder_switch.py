"""Switches a library to another encoder. The old one answers until the new vectors are complete."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from indexer.catalog.vectors import count_lacking
from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import Source
from indexer.errors import LikenessError
from indexer.ingest.scan import scan
from indexer.ingest.scan_report import ScanReport
from indexer.jobs.progress import JobProgress
from indexer.library import Library


def switch_encoder(
    library: Library, source: Source, roots: Sequence[str], progress: JobProgress
) -> ScanReport:
    """Scan the roots with this encoder, and all other folders too if they lack its vectors."""
    source = library.adopt(source)
    with closing(load_encoder(source, library.model_cache)) as encoder:
        space = encoder.space
    if library.use(source, space):
        return scan(library, roots, progress)
    report = latest = scan(library, [], progress, (source, space))
    # Items and uploads that arrive meanwhile are embedded by the old encoder, so go round again.
    idle_rounds = 0
    while not library.use(source, space):
        idle_rounds = 0 if latest.embedded else idle_rounds + 1
        if idle_rounds == 2:
            with library.catalog.read() as db:
                lacking = count_lacking(db, space)
            raise LikenessError(
                f"{lacking:,} photos are offline or unreadable, so {source.name} could not embed "
                "them, and the library keeps its old encoder. Connect their disks or remove their "
                "folders, and run this again: nothing is embedded twice."
            )
        progress.failed.clear()  # The next round lists them again.
        latest = scan(library, [], progress, (source, space))
        report = replace(report, embedded=report.embedded + latest.embedded)
    return report
