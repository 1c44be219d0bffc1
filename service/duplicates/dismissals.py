"""The user's word that two photos are not duplicates."""

from pydantic import BaseModel, Field

from indexer.catalog.duplicate_pairs import dismissed_photo_ids, pair_of, set_dismissed
from indexer.catalog.photos import photos_by_id
from indexer.errors import LikenessError
from indexer.library import Library
from service.schemas import MOST_LISTED, Page, PhotoFacts


class DismissedPair(BaseModel):
    photos: list[PhotoFacts] = Field(min_length=2, max_length=2)


class Dismissals(BaseModel):
    dismissals: list[DismissedPair] = Field(description="Those whose photos are both still there.")
    next_offset: int | None = Field(description="Where the next page starts, if there is one.")


def dismiss(library: Library, one: str, other: str, dismissed: bool = True) -> None:
    """Record it, or take it back."""
    if one == other:
        raise LikenessError("Those are one photo: its files have the same bytes. Name two photos.")
    pair = pair_of(library.photo(one).pixel_id, library.photo(other).pixel_id)
    with library.catalog.write() as db:
        set_dismissed(db, pair, dismissed)


def list_dismissals(library: Library, page: Page) -> Dismissals:
    end = page.offset + page.k
    with library.catalog.read() as db:
        pairs = dismissed_photo_ids(db)
        shown = pairs[page.offset : end]
        photos = photos_by_id(db, [photo_id for pair in shown for photo_id in pair])
    return Dismissals(
        dismissals=[
            DismissedPair(photos=[PhotoFacts.of(photos[one], MOST_LISTED) for one in pair])
            for pair in shown
        ],
        next_offset=end if len(pairs) > end else None,
    )
