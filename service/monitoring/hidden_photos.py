"""The photos that the user has hidden."""

from pydantic import BaseModel

from indexer.catalog.hidden import hidden_ids
from indexer.catalog.photos import photos_by_id
from indexer.library import Library
from service.schemas import Page, PhotoFacts


class HiddenPhotos(BaseModel):
    photos: list[PhotoFacts]


def hidden_photos(library: Library, page: Page) -> HiddenPhotos:
    with library.catalog.read() as db:
        found = photos_by_id(db, hidden_ids(db), with_hidden=True)
    shown = sorted(found.values(), key=lambda photo: photo.paths)[
        page.offset : page.offset + page.k
    ]
    return HiddenPhotos(photos=list(map(PhotoFacts.of, shown)))
