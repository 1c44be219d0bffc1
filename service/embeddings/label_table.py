"""Labels a folder's or the whole library's photos, from their stored vectors."""

import csv
import io
import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from indexer.catalog.database import chunks
from indexer.catalog.files import photos_at
from indexer.catalog.schema import entries
from indexer.catalog.vectors import vectors_of
from indexer.datasets.csv_tables import as_cell
from indexer.errors import LikenessError
from indexer.ingest.directory_listing import photo_files_under
from indexer.library import Library
from indexer.system.paths import printable
from service.embeddings.classification import Labels, label_vectors, probabilities
from service.search.requests import Filters
from service.search.scoping import selection_for


class LabelledPhoto(NamedTuple):
    """A file or an item, with its best label. A tuple, since there may be a million."""

    path: str
    label: str
    probability: float
    score: float
    id: str
    key: str | None


def label_photos(library: Library, filters: Filters, question: Labels) -> list[LabelledPhoto]:
    """In order of path."""
    with library.catalog.read() as db:
        listed = selection_for(db, filters).shown(
            entries.c.path, entries.c.item, entries.c.photo_id
        )
        rows: Sequence[Any] = db.execute(listed.where(entries.c.key.is_not(None))).all()
        if not rows:
            raise LikenessError(
                "The library has no such photos to label. Loosen any filters, or index them "
                f"first: likeness index {printable(filters.folder or 'FOLDER')}"
            )
        encoder = library.encoder()
        labels, texts = label_vectors(encoder, question)
        found = []
        for batch in chunks(rows):
            pictures = vectors_of(db, encoder.space, [row.photo_id for row in batch])
            scores = pictures.astype(np.float32) @ texts.T
            columns = scores.argmax(1), probabilities(encoder, scores).max(1), scores.max(1)
            for (path, key, photo_id), best, chance, score in zip(
                batch, *(column.tolist() for column in columns), strict=True
            ):
                found.append(
                    LabelledPhoto(printable(path), labels[best], chance, score, photo_id, key)
                )
    return sorted(found, key=lambda photo: (photo.path, photo.key or ""))


def count_unindexed(library: Library, folder: str) -> int:
    """Photo files in a folder that have no photo in the library."""
    paths = list(photo_files_under(folder)) if os.path.isdir(folder) else []
    with library.catalog.read() as db:
        return len(paths) - len(photos_at(db, paths))


def as_csv(photos: Sequence[LabelledPhoto]) -> str:
    table = csv.writer(text := io.StringIO(), lineterminator="\n")
    table.writerow(LabelledPhoto._fields)
    table.writerows(
        (path, as_cell(label), f"{probability:.4f}", f"{score:.4f}", photo_id, as_cell(key))
        for path, label, probability, score, photo_id, key in photos
    )
    return text.getvalue()


def as_json(photos: Sequence[LabelledPhoto]) -> str:
    return json.dumps({"photos": [photo._asdict() for photo in photos]})
