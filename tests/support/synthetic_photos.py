"""Photos that exist only in a catalog, for tests that need many and look at none."""

from indexer.catalog.database import set_state
from indexer.catalog.files import FileRecord, store_files
from indexer.catalog.photos import store_photos
from indexer.catalog.vectors import store_vectors
from indexer.media.embedded_facts import Facts

SPACE = "made up"
PLAIN = Facts("JPEG", 4, 3, None, None, None, None)


def name(number):
    return f"{number:06}"


def add_photos(library, vectors, start=0, path=lambda n: f"/{n}", facts=lambda n: PLAIN):
    numbers = range(start, start + len(vectors))
    with library.catalog.write(bulk=True) as db:
        set_state(db, space=SPACE)
        store_vectors(db, SPACE, dict(zip(map(name, numbers), vectors, strict=True)))
        store_photos(db, {name(n): ("", "", facts(n)) for n in numbers})
        store_files(db, [FileRecord(path(n), "", name(n)) for n in numbers])
