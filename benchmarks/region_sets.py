"""The real photo sets with their regions, scored as a search scores them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.generating import generated_library
from benchmarks.places import DATA
from benchmarks.sets import embedded_texts, library_of
from indexer.analysers.regions import RegionsAnalyser
from indexer.catalog.database import chunks, state_of
from indexer.catalog.files import all_photo_paths
from indexer.catalog.parts import PackedParts, Parts, packed_parts_of, store_parts
from indexer.catalog.vectors import vectors_of
from indexer.encoders.protocol import Vectors, unit
from indexer.encoders.sources import DEFAULT, Source
from indexer.index.region_codes import encode
from indexer.library import Library
from service.search.refinement import SHORTLIST, region_scores, region_weight, typical_region_score
from service.settings import Settings


@dataclass(frozen=True)
class PhotoSet:
    paths: list[Path]
    vectors: Vectors
    regions: list[PackedParts]
    encoder: Source

    def scores(self, texts: list[str]) -> tuple[Any, Any]:
        """A row for each text: the photos' cosines, and their regions' scores."""
        queries = embedded_texts(texts, self.encoder)
        by_regions = [region_scores(self.regions, query)[0] for query in queries]
        return queries @ self.vectors.T, np.stack(by_regions)


@cache
def photo_set(name: str, encoder: Source = DEFAULT) -> PhotoSet:
    with (
        Library(library_of(DATA / name, encoder), Settings().cache) as library,
        library.catalog.read() as db,
    ):
        space, ids = str(state_of(db).space), dict(sorted(all_photo_paths(db).items()))
        regions = packed_parts_of(db, RegionsAnalyser.name, space, list(ids.values()))
        vectors = vectors_of(db, space, list(ids.values())).astype(np.float32)
    in_order = [regions[photo] for photo in ids.values()]
    return PhotoSet(list(map(Path, ids)), vectors, in_order, encoder)


def generated_library_with_regions(count: int) -> Path:
    """They lie near each photo's own vector, so that a search costs what a real one does."""
    directory = generated_library(count, "with-regions")
    if not (done := directory / "has-regions").exists():
        _add_random_regions(directory)
        done.touch()
    return directory


def _add_random_regions(directory: Path) -> None:
    noise = 0.02 * np.random.default_rng(0).standard_normal((30, 768), np.float32)
    boxes = np.full((len(noise), 4), 0.25)
    with Library(directory, Settings().cache) as library, library.catalog.write(bulk=True) as db:
        space = str(state_of(db).space)
        for ids in chunks(list(all_photo_paths(db).values())):
            codes = (encode(unit(vector + noise)) for vector in vectors_of(db, space, ids))
            regions = (Parts(boxes=boxes, vectors=c.view(np.int8), scales=s) for c, s in codes)
            store_parts(db, RegionsAnalyser.name, space, dict(zip(ids, regions, strict=True)))


def relevances(texts: list[str], cosines: Any, by_regions: Any, shortlist: int = SHORTLIST) -> Any:
    """What `Refiner.ranked` gives, for whole tables at once."""
    weights = np.array([[region_weight(text)] for text in texts])
    refined = (-cosines).argsort(axis=1).argsort(axis=1) < shortlist
    return cosines + weights * (
        np.where(refined, by_regions, typical_region_score(cosines)) - cosines
    )
