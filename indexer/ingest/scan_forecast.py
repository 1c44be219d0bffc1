"""Tells the user, in the first seconds of a long scan, how long it will take."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from indexer.analysers.text.text_analyser import TextAnalyser
from indexer.encoders.sources import BEST, DEFAULT, Source
from indexer.ingest.pipeline import IncomingFile
from indexer.jobs.pace import in_words
from indexer.jobs.progress import JobProgress
from indexer.library import Library

log = logging.getLogger(__name__)

_MEASURED_SECONDS = 5
_LONG_SECONDS = 30
_VERY_LONG_SECONDS = 3600
# By benchmarks/videos.py, so much of a phone's video takes as long as one photo.
_VIDEO_BYTES_A_PHOTO = 2_500_000
_PHOTOS_A_VIDEO = 3  # The frames of even the shortest.


def expect_videos(progress: JobProgress, sizes: Sequence[int]) -> None:
    """The last steps that the job expects so far are videos, of so many bytes."""
    if sizes:
        steps = range(progress.total - len(sizes), progress.total)
        progress.pace.expect_slow(steps, _PHOTOS_A_VIDEO + fmean(sizes) / _VIDEO_BYTES_A_PHOTO)


def with_forecast(
    files: Iterable[IncomingFile], library: Library, source: Source, progress: JobProgress
) -> Iterator[IncomingFile]:
    """The same files. Once their pace is known, and is such that it matters, it is logged."""
    files, pace = iter(files), progress.pace
    for file in files:
        yield file
        seconds = pace.seconds_left() or 0
        if pace.seconds_measured() >= _MEASURED_SECONDS and seconds >= _LONG_SECONDS:
            reads_text = TextAnalyser().enabled(library)
            left, switching = progress.total - progress.done, source != library.source()
            log.info(_forecast(left, seconds, source, reads_text, switching))
            break
    yield from files


def _forecast(files: int, seconds: int, source: Source, reads_text: bool, switching: bool) -> str:
    sentences = [
        f"Indexing the remaining {files:,} files will take about {in_words(seconds)}.",
        "Searches use the old encoder until then."
        if switching
        else "The newest photos come first, and can be searched at once.",
    ]
    if reads_text:
        sentences.append(
            "Reading the text in pictures is not included: it comes afterwards, and may take "
            "longer (--no-text leaves it out)."
        )
    if seconds >= _VERY_LONG_SECONDS and source.name in (DEFAULT.name, BEST.name):
        sentences.append(
            "`likeness index --encoder fast` switches to a quicker model. It ranks photos less "
            "well, and does not say where the matches end."
        )
    return " ".join(sentences)
