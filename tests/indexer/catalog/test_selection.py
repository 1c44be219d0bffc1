"""Each filter in SQL, by both of its routes, against the same said plainly in Python."""

import math
import operator
import random
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.catalog.filters import Filter
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.catalog.selection import Selection
from indexer.catalog.terms import words_in
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from tests.support.synthetic_photos import SPACE, add_photos, name

COUNT = 200
SPOTS = {"Portugal": (38.71, -9.14), "Japan": (35.68, 139.76), None: (None, None)}
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def about(number):
    pick = random.Random(number).choice
    country = pick(list(SPOTS))
    north, east = SPOTS[country]
    taken = pick([None, datetime(2020, 3, 14) + timedelta(seconds=pick([-1, 0, 86399, 86400]))])
    size, camera = pick([(4, 3), (3, 4), (3, 3), (9, 3)]), pick([None, "Acme X1", "Acme X1 Pro"])
    north = north and north + pick([0, 0.005, 0.02])
    metadata = {"colour": pick(["red", "Red", "dark red", 7, "007"]), "price": pick([1, 2.5, "3"])}
    return {
        "path": f"/{pick(['a', 'a/b', 'ab'])}/{pick(['cat', 'catalog', 'Café'])} {number}.jpg",
        "facts": Facts(pick(["JPEG", "HEIF"]), *size, taken, camera, north, east),
        "country": country,
        "metadata": pick([metadata, None]),
    }


def passes(it, wanted):
    facts, metadata = it["facts"], it["metadata"] or {}
    day = facts.taken_at and facts.taken_at.date()
    words = words_in(" ".join([it["path"], *map(str, metadata.values())]))
    shapes = {(4, 3): "landscape", (3, 4): "portrait", (3, 3): "square"}
    checks = {
        "folder": lambda folder: it["path"].startswith(f"{folder}/"),
        "taken_from": lambda first: day and day >= first,
        "taken_to": lambda last: day and day <= last,
        "camera": lambda said: (
            facts.camera
            and (facts.camera == "Acme X1" if said == "acme x1" else said in facts.camera)
        ),
        "place": lambda place: it["country"] == place,
        "near": lambda at: (
            facts.latitude and math.dist(at[:2], (facts.latitude, facts.longitude)) * 111.2 <= at[2]
        ),
        "shape": lambda shape: (
            shape in shapes.get((facts.width, facts.height), "landscape panorama")
        ),
        "format": lambda format: facts.format == {"jpg": "JPEG", "heic": "HEIF"}[format],
        "words": lambda said: all(
            any(word == part or (part[-1] == "*" and word.startswith(part[:-1])) for word in words)
            for part in said.split()
        ),
        "one_of": lambda all_: all(str(metadata.get(field)) in values for field, values in all_),
        "bounds": lambda all_: all(
            field in metadata and COMPARE[how](float(metadata[field]), bound)
            for field, how, bound in all_
        ),
    }
    return all(checks[part](value) for part, value in vars(wanted).items() if value)


DAYS = st.sampled_from([date(2020, 3, day) for day in (13, 14, 15)])
CLAUSES = {
    "folder": st.sampled_from(["/a", "/a/b", "/ab", "/b"]),
    "taken_from": DAYS,
    "taken_to": DAYS,
    "camera": st.sampled_from(["acme x1", "X1", "Pro", "Other"]),
    "place": st.sampled_from(["Portugal", "Japan", "Peru"]),
    "near": st.tuples(st.just(38.71), st.just(-9.14), st.sampled_from([0.1, 1, 3])),
    "shape": st.sampled_from(["landscape", "portrait", "square", "panorama"]),
    "format": st.sampled_from(["jpg", "heic"]),
    "words": st.sampled_from(["cat", "cat*", "cafe", "red cat", "dark", "ab", "c*", "dog"]),
    "one_of": st.sampled_from([("red",), ("red", "7"), ("007",), ("dark",)]).map(
        lambda values: (("colour", values),)
    ),
    "bounds": st.lists(
        st.tuples(st.just("price"), st.sampled_from(list(COMPARE)), st.sampled_from([1, 2.5, 3])),
        max_size=2,
    ).map(tuple),
}
FILTERS = st.sets(st.sampled_from(list(CLAUSES)), max_size=3).flatmap(
    lambda parts: st.builds(Filter, **{part: CLAUSES[part] for part in sorted(parts)})
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory, database):
    directory = tmp_path_factory.mktemp("filled")
    with Library(directory, directory, database_url=database()) as library:
        vectors = np.ones((COUNT, 2), np.float32)
        add_photos(library, vectors, 0, lambda n: about(n)["path"], lambda n: about(n)["facts"])
        listed = [it for it in map(about, range(COUNT)) if it["metadata"]]
        with library.catalog.write() as db:
            change_items(db, [Item(it["path"], it["path"], it["metadata"]) for it in listed])
            set_hidden(db, name(0), True)
        yield library


@settings(max_examples=300)
@given(FILTERS, st.booleans())
def test_a_filter_passes_exactly_the_photos_that_it_describes(filled, wanted, listed):
    expected = [n for n in range(1, COUNT) if passes(about(n), wanted)]
    newest = sorted(
        expected, key=lambda n: about(n)["facts"].taken_at or datetime.min, reverse=True
    )
    with filled.catalog.read() as db:
        selection = Selection(db, wanted)
        selection.few = COUNT + 1 if listed else 0
        assert list(selection.newest_first()) == list(map(name, newest))
        for keys in (selection.keys(SPACE), range(COUNT + 1)):
            assert sorted(selection.among(keys).values()) == list(map(name, expected))
        assert len(selection.photos([name(n) for n in range(COUNT)])) == len(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("IMG_0042.JPG", ["img", "0042", "jpg"]),
        ("Lisbon2019", ["lisbon", "2019"]),
        ("Große Straße, ŁÓDŹ; Cafe\u0301", ["grosse", "strasse", "lodz", "cafe"]),
        ("東京の夜 Ёлка", ["東", "京", "の", "夜", "елка"]),
        ("\"x\" OR '%_§*' \udcff", ["x", "or"]),
    ],
)
def test_text_is_split_and_folded_into_words(text, words):
    assert words_in(text) == words


@given(st.text(max_size=12), st.text(max_size=12))
def test_no_text_is_taken_for_the_databases_own_syntax(filled, words, value):
    wanted = Filter(words=f"zz{words}", place=value, camera=value, one_of=(("colour", (value,)),))
    with filled.catalog.read() as db:
        assert list(Selection(db, wanted).newest_first()) == []
