"""The small and the large input of the table of features, and the form of its rows."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.generating import generated_export
from benchmarks.items import shop_library
from benchmarks.places import DATA, WORK
from benchmarks.sets import captions
from benchmarks.timing import median_ms
from tests.support.running import answer

SCENES, OTHERS = DATA / "scenes", DATA / "everyday"
CAMERA, VIDEOS = DATA / "camera", DATA / "videos/sample-videos"
CODE = "TD01167104"
"""Printed on the first receipt."""


class Row(NamedTuple):
    feature: str
    through: str
    ms: float
    limit: float


class Case(NamedTuple):
    feature: str
    call: Callable[[], object]
    limit: float
    """In milliseconds."""
    times: int = 5

    def timed(self, through: str) -> Row:
        took = median_ms(lambda _: self.call(), range(self.times), pause=0.05)
        return Row(self.feature, through, took, self.limit)


@dataclass(frozen=True)
class Size:
    generated: int
    """Photos beside the real ones."""
    items: int
    many: int
    """How many a request brings of whatever it can bring many of. The table calls it N."""
    _texts: Iterator[str] = field(default_factory=lambda: iter(captions()[2000:]))

    def text(self) -> str:
        """One that has not been asked before."""
        return next(self._texts)

    def texts(self) -> list[str]:
        return list(islice(self._texts, self.many))

    def archive(self) -> Path:
        """Real photos, videos and receipts, fully analysed, among the generated photos."""
        library = WORK / f"features-{self.generated}"
        if self.generated and not library.exists():
            answer(library, "import", generated_export(self.generated))
        answer(library, "index", SCENES, CAMERA, VIDEOS, _receipts(), "--text")
        answer(library, "duplicates")
        return library

    def shop(self) -> Path:
        return shop_library(self.items)


SIZES = {"small": Size(0, 1000, 4), "large": Size(100_000, 100_000, 64)}


@contextmanager
def copy_of(library: Path) -> Iterator[Path]:
    """In a directory of its own, which also has room for what a feature writes."""
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(library, Path(scratch, "library"))


def _receipts() -> Path:
    if not (folder := WORK / "few-receipts").exists():
        folder.mkdir(parents=True)
        for file in sorted((DATA / "receipts/photos").iterdir())[:6]:
            shutil.copy(file, folder)
    return folder
