"""Deletes uploads, and hides and restores the photos in users' folders."""

from indexer.catalog.duplicate_pairs import forget_comparisons
from indexer.catalog.files import files_of, remove_files
from indexer.catalog.hidden import hidden_ids, set_hidden
from indexer.errors import NotFoundError
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans


def delete_photo(library: Library, photo_id: str) -> None:
    """An upload is removed. A photo in a user's folder is only hidden."""
    library.photo(photo_id)
    with library.catalog.write() as db:
        library.originals.remove(photo_id)
        paths = [record.path for record in files_of(db, photo_id)]
        remove_files(db, uploads := list(filter(library.originals.holds, paths)))
        set_hidden(db, photo_id, len(uploads) < len(paths))
        forget_comparisons(db, [photo_id])
    remove_orphans(library, [photo_id])


def restore_photo(library: Library, photo_id: str) -> None:
    with library.catalog.write() as db:
        if photo_id not in hidden_ids(db):
            raise NotFoundError(f"No hidden photo has the id {photo_id[:80]!r}.")
        set_hidden(db, photo_id, False)
