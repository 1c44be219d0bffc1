import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.catalog.files import remove_files
from indexer.catalog.items import change_items
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.library import Library
from service.search.requests import BatchSearch, TextSearch
from service.search.searches import search_by_text, search_in_batch
from service.search.type_ahead import SuggestionRequest, suggestions_for
from service.search.where import parse_where
from service.settings import Settings
from tests.support.imagined_library import imagine, store
from tests.support.running import command
from tests.support.synthetic_photos import PLAIN

LISBON, MADRID, NICE = (38.71, -9.14), (40.42, -3.70), (43.70, 7.27)
THINGS = ("dog", "beach", "grass", "birthday", "headphones")


def taken(year, position, **more):
    latitude, longitude = position
    when = datetime(year, 5, 2, 12)
    return replace(PLAIN, taken_at=when, latitude=latitude, longitude=longitude, **more)


def showing(**cosines):
    return dict.fromkeys(THINGS, 0.0) | cosines


def tagged(name):
    return {"words": (name,), "people": (name,)}


@pytest.fixture(scope="module")
def library(tmp_path_factory, database):
    """A few photos with names under /home, and a crowd that outnumbers any shortlist."""
    directory = tmp_path_factory.mktemp("staged") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        home = {
            "1": (showing(beach=0.12), taken(2019, LISBON)),
            "2": (showing(beach=0.14), taken(2012, LISBON, **tagged("Rose Green"))),
            "3": (showing(beach=0.13), taken(2019, MADRID)),
            "4": (showing(dog=0.14, grass=0.13), taken(2019, MADRID)),
            "5": (showing(dog=0.125), taken(2012, NICE, **tagged("Lisa Simon"))),
            "6": (showing(birthday=0.14), replace(PLAIN, duration=3.0)),
            "Anna 5th birthday/7": (showing(birthday=0.02), PLAIN),
            "dog food/8": (showing(dog=0.03), PLAIN),
        }
        photos = [imagine(library, f"/home/{name}", *about) for name, about in home.items()]
        for key, title, cosine in [("a", "ZX300", 0.01), ("b", "ZX3000", 0.14), ("c", "Rose", 0)]:
            item = key, {"shop": "small", "title": f"Sony {title}"}
            facts = taken(2019, LISBON, **tagged("Anna Lee"))
            photos.append(imagine(library, f"/shop/{key}", showing(headphones=cosine), facts, item))
        photos += [crowd_member(library, "ours", number) for number in range(700)]
        store(library, photos)
        yield library


def crowd_member(library, shop, number, **options):
    source = np.random.default_rng([number, len(shop)])
    shows = dict(
        zip(THINGS, source.uniform(0, [0.2, 0.16, 0.12, 0.05, 0.05]).round(2), strict=True)
    )
    facts = taken(2012 + number % 2 * 7, LISBON if number % 3 else NICE)
    title = " ".join(source.choice([shop, "dog", "beach", "red", "Emma", f"K{len(shop)}00"], 2))
    item = f"{shop}-{number}", {"shop": shop, "title": title, "family": number % 90}
    return imagine(library, f"/{shop}/{number}", shows, facts, item, **options)


def search(library, q, scope=WHOLE_LIBRARY, **options):
    return search_by_text(library, TextSearch(q=q, **options), scope)


def at_home(library, q, **options):
    """The matches' names, the others' names, and the whole answer."""
    found = search(library, q, folder="/home", **options)
    names = [Path(result.path).name for result in found.results]
    count = sum(bool(result.match) for result in found.results)
    assert all(result.match for result in found.results[:count])
    return "".join(names[:count]), "".join(names[count:]), found


def test_what_fits_and_matches_comes_first_then_what_only_matches_then_the_rest(library):
    matches, others, found = at_home(library, "beach in Portugal 2019")
    assert (matches, others[:2], len(others)) == ("1", "23", 7)
    assert [(result.fits, round(result.score, 2)) for result in found.results[:2]] == [
        (True, 0.12),
        (False, 0.14),
    ]
    assert [tuple(guess.model_dump().values()) for guess in found.understood] == [
        ("Portugal", "place", "Portugal"),
        ("2019", "date", "2019"),
    ]
    assert found.notice is None


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("Portugal", "12"),
        ("photos from 2012", "25"),
        ("Anna's birthday", "7"),
        ("Rose at the beach", "2"),
        ("beach not in Portugal", "3"),
        ("beach without Rose", "13"),
        ("dog not on grass", "58"),
    ],
)
def test_the_matches_are_what_was_asked_for(library, q, expected):
    assert "".join(sorted(at_home(library, q)[0])) == expected
    assert at_home(library, q, only_matches=True)[1] == ""


def test_with_no_dog_in_portugal_it_shows_dogs_elsewhere_and_says_so(library):
    matches, others, found = at_home(library, "dog in Portugal")
    assert (matches, others[:2]) == ("", "45")
    assert found.notice.startswith("No photo of “dog” fits “Portugal”.")
    assert at_home(library, "dog in Portugal", offset=3)[2].notice == found.notice


def test_asking_for_a_video_leaves_the_photos_out(library):
    assert at_home(library, "video of a dog")[:2] == ("", "6")
    assert at_home(library, "videos")[:2] == ("6", "")
    assert at_home(library, "video of a dog", media="photo")[0].startswith("45")


def test_a_filter_overrules_a_guess(library):
    matches, _, found = at_home(library, "beach in Portugal 2019", place="Spain")
    assert (matches, [guess.kind for guess in found.understood]) == ("3", ["date"])


