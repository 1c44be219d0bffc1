"""Items as callers send and get them."""

import json
from collections.abc import Sequence
from typing import Any, BinaryIO

from pydantic import Field, TypeAdapter

from indexer.catalog.items import get_item
from indexer.errors import LikenessError
from indexer.ingest.items import writes
from indexer.ingest.items.batches import BatchItem, accept_batch
from indexer.ingest.items.validation import check_key, check_metadata
from indexer.library import Library
from service.input_picture import InputPicture
from service.monitoring.job_status import JobStatus, job_status
from service.schemas import ItemFacts, Question


class StoredItem(ItemFacts):
    id: str | None = Field(description="Its photo's. Null while a manifest's file is gone.")


class ListedItem(Question):
    key: str
    file: str | None = Field(None, description="A file's name. Default: the file at this position.")
    metadata: dict[str, Any] = Field({})


MOST_IN_A_BATCH = 1000

_LISTED = TypeAdapter(list[ListedItem])


def parse_metadata(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LikenessError(f"The metadata is not JSON: {error}.") from None


def put(
    library: Library, key: str, picture: InputPicture, metadata: object, keep_original: bool
) -> StoredItem:
    key, checked = check_key(key), check_metadata(metadata)
    with picture.explained(), open(picture.path, "rb") as stream:
        photo_id = writes.put_item(library, key, (picture.path, stream), checked, keep_original)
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
    items = _with_files(_LISTED.validate_json(listed), files)
    return job_status(library, accept_batch(library, items, keep_original))


def _with_files(items: list[ListedItem], files: Sequence[tuple[str, BinaryIO]]) -> list[BatchItem]:
    names = [name for name, _ in files]
    if not 0 < len(items) <= MOST_IN_A_BATCH:
        raise LikenessError(f"A batch has 1 to {MOST_IN_A_BATCH:,} items.")
    if len(items) != len(files) and not all(item.file for item in items):
        raise LikenessError(
            f"There are {len(items)} items and {len(files)} files. Send a file for each, in the "
            "same order, or name each item's `file`."
        )
    batch: dict[str, BatchItem] = {}
    for position, item in enumerate(items):
        if check_key(item.key) in batch:
            raise LikenessError(f"The key {item.key!r} is in the batch twice.")
        if item.file and names.count(item.file) != 1:
            raise LikenessError(f"{item.key!r} needs exactly one file to be named {item.file!r}.")
        try:
            metadata = check_metadata(item.metadata)
        except LikenessError as error:
            raise LikenessError(f"{item.key!r}: {error}") from None
        file = files[names.index(item.file) if item.file else position]
        batch[item.key] = BatchItem(item.key, metadata, *file)
    return list(batch.values())
