import random
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from indexer.catalog.files import FileRecord, store_files
from indexer.errors import LikenessError
from indexer.maintenance.photo_deletion import hide_photo
from service.browsing.timeline import Timeline, Window, timeline_page, years_of
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from tests.support.synthetic_photos import PLAIN, add_photos, name

# Few dates, so that many photos tie, and two of them at a year's very ends.
DATES = [None, datetime(1998, 1, 1), datetime(2012, 12, 31, 23, 59, 59), datetime(2012, 5, 1)]
DATES += [datetime(2013, 1, 1), datetime(2024, 7, 14, 9, 30)]


@pytest.fixture
def dated(library):
    choose = random.Random(0).choice

    def facts(number):
        return replace(PLAIN, taken_at=choose(DATES), camera="Leica" if number % 3 else "Holga")

    add_photos(library, np.eye(60, dtype=np.float32), facts=facts)
    hide_photo(library, name(7))
    return library


def ids(photos):
    return [photo.id for photo in photos]


@pytest.mark.parametrize("order", ["newest", "oldest"])
@pytest.mark.parametrize("filters", [{}, {"camera": "Leica"}, {"taken_from": "2012-06"}])
def test_both_sides_of_any_point_are_the_plain_listing(dated, order, filters):
    plain = ids(search_by_text(dated, TextSearch(k=100, order=order, **filters)).results)
    whole = timeline_page(dated, Window(k=100, order=order, **filters))
    assert (ids(whole.results), whole.has_earlier, whole.has_later) == (plain, False, False)
    for index, photo in list(enumerate(whole.results))[::4]:
        start = photo.cursor if index % 8 else photo.id
        page = timeline_page(dated, Window(start=start, before=12, k=12, order=order, **filters))
        assert ids(page.earlier) == plain[max(0, index - 12) : index]
        assert ids(page.results) == plain[index : index + 12]
        assert (page.has_earlier, page.has_later) == (index > 12, index + 12 < len(plain))


@pytest.mark.parametrize(
    ("order", "years"),
    [("newest", ["2024", "2013", "2012", "1998"]), ("oldest", ["1998", "2012", "2013", "2024"])],
)
def test_each_year_starts_at_its_first_photo(dated, order, years):
    assert years_of(dated, Timeline(order=order)).years == [*years, "undated"]
    whole = timeline_page(dated, Window(k=100, order=order)).results
    for year in [*years, "undated"]:
        first = next(photo for photo in whole if str(photo.taken_at or "undated").startswith(year))
        assert timeline_page(dated, Window(start=year, k=1, order=order)).results == [first]
    assert years_of(dated, Timeline(taken_from="2013", taken_to="2020")).years == ["2013"]


def test_a_file_outside_the_folder_has_no_say_in_where_a_photo_starts(library):
    paths = ["/a/0.jpg", "/a/1.jpg", "/b/2.jpg"]
    add_photos(library, np.eye(3, dtype=np.float32), path=paths.__getitem__)
    with library.catalog.write() as db:
        hints = {"xmp": {"taken_at": "2019-07-14T12:00:00"}}
        store_files(db, [FileRecord("/b/1.jpg", "", name(1), hints=hints)])
    assert timeline_page(library, Window(start=name(1), k=1)).results[0].taken_at.year == 2019
    assert ids(timeline_page(library, Window(folder="/a", start=name(1))).results) == [name(1)]


def test_a_cursor_outlasts_its_photo(dated):
    whole = timeline_page(dated, Window(k=100)).results
    hide_photo(dated, whole[20].id)
    assert timeline_page(dated, Window(start=whole[20].cursor, k=1)).results == [whole[21]]


@pytest.mark.parametrize("start", ["last year", "2012-13-01T00:00:00_a", "12345", "_"])
def test_a_start_that_means_nothing_is_refused(library, start):
    with pytest.raises(LikenessError, match="should be a year"):
        timeline_page(library, Window(start=start))
