"""The columns in memory against plain counting, while the catalog changes under them."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np

from indexer.catalog.facet_counts import FacetCounter
from indexer.catalog.filters import Filter
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection
from service.search.where import parse_where
from tests.support.synthetic_photos import PLAIN, add_photos, name

WHERE = [[], ["size:1"], ["tags:sale", "size!=1"], ["size>=2"], ["tags:none"]]


def listed(value):
    return [] if value is None else value if isinstance(value, list) else [value]


def test_counts_follow_the_catalog_through_changes(library):
    source, counter, count = random.Random(1), FacetCounter(most_values=500), 0
    for _ in range(12):
        add_photos(
            library,
            np.ones((5, 2), np.float32),
            count,
            facts=lambda n: replace(PLAIN, camera=[None, "A", "B"][n % 3]),
        )
        count += 5
        new = {
            f"k{source.randrange(40)}": {
                "size": source.choice([1, 1.0, 2, 2.5, True, "L", None]),
                source.choice(["Tags", "Tags", "TAGS"]): source.choice(
                    [[], ["sale"], ["sale", "new", "sale"], "new"]
                ),
            }
            for _ in range(8)
        }
        gone = {f"k{source.randrange(40)}" for _ in range(3)} - set(new)
        with library.catalog.write() as db:
            put = [Item(key, f"/{source.randrange(count)}", new[key]) for key in new]
            change_items(db, put, list(gone))
            set_hidden(db, name(source.randrange(count)), source.random() < 0.6)
        for where in WHERE:
            wanted = Filter(Scope(conditions=parse_where(where)), words=source.choice([None, "k"]))
            some = source.choice([None, list(map(name, source.sample(range(count), 4)))])
            with library.catalog.read() as db:
                selection = Selection(db, wanted)
                selection.few = source.choice([0, 1000])
                counts = counter.count(db, selection, ["size", "tags"], None, some)
                grouped = counter.count(db, selection, [], "size", some)
                photos = selection.photos(some or list(map(name, range(count))))
                check(counts, grouped.results, list(photos.values()))


def check(counts, groups, photos):
    items = [item.metadata for photo in photos for item in photo.items]
    assert (counts.results, counts.items) == (len(photos), len(items))
    cameras = Counter(photo.facts.camera for photo in photos if photo.facts.camera)
    assert counts.facts["camera"] == sorted(cameras.items(), key=lambda pair: (-pair[1], pair[0]))
    items = [{name.lower(): value for name, value in item.items()} for item in items]
    for field in ("size", "tags"):
        values = (value for item in items for value in set(listed(item[field])))
        plain = Counter((value is True, value) for value in values)
        assert {(value is True, value): n for value, n in counts.fields[field]} == plain
    sizes = {(item["size"] is True, item["size"]) for item in items if item["size"] is not None}
    alone = [
        photo
        for photo in photos
        if not photo.items or any(item.metadata["size"] is None for item in photo.items)
    ]
    assert groups == len(sizes) + len(alone)
