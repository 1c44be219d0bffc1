"""Each filter in SQL, by both of its routes, against the same said plainly in Python."""

import math
import random
import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select, update

from indexer.catalog.conditions import OneOf
from indexer.catalog.files import FileRecord, store_files
from indexer.catalog.filters import Filter
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.catalog.schema import entries, files
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection
from indexer.catalog.terms import camera_term, words_in
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from service.search.where import parse_where
from tests.support.synthetic_photos import PLAIN, SPACE, add_photos, name

COUNT = 200
SPOTS = {"Portugal": (38.71, -9.14), "Japan": (35.68, 139.76), None: (None, None)}
WHERE = {
    "colour:red": lambda colour: colour == "red",
    "colour=red|7": lambda colour: colour in ("red", 7),
    "colour:007": lambda colour: colour == "007",
    "colour:dark": lambda colour: False,
    "colour!=red|7": lambda colour: colour not in ("red", 7),
    "price<2.5": lambda price: float(price) < 2.5,
    "price<=2.5": lambda price: float(price) <= 2.5,
    "price>1": lambda price: float(price) > 1,
    "price>=3": lambda price: float(price) >= 3,
    "tags:sale": lambda tags: "sale" in tags,
    "tags:new": lambda tags: "new" in tags,
    "tags!=sale": lambda tags: "sale" not in tags,
    "tags>5": lambda tags: 8 in tags,
    "listed>=2026-03-01": lambda listed: listed[:7] == "2026-03",
    "listed<=2026-03-01": lambda listed: listed[:10] <= "2026-03-01",
    "listed>2026-02": lambda listed: listed[:7] == "2026-03",
    "listed<2026-03-02T01:00Z": lambda listed: listed in ("2026-02-28", "2026-03-01"),
}


@cache
def about(number):
    pick = random.Random(number).choice
    country = pick(list(SPOTS))
    north, east = SPOTS[country]
    taken = pick([None, datetime(2020, 3, 14) + timedelta(seconds=pick([-1, 0, 86399, 86400]))])
    size, camera = pick([(4, 3), (3, 4), (3, 3), (9, 3)]), pick([None, "Acme X1", "Acme X1 Pro"])
    north = north and north + pick([0, 0.005, 0.02])
    metadata = {"colour": pick(["red", "Red", "dark red", 7, "007"]), "price": pick([1, 2.5, "3"])}
    metadata["tags"] = pick([None, [], ["sale"], ["sale", "new", 2], ["new", 2, 8]])
    metadata["listed"] = pick([None, "2026-02-28", "2026-03-01", "2026-03-01T23:30-05:00", "soon"])
    return {
        "path": f"/{pick(['a', 'a/b', 'ab'])}/{pick(['cat', 'catalog', 'Café'])} {number}.jpg",
        "facts": Facts(pick(["JPEG", "HEIF"]), *size, taken, camera, north, east),
        "country": country,
        "metadata": pick([metadata, None]),
    }


def meets(metadata, condition):
    value = metadata.get(re.match(r"\w+", condition)[0])
    return value is not None and bool(WHERE[condition](value))


def as_filter(asked):
    facts = dict(asked)
    folder, where = facts.pop("folder", None), parse_where(facts.pop("where", []))
    scope = Scope(key_prefix=facts.pop("key_prefix", ""), items_only=facts.pop("items_only", False))
    return Filter(scope.narrowed(folder, where), **facts)


