"""What is understood of a query, in a catalog that holds facts that it could be mistaken for."""

from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.catalog.filters import Filter
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.library import Library
from service.search.understanding.holdings import Holdings
from service.search.understanding.interpretation import interpret
from tests.support.synthetic_photos import PLAIN, add_photos

TODAY = date(2021, 7, 10)
# A name, a day, a position, a camera and a path.
PHOTOS = [
    ("lisbon", "2019-05-02", (38.71, -9.14), "Apple iPhone 13", "/a/IMG_0747.jpg"),
    ("porto", "2012-08-20", (41.15, -8.61), "Canon EOS 5D", "/a/1.jpg"),
    ("nice", "2019-12-25", (43.70, 7.27), None, "/a/2.jpg"),
    ("izmir", "2020-07-04", (38.42, 27.14), None, "/a/3.jpg"),
    ("reading", "2020-01-15", (51.455, -0.971), None, "/a/4.jpg"),
    ("bath", "2021-06-30", (51.378, -2.359), None, "/a/5.jpg"),
    ("sydney", "2020-01-20", (-33.87, 151.21), None, "/a/6.jpg"),
    ("brussels", "1965-03-03", (50.85, 4.35), None, "/a/7.jpg"),
    ("essen", "2020-12-25", (51.456, 7.012), None, "/a/8.jpg"),
    ("yosemite", None, (37.745, -119.59), None, "/a/12.jpg"),
    ("calendar", None, None, None, "/b/wall calendar 2012 red"),
    ("video", None, None, None, "/a/13.mp4"),
    ("birthday", None, None, None, "/b/Anna 5th birthday/9.jpg"),
    ("code", None, None, None, "/b/MDR-ZX300 headphones.jpg"),
    ("no gps", None, None, None, "/b/Portugal/10.jpg"),
    ("strand", None, None, None, "/b/Urlaub mit Hund am Meer/11.jpg"),
    ("rio", None, (-22.9, -43.2), None, "/a/14.jpg"),
    ("grasse", None, (43.658, 6.925), None, "/a/15.jpg"),
    ("scans", None, None, None, "/b/Christmas parties/16.jpg"),
    ("april", None, None, None, "/a/17.jpg"),
]


@pytest.fixture(scope="module")
def db(tmp_path_factory, database):
    def facts(number):
        _, day, position, camera, _ = PHOTOS[number]
        latitude, longitude = position or (None, None)
        taken_at = day and datetime.fromisoformat(f"{day} 12:00")
        return replace(
            replace(PLAIN, duration=3.0) if PHOTOS[number][0] == "video" else PLAIN,
            taken_at=taken_at,
            camera=camera,
            people=("April", "June") if PHOTOS[number][0] == "april" else (),
            latitude=latitude,
            longitude=longitude,
        )

    directory = tmp_path_factory.mktemp("facts")
    with Library(directory / "library", directory, database_url=database()) as library:
        vectors = np.eye(len(PHOTOS), dtype="f")
        add_photos(library, vectors, path=lambda number: PHOTOS[number][4], facts=facts)
        with library.catalog.read() as db:
            yield db


def read(db, text, scope=WHOLE_LIBRARY, **options):
    return interpret(text, Holdings(db, scope), today=TODAY, **options)


def fitting(db, meaning):
    selection = Selection(
        db, Filter(required=meaning.limits + meaning.required, refused=meaning.refused)
    )
    return {PHOTOS[int(photo_id)][0] for photo_id in selection.by_date()}


