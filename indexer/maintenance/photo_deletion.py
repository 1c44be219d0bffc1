"""Deletes uploads, and hides and restores the photos in users' folders."""

from indexer.analysers.duplicates.analyser import DuplicatesAnalyser
from indexer.catalog.files import remove_files
from indexer.catalog.hidden import hidden_ids, set_hidden
from indexer.errors import NotFoundError
from indexer.ingest.cleanup import remove_orphans
from indexer.library import Library


def delete_photo(library: Library, photo_id: str) -> None:
    """Remove the upload with these bytes, be it queued, failed or indexed. Other files with the
    same bytes stay in view. If there is no upload, hide the photo."""
    with library.catalog.write() as db:
        if upload := library.store.find_upload(photo_id):
            remove_files(db, [upload])
            library.store.remove([upload])
    if upload:
        remove_orphans(library, [photo_id])
    else:
        hide_photo(library, photo_id)


def hide_photo(library: Library, photo_id: str) -> None:
    library.photo(photo_id)
    with library.catalog.write() as db:
        set_hidden(db, photo_id, True)
        DuplicatesAnalyser().compare_again(db, photo_id)


def restore_photo(library: Library, photo_id: str) -> None:
    with library.catalog.write() as db:
        if photo_id not in hidden_ids(db):
            raise NotFoundError(f"No hidden photo has the id {photo_id[:80]!r}.")
        set_hidden(db, photo_id, False)
