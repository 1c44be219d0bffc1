import pytest

from indexer.errors import NotFoundError
from indexer.system.fingerprints import photo_id_of
from service.browsing.hiding import hidden_thumbnail, photo_in
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from tests.support.running import answer, index, refusal
from tests.support.samples import save


def listed(library):
    return [photo.path for photo in search_by_text(library, TextSearch()).results]


def test_the_commands_hide_and_restore_a_photo_and_leave_its_file(quick, folder):
    cup, coins = save("coffee", folder / "cup.jpg"), save("coins", folder / "coins.jpg")
    index(quick, folder)
    cup_id = photo_id_of(str(cup))
    thumbnail = quick.thumbnail(cup_id)
    assert answer(quick.directory, "hide", "cup.jpg", cwd=folder) == {"hidden": [cup_id]}
    assert (listed(quick), hidden_thumbnail(quick, cup_id)) == ([str(coins)], thumbnail)
    assert "coins.jpg is not hidden" in refusal(quick.directory, "restore", cup, coins)
    assert answer(quick.directory, "restore", cup) == {"restored": [cup_id]}
    assert (len(listed(quick)), photo_id_of(str(cup))) == (2, cup_id)
    with pytest.raises(NotFoundError):
        hidden_thumbnail(quick, cup_id)


def test_a_photo_is_named_by_its_bytes_or_by_a_path_that_is_offline(quick, folder, tmp_path):
    cup = save("coffee", folder / "cup.jpg")
    index(quick, folder)
    cup_id = photo_id_of(str(cup))
    elsewhere = cup.rename(tmp_path / "elsewhere.jpg")
    assert photo_in(quick, elsewhere) == photo_in(quick, cup) == cup_id
    with pytest.raises(NotFoundError, match="is not in the library"):
        photo_in(quick, save("coins", tmp_path / "stranger.jpg"))
