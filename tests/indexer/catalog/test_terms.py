import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.catalog.terms import place_terms, place_terms_for, words_in
from indexer.media.places import place_at


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Anna\u2019s birthday", "anna birthday"),
        ("Anna birthday", "ANNA'S birthday"),
        ("l'été", "ete"),
        ("مَدْرَسَة", "مدرسة"),
        ("أحمد", "احمد"),
        ("שָׁלוֹם", "שלום"),
        ("Geburts\u00adtag", "Geburtstag"),
        ("Straße", "STRASSE"),
    ],
)
def test_what_people_may_leave_out_makes_no_difference(written, typed):
    assert words_in(written) == words_in(typed)


@pytest.mark.parametrize("text", ["सोना सेना", "கடல் கடலை", "বাড়ি বড়ি"])
def test_vowel_signs_are_part_of_a_word(text):
    assert len(set(words_in(text))) == 2


@given(st.text())
def test_a_word_holds_nothing_that_a_query_would_need_escaped(text):
    signs = {sign for word in words_in(text) for sign in word if not sign.isalnum()}
    assert not any(sign.isascii() or sign.isspace() or sign == "§" for sign in signs)


@pytest.mark.parametrize(
    ("position", "names", "not_names"),
    [
        ((48.137, 11.575), "München Muenchen Bayern Deutschland Allemagne ミュンヘン", "Monaco"),
        ((35.69, 139.69), "東京 Tokio 日本", "京都"),
        ((43.46, 11.88), "Arezzo Toscana Italia", "Roma"),
        ((40.7128, -74.006), "NYC USA", "York"),
        ((30.05, 31.24), "القاهرة", "CAI"),
    ],
)
def test_a_place_is_found_by_its_local_names(position, names, not_names):
    held = set(place_terms(place_at(*position)))
    assert [name for name in names.split() if held.isdisjoint(place_terms_for(name))] == []
    assert held.isdisjoint(place_terms_for(not_names))