def passes(photo, asked):
    facts, metadata = photo["facts"], photo["metadata"] or {}
    day = facts.taken_at and facts.taken_at.date()
    words = words_in(" ".join([photo["path"], *map(str, metadata.values())]))
    shapes = {(4, 3): "landscape", (3, 4): "portrait", (3, 3): "square"}
    checks = {
        "folder": lambda folder: photo["path"].startswith(f"{folder}/"),
        "key_prefix": lambda prefix: metadata and photo["path"].startswith(prefix),
        "items_only": lambda _: metadata,
        "taken_from": lambda first: day and day >= first,
        "taken_to": lambda last: day and day <= last,
        "camera": lambda said: (
            facts.camera
            and (facts.camera == "Acme X1" if said == "acme x1" else said in facts.camera)
        ),
        "place": lambda place: photo["country"] == place,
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
        "where": lambda conditions: all(meets(metadata, condition) for condition in conditions),
    }
    return all(checks[part](value) for part, value in asked.items())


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
    "where": st.lists(st.sampled_from(list(WHERE)), max_size=3),
    "key_prefix": st.sampled_from(["/a", "/a/", "/a/C", "/A"]),
    "items_only": st.just(True),
}
FILTERS = st.sets(st.sampled_from(list(CLAUSES)), max_size=3).flatmap(
    lambda parts: st.fixed_dictionaries({part: CLAUSES[part] for part in sorted(parts)})
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory, database):
    directory = tmp_path_factory.mktemp("filled")
    with Library(directory, directory, database_url=database()) as library:
        vectors = np.ones((COUNT, 2), np.float32)
        add_photos(library, vectors, 0, lambda n: about(n)["path"], lambda n: about(n)["facts"])
        listed = [photo for photo in map(about, range(COUNT)) if photo["metadata"]]
        with library.catalog.write() as db:
            change_items(db, [Item(one["path"], one["path"], one["metadata"]) for one in listed])
            set_hidden(db, name(0), True)
        yield library


@settings(max_examples=300)
@given(FILTERS, st.sampled_from([0, 3, 12, COUNT + 1]))
def test_a_filter_passes_exactly_the_photos_that_it_describes(filled, asked, few):
    expected = [n for n in range(1, COUNT) if passes(about(n), asked)]
    oldest = sorted(expected, key=lambda n: about(n)["facts"].taken_at or datetime.max)
    newest = sorted(
        expected, key=lambda n: about(n)["facts"].taken_at or datetime.min, reverse=True
    )
    with filled.catalog.read() as db:
        selection = Selection(db, as_filter(asked))
        selection.few = few
        assert list(selection.by_date()) == list(map(name, newest))
        assert list(selection.by_date(oldest_first=True)) == list(map(name, oldest))
        assert selection.count(at_most=50) == min(50, len(expected))
        assert selection.estimated_count(at_most=10**5) == len(expected)  # All are in its sample.
        assert selection.has_photos() == bool(expected)
        points = list(selection.date_points(False))
        for place in range(len(points))[::47]:
            assert list(selection.date_points(False, points[place])) == points[place:]
            assert list(selection.date_points(False, points[place], True)) == points[:place][::-1]
        for keys in (selection.keys(SPACE), range(COUNT + 1)):
            assert sorted(selection.among(keys).values()) == list(map(name, expected))
        assert len(selection.photos([name(n) for n in range(COUNT)])) == len(expected)


def test_broad_clauses_are_intersected_anew_when_photos_come(library, monkeypatch):
    monkeypatch.setattr("indexer.catalog.filters._PROBED", (1, 2))
    monkeypatch.setattr(Selection, "few", 4)

    def add(start, count, folder, camera):
        facts = replace(PLAIN, camera=camera)
        add_photos(library, np.ones((count, 2)), start, lambda n: f"/{folder}/{n}", lambda _: facts)

    def found(**asked):
        with library.catalog.read() as db:
            selection = Selection(db, Filter(Scope(folders=("/a",)), **asked))
            assert selection.narrowest
            return list(selection.by_date())

    add(0, 10, "a", "Leica")
    add(10, 10, "b", "Nikon")
    add(20, 1, "a", "Nikon Zf")
    assert found(camera="Nikon") == found(refused=((camera_term("Leica"),),)) == [name(20)]
    add(21, 1, "a", "Nikon")  # The folder now has a camera with just that name.
    assert found(camera="Nikon") == [name(21)]


@pytest.mark.parametrize("condition", WHERE)
def test_a_condition_means_the_same_in_sql_and_of_one_item(filled, condition):
    wanted, photos = as_filter({"where": [condition]}), {n: about(n) for n in range(1, COUNT)}
    metadata = {name(n): photo["metadata"] or {} for n, photo in photos.items()}
    expected = [photo_id for photo_id in metadata if meets(metadata[photo_id], condition)]
    with filled.catalog.read() as db:
        assert sorted(Selection(db, wanted).by_date()) == expected
    holds = wanted.scope.holds_item
    assert [photo_id for photo_id in metadata if holds("", "/", metadata[photo_id])] == expected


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
    wanted = Filter(
        Scope(conditions=(OneOf("colour", (value,)),)),
        words=f"zz{words}",
        place=value,
        camera=value,
    )
    with filled.catalog.read() as db:
        assert list(Selection(db, wanted).by_date()) == []


