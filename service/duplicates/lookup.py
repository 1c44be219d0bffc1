"""Is this picture in the library already?"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from pydantic import BaseModel, Field

from indexer.analysers.duplicates.pair_comparison import (
    CANDIDATES,
    Neighbours,
    Subject,
    differences_of,
    subject_of,
    verdict_of,
)
from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Difference, Verdict
from indexer.catalog.duplicate_pairs import dismissed_pairs, pair_of
from indexer.catalog.photos import Photo
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.vectors import vector_of
from indexer.errors import LikenessError
from indexer.jobs.progress import Failure, ProgressCallback
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from indexer.system.paths import printable
from service.duplicates.decisions import Kind
from service.input_picture import InputPicture
from service.schemas import MOST_LISTED, Scored
from service.search.requests import Filters
from service.search.scoping import selection_for

_NO_FILTERS = Filters()
_ORDER = {"exact": 0, "copy": 1, "similar": 2}


class Match(Scored):
    kind: Kind
    differences: list[Difference] = Field(
        [], description="How the picture that was looked up differs from this photo."
    )


class Matches(BaseModel):
    results: list[Match] = Field(
        description="Exact first, then copies, those changed in part, and other shots."
    )


def look_up(
    library: Library,
    picture: InputPicture,
    filters: Filters = _NO_FILTERS,
    scope: Scope = WHOLE_LIBRARY,
) -> Matches:
    encoder = library.encoder()
    prepared = picture.prepared(library, encoder)
    own_id = photo_id_of(picture.path)
    with library.catalog.read() as db:
        # Not another tenant's stored vector: its last digits would show that the bytes are here.
        known = selection_for(db, filters, scope).whole_scope.photos([own_id], 0)
        vector = vector_of(db, encoder.space, own_id) if known else None
    if vector is None:
        vector = encoder.embed_pictures([prepared.pixels])[0]
    with library.catalog.read() as db:
        selection = selection_for(db, filters, scope)
        hits = library.index(encoder.space).ranked(db, vector, selection)
        near = Neighbours.among(islice(hits, CANDIDATES + 1), own_id)
        photos = selection.photos([own_id, *near.scores], MOST_LISTED)
        vectors = {photo_id: vector_of(db, encoder.space, photo_id) for photo_id in photos}
        dismissed = dismissed_pairs(db)
    # An earlier version's decoder may have given the stored photo another pixel id.
    pixel_id = (own_id in photos and photos[own_id].pixel_id) or prepared.pixel_id
    found = [Match.of(photos.pop(own_id), score=1.0, kind="exact")] if own_id in photos else []
    others = [
        photo for photo in photos.values() if pair_of(photo.pixel_id, pixel_id) not in dismissed
    ]
    if not others:
        return Matches(results=found)
    sketch = Sketch(sketch_of(prepared.thumbnail), prepared.thumbnail)
    # Verdicts compare cameras' clocks, so a token could learn a date by trying out its own.
    facts = replace(prepared.facts, taken_at=None) if scope.restricted else prepared.facts
    ours = Subject(facts, vector, sketch, lambda: picture.path)

    def match(photo: Photo) -> Match | None:
        stored = vectors[photo.id]
        theirs = None if stored is None else subject_of(library, photo, stored)
        verdict = verdict_of(library, ours, theirs) if theirs else Verdict("unrelated")
        if verdict.kind == "doubtful" and near.stands_out(photo.id):
            verdict = Verdict("similar")
        if verdict.kind not in _ORDER:
            return None
        differences = differences_of(verdict, ours.facts, photo)
        score = near.scores[photo.id]
        return Match.of(photo, score=score, kind=verdict.kind, differences=differences)

    with ThreadPoolExecutor(library.workers) as threads:
        found += filter(None, threads.map(match, others))
    return Matches(results=sorted(found, key=_best_first))


def _best_first(match: Match) -> tuple[int, bool, float, str]:
    another_shot = Difference.LOCAL_CHANGE not in match.differences
    return _ORDER[match.kind], another_shot, -match.score, match.id


def look_up_files(
    library: Library, paths: Sequence[str], filters: Filters, on_progress: ProgressCallback
) -> tuple[dict[str, Matches], list[Failure]]:
    """Each file's matches, and the files that hold no picture."""
    library.check_remote_allowed(sorted({*map(os.path.dirname, paths)}), library.source())
    library.encoder()  # If this fails, it is no file's fault.

    def one(path: str) -> Matches | Failure:
        try:
            return look_up(library, InputPicture(path, "it"), filters)
        except (LikenessError, OSError) as error:
            return Failure(printable(path), str(error))

    found, failed = {}, []
    with ThreadPoolExecutor(library.workers) as threads:
        for done, (path, outcome) in enumerate(zip(paths, threads.map(one, paths), strict=True), 1):
            if isinstance(outcome, Failure):
                failed.append(outcome)
            else:
                found[path] = outcome
            on_progress(done, len(paths))
    return found, failed
