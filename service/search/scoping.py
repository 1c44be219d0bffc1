"""From a caller's scope and a request to what may be seen. What is outside it does not exist."""

import os
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from indexer.catalog.files import has_files_under
from indexer.catalog.filters import Filter
from indexer.catalog.items import get_item, no_such_item
from indexer.catalog.photos import Item, Photo, no_such_photo
from indexer.catalog.scope import WHOLE_LIBRARY, OutOfScopeError, Scope
from indexer.catalog.selection import Selection
from indexer.errors import NotFoundError
from indexer.library import Library
from service.search.requests import Filters
from service.search.text_matching import photos_showing
from service.search.where import parse_where

# A filter on anything else would tell a token what it may not see. A new one starts out refused.
_OPEN_TO_TOKENS = ("where", "words", "shape", "media")


def selection_for(db: Connection, filters: Filters, scope: Scope = WHOLE_LIBRARY) -> Selection:
    return Selection(db, filter_for(db, filters, scope))


def filter_for(db: Connection, filters: Filters, scope: Scope = WHOLE_LIBRARY) -> Filter:
    """`scope` is the token's. The filter's own also has the request's `folder` and `where`."""
    for name in (*Filters.model_fields, "order") if scope.restricted else ():
        given = name in filters.model_fields_set and getattr(filters, name) is not None
        if given and name not in _OPEN_TO_TOKENS and name != "radius_km":
            raise OutOfScopeError(
                f"This token cannot use `{name}`, since it may not see the owner's paths, dates, "
                "places, cameras or text. It can filter by where, words, shape and media."
            )
    wanted = filters.as_filter(narrowed(db, scope, filters.folder, filters.where))
    if filters.text:
        wanted = replace(wanted, photo_ids=photos_showing(db, filters.text))
    return wanted


def narrowed(db: Connection, scope: Scope, folder: str | None, where: Sequence[str]) -> Scope:
    if folder and not has_files_under(db, folder):  # It may pass through a link.
        folder = os.path.realpath(folder)
    return scope.narrowed(folder, parse_where(where))


def visible_photo(
    db: Connection, photo_id: str, scope: Scope, most_items: int | None = None
) -> Photo:
    if (photo := Selection(db, Filter(scope)).photos([photo_id], most_items).get(photo_id)) is None:
        raise no_such_photo(photo_id)
    return photo


def visible_thumbnail(
    library: Library, photo_id: str, scope: Scope, moment: float | None = None
) -> bytes:
    def jpeg() -> bytes:
        return library.thumbnail(photo_id) if moment is None else library.frame(photo_id, moment)

    if not scope.restricted:
        return jpeg()
    with library.catalog.read() as db:
        visible_photo(db, photo_id, scope, most_items=0)
    try:
        return jpeg()
    except NotFoundError:  # Its message names the file.
        raise NotFoundError("This photo's thumbnail cannot be made just now.") from None


def visible_item(db: Connection, key: str, scope: Scope) -> tuple[Item, str | None]:
    """With its photo's id, as `get_item` gives it."""
    scope.check_key(key)
    item, photo_id = get_item(db, key)
    if not scope.holds_item(item.key, item.path, item.metadata):
        raise no_such_item(key)
    return item, photo_id
