"""A video's sampled frames as its parts. Indexing gives them; this fills in what it did not."""

from sqlalchemy import ColumnElement, select

from indexer.analysers.interface import PartsAnalyser, Subject
from indexer.catalog.parts import Parts, has_parts
from indexer.catalog.schema import library
from indexer.catalog.videos import IS_VIDEO, MOMENTS
from indexer.compute.backend import Reading
from indexer.errors import UndecodableError


class MomentsAnalyser(PartsAnalyser):
    name = MOMENTS
    version = 1
    per_space = True
    batch = 2

    def wants(self) -> ColumnElement[bool]:
        space = select(library.c.space).scalar_subquery()
        return super().wants() & IS_VIDEO & ~has_parts(MOMENTS, space)

    def from_reading(self, reading: Reading) -> Parts | None:
        return reading.moments

    def analyse(self, subject: Subject) -> Parts:
        if (moments := subject.reading().moments) is None:
            raise UndecodableError("it no longer decodes as a video")
        return moments
