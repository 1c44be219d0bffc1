"""Items as callers send and get them."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, BinaryIO

from pydantic import FailFast, Field, TypeAdapter

from indexer.catalog.item_listing import ItemListing
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.errors import LikenessError
from indexer.ingest.items import writes
from indexer.ingest.items.batches import BatchItem, accept_batch
from indexer.ingest.items.bulk_deletion import delete_items_in
from indexer.ingest.items.validation import check_key, check_metadata
from indexer.library import Library
from service.input_picture import explaining_undecodable
from service.monitoring.job_status import JobStatus, job_status
from service.schemas import ItemFacts, Question
from service.search.requests import Conditions, Filters
from service.search.scoping import narrowed
from service.search.unknown_fields import explain_empty


class StoredItem(ItemFacts):
    id: str | None = Field(description="Its photo's. Null while a manifest's file is gone.")


class ListedItem(Question):
    key: str
    file: str | None = Field(None, description="A file's name. Default: the file at this position.")
    metadata: dict[str, Any] = Field({})


class Deletion(Question):
    where: Conditions = Field(min_length=1)


MOST_IN_A_BATCH = 1000

_LISTED = TypeAdapter(Annotated[list[ListedItem], FailFast()])


def parse_metadata(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LikenessError(f"The metadata is not JSON: {error}.") from None


def put(
    library: Library,
    key: str,
    picture: tuple[str, BinaryIO],
    metadata: object,
    keep_original: bool,
    scope: Scope = WHOLE_LIBRARY,
) -> StoredItem:
    """`picture` is a name and a stream, which is copied once: into the library."""
    key, checked = check_key(key), check_metadata(metadata)
    library.encoder().load_ahead(texts=False, pictures=True)
    with explaining_undecodable(picture[0]):
        photo_id = writes.put_item(library, key, picture, checked, keep_original, scope)
    return StoredItem(key=key, id=photo_id, metadata=checked)


def patch(library: Library, key: str, changes: object, scope: Scope = WHOLE_LIBRARY) -> StoredItem:
    item, photo_id = writes.patch_item(library, key, check_metadata(changes), scope)
    return StoredItem(key=key, id=photo_id, metadata=item.metadata)


def put_many(
    library: Library,
    listed: str,
    files: Sequence[tuple[str, BinaryIO]],
    keep_original: bool,
    scope: Scope = WHOLE_LIBRARY,
) -> JobStatus:
    """Checks them all, stores them durably, and queues the job that makes them searchable."""
    items = _with_files(_LISTED.validate_json(listed), files)
    return job_status(library, accept_batch(library, items, keep_original, scope), scope)


def delete_many(library: Library, request: Deletion, scope: Scope = WHOLE_LIBRARY) -> JobStatus:
    with library.catalog.read() as db:
        matching = narrowed(db, scope, None, request.where)
        if not ItemListing(db, matching).keys(most=1):
            explain_empty(db, Filters(where=request.where), scope)  # Refuses a misspelt field.
    return job_status(library, delete_items_in(library, matching), scope)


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
