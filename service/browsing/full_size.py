"""A photo with all its pixels, for comparing two in a browser that cannot read their files."""

from indexer.errors import NotFoundError, UndecodableError
from indexer.library import Library
from indexer.media.previews import preview_of
from indexer.system.paths import printable

LONGEST_SIDE = 12_000


def full_size_of(library: Library, photo_id: str) -> bytes:
    path = library.original(photo_id)
    try:
        return library.decoders.run(preview_of, path, LONGEST_SIDE)
    except (OSError, UndecodableError) as error:
        raise NotFoundError(f"Cannot read {printable(path)}: {error}.") from None
