"""The order of a scan: the newest photos first, across all its directories.

A photo's date is known for sure only once it is decoded, so here it is guessed: from its name, from
the EXIF dates near the start of its file, from its directories' names, or else from its
modification time. Large scans look at samples, so that guessing never holds up the first photo.
"""

import heapq
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from indexer.ingest.pipeline import IncomingFile
from indexer.media.dates import Dated, parse_date
from indexer.media.folder_dates import date_in_directories
from indexer.media.name_dates import date_in_name
from indexer.system.fingerprints import modified_in

Lister = Callable[[str], Sequence[tuple[IncomingFile, str]]]
"""Gives a directory's files to take in, with their stamps, in the order of their names."""

_DAY = 86_400
_PERIODS = {"year": 366 * _DAY, "month": 31 * _DAY, "day": _DAY, "second": 0}
_EXIF_DATE = re.compile(rb":[01]\d:[0-3]\d [0-2]\d:[0-5]\d:[0-5]\d")  # After a year.
_HEAD_BYTES = 2**16
_FEW_FILES = 2000  # A scan of no more than these lists them all before it starts.
_DATED_IN_A_DIRECTORY = 250
_MOST_HELD = 50_000  # Files that are listed and wait their turn, at about 600 bytes each.
# Reading the starts of files may take this long, and then this share of the scan's time.
_READING_SECONDS, _READING_SHARE = 1.5, 0.03


class _Age(NamedTuple):
    """The lowest is the newest."""

    unknown: bool
    taken: float
    """Its time, negated."""
    modified: float


class _Guess(NamedTuple):
    taken: float | None
    modified: float


class ScanOrder:
    def __init__(self) -> None:
        self._samples: dict[str, list[tuple[str, float]]] = {}
        self._files = 0
        self._copy_days: set[float] = set()
        self._started = time.monotonic()
        self._reading_seconds = 0.0

    def __bool__(self) -> bool:
        return bool(self._files)

    def add(self, directory: str, stamps: Mapping[str, str]) -> None:
        """Note a directory's files to take in. Only those that may be its newest are kept."""
        if stamps:
            modified = {path: modified_in(stamp) for path, stamp in stamps.items()}
            likeliest = {min(modified), max(modified), max(modified, key=modified.__getitem__)}
            self._samples[directory] = [(path, modified[path]) for path in likeliest]
            self._files += len(stamps)

    def newest_first(self, files_in: Lister) -> Iterator[IncomingFile]:
        """A directory is listed when its turn comes, and its files then merge with the others'."""
        self._started, self._reading_seconds = time.monotonic(), 0.0
        waiting = self._directories_by_age()
        listed: list[tuple[_Age, int, IncomingFile]] = []
        count = 0
        while waiting or listed:
            if waiting and (
                not listed or (waiting[-1][0] < listed[0][0] and len(listed) < _MOST_HELD)
            ):
                files = files_in(waiting.pop()[1])
                for age, (file, _) in zip(self._ages_of(files), files, strict=True):
                    heapq.heappush(listed, (age, count := count - 1, file))
            else:
                yield heapq.heappop(listed)[2]

    def _directories_by_age(self) -> list[tuple[_Age, str]]:
        """By their newest files, the oldest first."""
        guesses = {
            directory: [
                self._guess(*sample, read=not date_in_directories(directory)) for sample in samples
            ]
            for directory, samples in self._samples.items()
        }
        if self._files <= _FEW_FILES:
            return [(_Age(False, -float("inf"), 0), directory) for directory in guesses]
        ages = [(min(map(self._age, guesses[each])), each) for each in guesses]
        return sorted(ages, key=lambda pair: pair[0], reverse=True)

    def _ages_of(self, files: Sequence[tuple[IncomingFile, str]]) -> list[_Age]:
        """In a large directory, a file goes by the dated one that follows it by name."""
        step = 1 if self._files <= _FEW_FILES else 1 + len(files) // _DATED_IN_A_DIRECTORY
        guesses = []
        for number, (file, stamp) in enumerate(reversed(files)):
            modified = modified_in(stamp)
            if number % step == 0:
                guesses.append(dated := self._guess(file.path, modified))
            else:
                guesses.append(_Guess(dated.taken if _was_copied(dated) else None, modified))
        return [self._age(guess) for guess in reversed(guesses)]

    def _age(self, guess: _Guess) -> _Age:
        """A day on which old photos were written was one of copying, and dates no photo."""
        if guess.taken is not None:
            return _Age(False, -guess.taken, -guess.modified)
        return _Age(guess.modified // _DAY in self._copy_days, -guess.modified, 0)

    def _guess(self, path: str, modified: float, read: bool = True) -> _Guess:
        directory, name = os.path.split(path)
        local, in_utc = date_in_name(name)
        date = (
            local
            or (read and not in_utc and self._exif_date(path))
            or date_in_directories(directory)
        )
        taken = _seconds(in_utc) if in_utc else None
        if date and not in_utc:  # The modification time may tell when in that year, month or day.
            start = _seconds(date.start)
            taken = min(max(modified, start), start + _PERIODS[date.precision])
        if _was_copied(guess := _Guess(taken, modified)):
            self._copy_days.add(modified // _DAY)
        return guess

    def _exif_date(self, path: str) -> Dated | None:
        """The earliest, since an edit writes a later one. No decoder runs in this process."""
        start, head = time.monotonic(), b""
        if self._reading_seconds > _READING_SECONDS + _READING_SHARE * (start - self._started):
            return None
        with suppress(OSError), open(path, "rb", buffering=0, opener=_without_waiting) as file:
            head = file.read(_HEAD_BYTES) or b""
        found = (head[match.start() - 4 : match.end()] for match in _EXIF_DATE.finditer(head))
        date = min(
            filter(None, (parse_date(each.decode("latin-1")) for each in found)), default=None
        )
        self._reading_seconds += time.monotonic() - start
        return date


def _was_copied(guess: _Guess) -> bool:
    return guess.taken is not None and guess.modified - guess.taken > 7 * _DAY


def _seconds(moment: datetime) -> float:
    """As if in UTC. A few hours do not matter here."""
    return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds()


def _without_waiting(path: str, flags: int) -> int:
    """A file may have been replaced by a pipe since it was listed."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
