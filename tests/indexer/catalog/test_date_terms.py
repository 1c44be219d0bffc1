from datetime import date, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexer.catalog.date_terms import date_phrase, date_terms, phrases_between
from indexer.catalog.filters import indexed_terms
from tests.support.synthetic_photos import add_photos

DAYS = st.dates(date(1950, 1, 1), date(2030, 12, 31))


def holds(terms, phrase):
    return f" {' '.join(phrase)} ".replace("* ", "") in f" {' '.join(terms)} "


@given(DAYS, DAYS, DAYS)
def test_a_ranges_phrases_are_held_by_its_days_and_no_others(one, other, anywhere):
    first, last = sorted([one, other])
    phrases = list(phrases_between(first, last))
    for day in (anywhere, first, last, first - timedelta(1), last + timedelta(1)):
        held = any(holds(date_terms(day, None, None), phrase) for phrase in phrases)
        assert held == (first <= day <= last)


def test_a_date_known_only_to_its_year_is_not_in_january():
    terms = date_terms(date(1998, 1, 1), "year", None)
    assert holds(terms, date_phrase(1998))
    assert not holds(terms, date_phrase(month=1))


def test_january_is_summer_south_of_the_equator():
    assert holds(date_terms(date(2020, 1, 5), None, -33.9), date_phrase(season="summer"))
    assert holds(date_terms(date(2020, 1, 5), None, None), date_phrase(season="winter"))


def test_the_index_says_which_terms_it_has(library):
    add_photos(library, np.eye(2, dtype="f"), path=lambda n: f"/Αθήνα {n}")
    with library.catalog.read() as db:
        assert indexed_terms(db, ["αθηνα", "§fjpeg", "or", "1"]) == {"αθηνα", "§fjpeg", "1"}
