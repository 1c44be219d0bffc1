"""Reading items: by key, or listed by their metadata."""

from typing import Annotated

from pydantic import BaseModel, Field

from indexer.catalog.files import photos_at
from indexer.catalog.item_listing import ItemListing
from indexer.catalog.items import items_by_key
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.library import Library
from service.items.item_operations import StoredItem
from service.schemas import Depth, Question
from service.search.requests import Conditions, Filters
from service.search.scoping import narrowed, visible_item
from service.search.unknown_fields import explain_empty


class ItemPage(Question):
    where: Conditions = Field([])
    k: Depth = Field(100, description="How many items to return.")
    after: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")] = Field(
        "", description="The `next` of the page before: only later keys."
    )


class Items(BaseModel):
    items: list[StoredItem] = Field(description="In order of key.")
    total: int = Field(description="On all pages together.")
    next: str | None = Field(description="The `after` of the next page, if there is one.")
    warnings: list[str] = Field(description="Why `where` passes nothing, if that is known.")


def get_item(library: Library, key: str, scope: Scope = WHOLE_LIBRARY) -> StoredItem:
    with library.catalog.read() as db:
        item, photo_id = visible_item(db, key, scope)
    return StoredItem(key=key, id=photo_id, metadata=item.metadata)


def list_items(library: Library, page: ItemPage, scope: Scope = WHOLE_LIBRARY) -> Items:
    with library.catalog.read() as db:
        listing = ItemListing(db, narrowed(db, scope, None, page.where))
        keys, total = listing.keys(page.after, page.k + 1), listing.count()
        found = items_by_key(db, keys[: page.k])
        photo_ids = photos_at(db, [item.path for item in found.values()])
        warnings = [] if total else explain_empty(db, Filters(where=page.where), scope)
    items = [
        StoredItem(key=key, id=photo_ids.get(found[key].path), metadata=found[key].metadata)
        for key in keys[: page.k]
    ]
    more = len(keys) > page.k
    return Items(items=items, total=total, next=items[-1].key if more else None, warnings=warnings)
