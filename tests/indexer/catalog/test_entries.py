import numpy as np

from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.library import Library
from service.settings import Settings
from tests.support.synthetic_photos import add_photos


def steps_to_write_items(directory, photos):
    """Of SQLite's virtual machine, in hundreds."""
    steps = []
    with Library(directory, Settings().cache) as library:
        add_photos(library, np.ones((photos, 2), np.float32))
        with library.catalog.write() as db:
            db.connection.set_progress_handler(lambda: steps.append(1), 100)
            change_items(db, [Item(f"key {n}", f"/{n}", {"size": n}) for n in range(10)])
    return len(steps)


def test_writing_a_batch_of_items_is_no_more_work_in_a_larger_library(tmp_path):
    small, large = (steps_to_write_items(tmp_path / str(size), size) for size in (20, 2000))
    assert 0 < large < 1.5 * small