def test_changing_one_of_a_pictures_many_items_rewrites_one_entry(library):
    add_photos(library, np.ones((1, 2), np.float32))
    with library.catalog.write() as db:
        change_items(db, [Item(f"sku-{n:04}", "/0", {"n": n}) for n in range(1000)])
        before = set(db.scalars(select(entries.c.id)))
        change_items(db, [Item("sku-0500", "/0", {"n": -1})], gone=["sku-0000"])
        after = set(db.scalars(select(entries.c.id)))
        (photo,) = Selection(db, Filter()).photos([name(0)], most_items=3).values()
        patched = Selection(db, as_filter({"where": ["n<0"]})).photos([name(0)], most_items=3)
    assert (len(before - after), len(after - before)) == (2, 1)
    assert [item.key for item in photo.items] == ["sku-0001", "sku-0002", "sku-0003"]
    assert (photo.unlisted_items, [item.key for item in patched[name(0)].items]) == (
        996,
        ["sku-0500"],
    )


def test_another_file_of_such_a_picture_rewrites_its_entries_only_if_they_change(library):
    add_photos(library, np.ones((1, 2), np.float32))
    dated = {"xmp": {"taken_at": "1999-01-01T00:00:00"}}
    with library.catalog.write() as db:
        db.execute(update(files).values(stamp="seen"))
        change_items(db, [Item(f"sku-{n}", "/0", {}) for n in range(200)])
        for path, hints, rewritten in (("/copy", None, 0), ("/0", dated, 200), ("/more", None, 0)):
            ids = select(entries.c.id).where(entries.c.path == "/0")
            before = set(db.scalars(ids))
            store_files(db, [FileRecord(path, "seen", name(0), hints=hints)])
            assert len(set(db.scalars(ids)) - before) == rewritten
        (photo,) = Selection(db, Filter(taken_to=date(2000, 1, 1))).photos([name(0)]).values()
    assert (photo.paths, len(photo.items)) == (["/0"], 200)


def test_a_photo_whose_files_disagree_is_listed_once_at_the_date_that_it_shows(library):
    add_photos(
        library,
        np.ones((3, 2), np.float32),
        path=lambda n: f"/a/{n}",
        facts=lambda n: replace(PLAIN, taken_at=datetime(2010 + n, 1, 1)),
    )
    corrected = {"xmp": {"taken_at": "1999-01-01T00:00:00"}}
    with library.catalog.write() as db:
        db.execute(update(files).values(stamp="seen"))
        store_files(db, [FileRecord("/b/2", "seen", name(2), hints=corrected)])
        for asked, expected in (({}, [1, 0, 2]), ({"folder": "/a"}, [2, 1, 0])):
            selection = Selection(db, as_filter(asked))
            assert list(selection.by_date()) == list(map(name, expected))
            assert list(selection.by_date(oldest_first=True)) == list(map(name, expected[::-1]))


@pytest.mark.parametrize("few", [0, 10**6])
def test_an_estimate_counts_a_photo_with_many_files_once(library, monkeypatch, few):
    monkeypatch.setattr("indexer.catalog.selection._SAMPLE", 200)
    add_photos(library, np.ones((600, 2), np.float32), path=lambda n: f"/a/{n}")
    copies = [FileRecord(f"/a/{n} {m}", "", name(n)) for n in range(100) for m in range(9)]
    outside = [FileRecord(f"/b/{n}", "", name(n)) for n in range(600)]
    with library.catalog.write() as db:
        store_files(db, copies + outside)
        selection = Selection(db, as_filter({"folder": "/a"}))
        selection.few = few
        assert selection.estimated_count(at_most=10**5) == pytest.approx(600, rel=0.1)
        assert selection.estimated_count(at_most=300) == 300