def test_plain_and_literal_leave_the_words_alone(library):
    found = at_home(library, "beach in Portugal", plain=True)[2]
    scores = [result.score for result in found.results]
    assert (found.understood, scores) == ([], sorted(scores, reverse=True))
    found = at_home(library, "beach in Portugal 2019", literal=["portugal"])[2]
    assert [guess.text for guess in found.understood] == ["2019"]


def test_an_everyday_word_in_a_name_follows_the_photos_that_show_it(library):
    assert at_home(library, "dog")[0] == "458"


@pytest.mark.parametrize("q", ["ZX300", "zx-300 headphones", "Sony ZX300"])
def test_a_code_wins_where_it_is_exact(library, q):
    found = search(library, q, where=["shop:small"]).results
    assert (found[0].items[0].key, [result.match for result in found]) == (
        "a",
        [True, False, False],
    )


def test_a_batch_and_a_single_term_answer_as_the_search_does(library):
    texts = ["dog in Nice", "beach without grass"]
    batch = BatchSearch(searches=[{"terms": [{"text": text}]} for text in texts])
    assert search_in_batch(library, batch).searches == [search(library, text) for text in texts]


QUERIES = st.sampled_from(
    [
        "dog",
        "dog in Portugal 2019",
        "dog on a beach",
        "dog without grass",
        "beach not in Nice",
        "Emma's dog",
        "K400",
        "K600 beach",
        "theirs",
        "Portugal without dog",
    ]
)
OPTIONS = st.fixed_dictionaries(
    {"only_matches": st.booleans(), "group_by": st.sampled_from([None, "family"])},
    optional={"min_score": st.just(0.05), "words": st.just("red")},
)


@settings(max_examples=15)
@given(QUERIES, OPTIONS, st.integers(60, 400))
def test_pages_of_any_size_join_into_one_list(library, q, options, size):
    whole = search(library, q, k=1000, **options).results
    sizes = [1, 19, *[size] * (len(whole) // size + 1)]
    pages = [
        search(library, q, k=k, offset=sum(sizes[:number]), **options).results
        for number, k in enumerate(sizes)
    ]
    assert [result for page in pages for result in page] == whole
    flags = [result.match for result in whole]
    assert flags == sorted(flags, reverse=True)
    if options == {"only_matches": False, "group_by": None}:
        assert len({result.id for result in whole}) == len(whole) == 711


@settings(max_examples=10)
@given(st.lists(QUERIES, min_size=3, max_size=3), OPTIONS, st.integers(1, 80), st.booleans())
def test_another_tenants_items_change_no_answer(library, texts, options, count, by_token):
    token = Scope(conditions=tuple(parse_where(["shop:ours"])), items_only=True, restricted=True)
    asked = {"scope": token} if by_token else {"where": ["shop:ours"]}
    before = [search(library, q, k=150, **asked, **options) for q in texts]
    # Every other one is a photo that our shop has too.
    theirs = [
        crowd_member(library, "theirs", n, same_as=f"/ours/{n}" if n % 2 else None)
        for n in range(count)
    ]
    store(library, theirs)
    try:
        assert [search(library, q, k=150, **asked, **options) for q in texts] == before
    finally:
        with library.catalog.write() as db:
            change_items(db, [], [item.key for *_, item in theirs])
            remove_files(db, [file.path for file, *_ in theirs])


@pytest.mark.parametrize("q", ["Portugal 2019", "Anna", "headphones not in Lisbon", '"Anna Lee"'])
def test_a_token_gets_the_same_answer_whatever_the_owner_knows(library, q):
    token = Scope(conditions=tuple(parse_where(["shop:small"])), items_only=True, restricted=True)
    known = search(library, q, token)
    assert {guess.kind for guess in known.understood} <= {"exclusion"}

    def rewrite(facts):
        photos = [(key, cosine) for key, cosine in zip("abc", (0.01, 0.14, 0), strict=True)]
        store(
            library,
            [imagine(library, f"/shop/{k}", showing(headphones=c), facts) for k, c in photos],
        )

    rewrite(PLAIN)
    try:
        assert not search(library, "Anna", where=["shop:small"]).understood
        assert search(library, q, token) == known
    finally:
        rewrite(taken(2019, LISBON, **tagged("Anna Lee")))


def suggested(library, q, scope=WHOLE_LIBRARY, **options):
    found = suggestions_for(library, SuggestionRequest(q=q, **options), scope).suggestions
    return [(suggestion.kind, suggestion.q, suggestion.photos) for suggestion in found]


def test_the_end_of_a_query_is_completed_with_places_and_people_in_scope(library):
    assert suggested(library, "a dog, LIS", folder="/home") == [
        ("place", "a dog, Lisbon", 2),
        ("person", "a dog, Lisa Simon", 1),
    ]
    assert suggested(library, "with rose gr") == [("person", "with Rose Green", 1)]
    assert suggested(library, "simo") == [("person", "Lisa Simon", 1)]
    assert suggested(library, "madr", folder="/shop") == suggested(library, " %") == []
    assert suggested(library, "lis", Scope(restricted=True)) == []


def test_the_command_says_what_it_understood_and_takes_plain(library):
    def run(*words):
        return command(library.directory, "search", "dog in Portugal", "--folder", "/home", *words)

    understood = run("--literal", "dog")
    assert "Understood place: Portugal" in understood.stderr
    assert "No photo of “dog” fits “Portugal”" in understood.stderr
    assert json.loads(run("--plain", "--json").stdout)["understood"] == []
