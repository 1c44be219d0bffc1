"""Audits labels: those that are probably wrong, and copies that cross between splits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.catalog.database import chunks
from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import vectors_of
from indexer.datasets.captioned_files import read_pairs
from indexer.encoders.protocol import Encoder, Vectors, canonical
from indexer.errors import LikenessError, UnknownWordsError
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from indexer.system.paths import printable
from service.evaluation.figures import Audit, Suspect
from service.evaluation.label_model import doubts
from service.evaluation.labels import photo_ids_of
from service.evaluation.split_copies import LabelledFile, copies_across_splits


def audit_labels(library: Library, labels: Path, on_progress: ProgressCallback) -> Audit:
    """Of all the labels in a table or folder, whichever photos an evaluation ranks."""
    pairs = [pair for pair in read_pairs(labels) if pair.relevance > 0]
    ids = list(map(str, photo_ids_of(library, pairs)))
    with library.catalog.read() as db:
        photos = photos_by_id(db, list(set(ids)))
    files = [
        LabelledFile.of(pair, photos[photo_id])
        for pair, photo_id in zip(pairs, ids, strict=True)
        if photo_id in photos
    ]
    return Audit(
        suspects=_suspects(library, files),
        copies_across_splits=copies_across_splits(library, files, on_progress),
    )


def _suspects(library: Library, files: Sequence[LabelledFile]) -> list[Suspect]:
    """Each file stands for itself, so that of two copies in two classes the wrong one is named."""
    captions = {canonical(file.caption): file.caption for file in reversed(files)}
    if len(captions) < 2:
        raise LikenessError("--suspects needs photos with at least two different labels.")
    label_numbers = {caption: number for number, caption in enumerate(captions)}
    rows = {(file.path, canonical(file.caption)): file for file in files}
    photo_at = {file.path: file.photo_id for file in files}
    file_numbers = {path: number for number, path in enumerate(photo_at)}
    encoder, texts = library.encoder(), list(captions.values())
    with library.catalog.read() as db:
        pictures = [vectors_of(db, encoder.space, ids) for ids in chunks(list(photo_at.values()))]
    found = doubts(
        np.concatenate(pictures, dtype=np.float32),
        np.stack([_text_vector(encoder, text) for text in texts]),
        encoder.scale,
        np.array([file_numbers[path] for path, _ in rows]),
        np.array([label_numbers[caption] for _, caption in rows]),
    )
    in_order = list(rows.values())
    return [
        Suspect(
            path=printable((file := in_order[doubt.row]).path),
            id=file.photo_id,
            label=file.caption,
            likelier=texts[doubt.likelier],
            log_odds=doubt.log_odds,
        )
        for doubt in found
    ]


def _text_vector(encoder: Encoder, text: str) -> Vectors:
    try:
        vector: Vectors = encoder.embed_texts([text])[0]
    except UnknownWordsError:
        return np.zeros(encoder.dimensions, np.float32)  # The label's photos still speak for it.
    return vector
