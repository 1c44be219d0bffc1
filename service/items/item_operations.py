"""Items as callers send and get them."""

import json
from collections.abc import Sequence
from typing import Any, BinaryIO

from pydantic import Field, TypeAdapter

from indexer.catalog.items import get_item
from indexer.errors import LikenessError
from indexer.ingest.backend import LocalBackend
from indexer.ingest.items import writes
from indexer.ingest.items.batches import Offer, drop_batch, keep_batch
from indexer.ingest.items.validation import check_key, check_metadata
from indexer.ingest.watched_folders import check_remote_allowed
from indexer.jobs.job_queue import add_job
from indexer.library import Library
from service.input_picture import InputPicture
from service.monitoring.job_status import JobStatus, job_status
from service.schemas import ItemFacts, Question


class StoredItem(ItemFacts):
    id: str | None = Field(description="Its photo's. Null while a manifest's file is gone.")


class OfferedItem(Question):
    key: str
    file: str | None = Field(None, description="A file's name. Default: the file at this position.")
    metadata: dict[str, Any] = Field({})


MOST_IN_A_BATCH = 1000

_OFFERED = TypeAdapter(list[OfferedItem])


def parse_metadata(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LikenessError(f"The metadata is not JSON: {error}.") from None


def put(
    library: Library, key: str, picture: InputPicture, metadata: object, keep_original: bool
) -> StoredItem:
    key, checked = check_key(key), check_metadata(metadata)
    source, encoder = library.source(), library.encoder()
    check_remote_allowed(library, [str(library.pictures.directory)], source)
    library.use_if_none(source, encoder.space)
    backend = LocalBackend(encoder, library.decoders)
    with picture.explained():
        photo_id = writes.put_item(library, backend, key, picture.path, checked, keep_original)
    return StoredItem(key=key, id=photo_id, metadata=checked)


def get(library: Library, key: str) -> StoredItem:
    with library.catalog.read() as db:
        item, photo_id = get_item(db, key)
    return StoredItem(key=key, id=photo_id, metadata=item.metadata)


def patch(library: Library, key: str, changes: object) -> StoredItem:
    item, photo_id = writes.patch_item(library, key, check_metadata(changes))
    return StoredItem(key=key, id=photo_id, metadata=item.metadata)


def put_many(
    library: Library, listed: str, files: Sequence[tuple[str, BinaryIO]], keep_original: bool
) -> JobStatus:
    """Checks them all, stores them durably, and queues the job that makes them searchable."""
    offers = _offers(_OFFERED.validate_json(listed), files)
    source = library.source()
    check_remote_allowed(library, [str(library.pictures.directory)], source)
    request = keep_batch(library, offers, keep_original)
    try:
        with library.catalog.write() as db:
            job_id = add_job(db, "items", request, total=len(offers))
    except LikenessError:
        drop_batch(library, request)
        raise
    return job_status(library, job_id)


def _offers(items: list[OfferedItem], files: Sequence[tuple[str, BinaryIO]]) -> list[Offer]:
    names = [name for name, _ in files]
    if not 0 < len(items) <= MOST_IN_A_BATCH:
        raise LikenessError(f"A batch has 1 to {MOST_IN_A_BATCH:,} items.")
    if len(items) != len(files) and not all(item.file for item in items):
        raise LikenessError(
            f"There are {len(items)} items and {len(files)} files. Send a file for each, in the "
            "same order, or name each item's `file`."
        )
    offers: dict[str, Offer] = {}
    for position, item in enumerate(items):
        if check_key(item.key) in offers:
            raise LikenessError(f"The key {item.key!r} is in the batch twice.")
        if item.file and names.count(item.file) != 1:
            raise LikenessError(f"{item.key!r} needs exactly one file to be named {item.file!r}.")
        try:
            metadata = check_metadata(item.metadata)
        except LikenessError as error:
            raise LikenessError(f"{item.key!r}: {error}") from None
        file = files[names.index(item.file) if item.file else position]
        offers[item.key] = Offer(item.key, metadata, *file)
    return list(offers.values())
