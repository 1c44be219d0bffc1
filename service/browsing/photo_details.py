"""All that is known of one photo, which is more than a search's result has."""

from pydantic import Field

from indexer.catalog.scope import Scope
from indexer.catalog.text_index import lines_of
from indexer.catalog.videos import moment_times
from indexer.library import Library
from service.schemas import PhotoFacts
from service.search.scoping import visible_photo


class PhotoDetails(PhotoFacts):
    text: list[str] = Field(description="The lines that were read in the picture, in order.")
    text_regions: list[list[float]] = Field(
        description="Each line's left, top, width and height, as shares of the upright picture."
    )
    moments: list[float] = Field(
        description="The times of a video's sampled frames. Each works as a thumbnail's `moment`."
    )


def photo_details(library: Library, photo_id: str, scope: Scope) -> PhotoDetails:
    with library.catalog.read() as db:
        photo = visible_photo(db, photo_id, scope)
        lines = None if scope.restricted else lines_of(db, [photo_id]).get(photo_id)
        moments = moment_times(db, photo_id) if photo.facts.duration is not None else []
    if lines is None or lines.boxes is None:
        return PhotoDetails.of(photo, text=[], text_regions=[], moments=moments)
    regions = lines.boxes.astype(float).round(4).tolist()
    return PhotoDetails.of(photo, text=lines.texts, text_regions=regions, moments=moments)
