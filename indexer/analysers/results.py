"""Keeps the analysers' queue and results in step with the photos, inside others' transactions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from indexer.analysers.interface import Analyser
from indexer.analysers.registry import ANALYSERS
from indexer.catalog.analysis_queue import dequeue, enqueue
from indexer.catalog.database import chunks, set_state, state_of
from indexer.catalog.parts import forget_parts
from indexer.catalog.schema import photos
from indexer.compute.backend import Reading


def outdated_analysers(db: Connection) -> dict[Analyser[Any], str]:
    """Those that are new to the library, or whose version or space has changed; with the new."""
    state = state_of(db)
    current = {
        analyser: f"{analyser.version} {state.space}"
        if analyser.per_space
        else f"{analyser.version}"
        for analyser in ANALYSERS
    }
    known = state.analyser_versions or {}
    return {each: version for each, version in current.items() if known.get(each.name) != version}


def enqueue_outdated(db: Connection) -> None:
    if outdated := outdated_analysers(db):
        for analyser in outdated:
            enqueue(db, analyser.name, analyser.wants())
        versions = {analyser.name: version for analyser, version in outdated.items()}
        set_state(db, analyser_versions=(state_of(db).analyser_versions or {}) | versions)


def store_readings(
    db: Connection, space: str, readings: Mapping[str, Reading], new: Collection[str]
) -> None:
    """Give each analyser what it can take from these readings, and queue the rest for it.

    `new` are the photos whose picture is new to the library. Of the others, only the model's run
    is new.
    """
    if not readings:
        return
    enqueue_outdated(db)
    forget_results(db, list(new))  # An imported photo had no pixels, and a changed one had others.
    for analyser in ANALYSERS:
        results = {
            photo_id: result
            for photo_id, reading in readings.items()
            if (analyser.per_space or photo_id in new)
            and (result := analyser.from_reading(reading)) is not None
        }
        if results:
            if space == state_of(db).space or not analyser.per_space:
                dequeue(db, analyser.name, list(results))
            analyser.store(db, space, results)
        for chunk in chunks([photo_id for photo_id in new if photo_id not in results]):
            enqueue(db, analyser.name, photos.c.id.in_(chunk), analyser.wants())


def forget_results(db: Connection, photo_ids: Sequence[str]) -> None:
    if photo_ids:
        forget_parts(db, photo_ids)
        for analyser in ANALYSERS:
            analyser.forget(db, photo_ids)
            dequeue(db, analyser.name, photo_ids)