@pytest.mark.parametrize(
    ("text", "sentence", "kinds", "photos"),
    [
        ("beach in Portugal 2019", "beach", "place date", "lisbon"),
        ("photos of dogs taken in portugal in 2012", "dogs", "place date", "porto"),
        ("a dog in Porto, Portugal on a beach", "a dog on a beach", "place place", "porto"),
        ("Portugal", None, "place", "lisbon,porto,no gps"),
        ("Lisbon tram", "tram", "place", "lisbon"),
        ("cats in France or Turkey", "cats", "place place", "nice,grasse,izmir"),
        ("Lisbon, Porto and Nice", None, "place place place", "lisbon,porto,nice"),
        ("a view of Nice", "a view", "place", "nice"),
        ("nice france", None, "place place", "nice"),
        ("beach turkey 2020", "beach turkey", "place date", "izmir"),
        ("baby in bath", "baby in bath", "place", "bath"),
        ("pubs in the United Kingdom", "pubs", "place", "reading,bath"),
        ("bears in Yosemite", "bears", "place", "yosemite"),
        ("Lisboa", None, "place", "lisbon"),
        ("calendar 2012", "calendar", "date", "porto,calendar"),
        ("a video of a train", "a train", "media", "video"),
        ("train videos", "train", "media", "video"),
        ("clips of dogs", "dogs", "media", "video"),
        ("videos", None, "media", "video"),
        ("Katze in Essen", "Katze", "place", "essen"),
        ("photos from 2012", None, "date", "porto"),
        ("a dog in May", "a dog", "date", "lisbon"),
        ("dog may 2019", "dog", "date", "lisbon"),
        ("snow january", "snow", "date", "reading,sydney"),
        ("2 May 2019", None, "date", "lisbon"),
        ("May 2nd, 2019", None, "date", "lisbon"),
        ("2019-05-02", None, "date", "lisbon"),
        ("5/2/2019", None, "date", "lisbon"),
        ("4th of July", None, "date", "izmir"),
        ("Katze im Dezember 2019", "Katze", "date", "nice"),
        ("août 2012", None, "date", "porto"),
        ("2019年5月", None, "date", "lisbon"),
        ("cats 2012-2019", "cats", "date", "porto,lisbon,nice"),
        ("between 2012 and 2019", None, "date", "porto,lisbon,nice"),
        ("2012 and 2021", None, "date date", "porto,bath"),
        ("from May to December 2019", None, "date", "lisbon,nice"),
        ("June-August", None, "date", "porto,izmir,bath"),
        ("cars before 2019", "cars", "date", "porto,brussels"),
        ("since December 2020", None, "date", "essen,bath"),
        ("cars from the 60s", "cars", "date", "brussels"),
        ("boats in the summer", "boats", "date", "porto,izmir,bath,sydney"),
        ("winter 2019", None, "date", "nice,reading"),
        ("boats last summer", "boats", "date", "izmir"),
        ("this summer", None, "date", "bath"),
        ("last year", None, "date", "izmir,reading,sydney,essen"),
        ("last week", None, "date", "bath"),
        ("2 years ago", None, "date", "lisbon,nice"),
        ("Christmas", None, "date", "nice,essen,scans"),
        ("Christmas in Nice", None, "date place", "nice"),
        ("beach in Rio de Janeiro", "beach", "place", "rio"),
        ("June at the beach", "the beach", "person", "april"),
        ("boats in June", "boats", "date", "bath"),
        ("May and June", None, "date date", "lisbon,bath"),
        ("Anna's birthday in Las Vegas", "birthday in Las Vegas", "word", "birthday"),
        ("30 June", None, "date", "bath"),
        ("1-5 May 2019", None, "date", "lisbon"),
        ("dogs from May 1 to 5, 2019", "dogs", "date", "lisbon"),
        ("January or May 2020", None, "date", "reading,sydney"),
        ("Christmas 2019 and 2020", None, "date", "nice,essen"),
        ("winter 2019/20", None, "date", "nice,reading"),
        ("2018-19", None, "date", "lisbon,nice"),
        ("2012-08", None, "date", "porto"),
        ("cars from the 1960's", "cars", "date", "brussels"),
        ("snow in early 2020", "snow", "date", "reading,sydney"),
        ("cars prior to 2012", "cars", "date", "brussels"),
        ("2021 onwards", None, "date", "bath"),
        ("the past year", None, "date", "essen,bath"),
        ("été 2012", None, "date", "porto"),
        ("shot on my iPhone", None, "camera", "lisbon"),
        ("our trip to Lisbon", None, "place", "lisbon"),
        ("a road trip to Lisbon", "a road trip", "place", "lisbon"),
        ("a train in a video", "a train", "media", "video"),
        ("dinner at Christmas 2019", "dinner", "date", "nice"),
        ("last christmas", None, "date", "essen"),
        ("Christmas tree 2020", "Christmas tree", "date", "izmir,reading,sydney,essen"),
        ("dogs taken with my iPhone 13", "dogs", "camera", "lisbon"),
        ("sunset canon", "sunset", "camera", "porto"),
        ("Anna's birthday", "birthday", "word", "birthday"),
        ("anna at the beach", "anna at the beach", "word", "birthday"),
        ("ZX300", None, "code", "code"),
        ("black zx-300", "black", "code", "code"),
        ("IMG_0747.jpg", None, "code", "lisbon"),
        ('cake "5th birthday"', 'cake "5th birthday"', "phrase", "birthday"),
        ("2019 outside Portugal", None, "date place", "nice"),
        ("2019 not in Lisbon, Portugal", None, "date place", "nice"),
        ("2019 not in Portugal", None, "date place", "nice"),
        ("Portugal but not Porto or 2019", None, "place place date", "no gps"),
    ],
)
def test_facts_are_understood_and_leave_the_sentence(db, text, sentence, kinds, photos):
    meaning = read(db, text)
    assert [guess.kind for guess in meaning.guesses] == kinds.split()
    assert (meaning.sentence if meaning.has_words else None) == sentence
    assert fitting(db, meaning) == set(photos.split(","))


