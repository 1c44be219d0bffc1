import shutil

import pytest

from indexer.errors import LikenessError, NotFoundError
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from tests.support.running import index
from tests.support.samples import save


def test_the_directory_is_private_even_if_it_was_there(tmp_path):
    (tmp_path / "open").mkdir(mode=0o755)
    for name in ("open", "new"):
        with Library(tmp_path / name, tmp_path):
            assert (tmp_path / name).stat().st_mode & 0o777 == 0o700


def test_a_folder_of_photos_is_not_taken_over_as_a_library(folder):
    file, mode = save("chelsea", folder / "cat.jpg"), folder.stat().st_mode
    with pytest.raises(LikenessError, match="not a library"):
        Library(folder, folder)
    assert (list(folder.iterdir()), folder.stat().st_mode) == ([file], mode)


def test_a_deleted_thumbnail_comes_back_and_a_replaced_file_is_not_served(library, folder):
    file = save("chelsea", folder / "cat.jpg")
    photo_id = photo_id_of(str(file))
    index(library, folder)
    before = library.thumbnail(photo_id)
    shutil.rmtree(library.directory / "cache")
    assert library.thumbnail(photo_id) == before
    file.write_text("a secret")
    with pytest.raises(NotFoundError, match="has changed"):
        library.original(photo_id)