@pytest.mark.parametrize(
    "text",
    [
        "a nice view",
        "Nice view",
        "A Nice View",
        "nice dog",
        "turkey sandwich",
        "Turkey sandwich",
        "roast turkey",
        "a turkey",
        "reading a book",
        "Reading a book",
        "a girl reading",
        "a dog may jump",
        "a baby in the bath",
        "bubble bath",
        "people march in the street",
        "Brussels sprouts",
        "Christmas tree",
        "a girl in summer clothes",
        "children fall",
        "a 1965 Mustang",
        "a woman holding an iPhone",
        "iphone case",
        "boeing 747",
        "5th avenue",
        "birthday",
        "a no parking sign",
        "do not enter",
        "dog in Spain in 1987",
        "dog not in Spain",
        "dog not from 1987",
        '"Nice" written on a wall',
        "Ein Hund wartet am Meer auf sein Essen.",
        "30 February",
        "video game",
        "a boy watching videos",
        "a paper clip",
        "grass",
        "a cow in grass",
        "bat",
        "Christmas lights",
        "late night",
        "a man in his 60s",
    ],
)
def test_a_sentence_that_only_sounds_like_facts_stays_as_typed(db, text):
    meaning = read(db, text)
    assert (meaning.guesses, meaning.sentence, meaning.has_words) == ((), text, True)


@pytest.mark.parametrize(
    ("text", "sentence", "things"),
    [
        ("dog not on grass", "dog", ["grass"]),
        ("a dog that is not on the grass", "a dog", ["grass"]),
        ("a dog without a leash on the beach", "a dog on the beach", ["leash"]),
        ("a street with no cars or people", "a street", ["cars", "people"]),
        ("a street without people, cars or bikes", "a street", ["people", "cars", "bikes"]),
        ("a street without people, at night", "a street at night", ["people"]),
        ("a man not wearing a hat", "a man", ["wearing a hat"]),
        ("a boy without a helmet riding a bike", "a boy riding a bike", ["helmet"]),
        ("beach without people in Portugal", "beach", ["people"]),
        ("Portugal without people", "Portugal", ["people"]),
        ("without people", "a photo", ["people"]),
    ],
)
def test_things_are_excluded(db, text, sentence, things):
    meaning = read(db, text)
    assert (meaning.sentence, meaning.excluded_things) == (sentence, things)


@pytest.mark.parametrize("word", ["party", "parties"])
def test_a_word_is_looked_for_in_the_singular_and_the_plural(db, word):
    assert read(db, word).words == ((("parties",),),)


def test_a_fact_outside_the_scope_is_none(db):
    assert not read(db, "Anna in Nice 2019", Scope(folders=("/b/Portugal",))).guesses


def test_a_token_understands_none_of_the_owners_facts_or_words(db):
    meaning = read(db, "Anna birthday ZX300 in Portugal 2019 on my iPhone", Scope(restricted=True))
    assert (meaning.guesses, any(meaning.words)) == ((), False)


def test_an_overruled_guess_leaves_the_sentence_and_asks_for_nothing(db):
    meaning = read(db, "beach in Portugal 2019", overruled=["place"])
    assert (meaning.sentence, fitting(db, meaning)) == ("beach", {"lisbon", "nice"})


PIECES = (
    "not without no in the a and or from to between last May 2019 2012-2019 31 of Nice nice "
    "Portugal Anna's dog \" , - . ZX300 iPhone summer Christmas new year before 9999 0 "
    "'60s 東京 ² % *"
)


@given(
    st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=9).map(" ".join)
    | st.text().filter(str.strip)
)
def test_any_text_is_read_and_its_guesses_can_all_be_made_literal(db, text):
    literal = []
    while guesses := (meaning := read(db, text, literal=literal)).guesses:
        assert meaning.sentence
        assert all(guess.text in text and guess.text not in literal for guess in guesses)
        fitting(db, meaning)
        literal += [guess.text for guess in guesses]
    assert meaning.sentence == text
