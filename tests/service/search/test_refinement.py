from itertools import count, islice

import pytest
from sqlalchemy import delete

from indexer.catalog import schema
from indexer.index.query_scan import Hit
from service.search.refinement import SHORTLIST, Refiner, region_weight
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from service.search.stored_regions import StoredRegions
from tests.support.running import index
from tests.support.samples import photo, save


def found(library, text, **options):
    return search_by_text(library, TextSearch(q=text, **options)).results


def test_a_small_thing_is_found_and_shown_where_it_is(library, folder):
    scene = photo("motorcycle_left").resize((640, 480))
    save(scene, folder / "1.jpg")
    scene.paste(photo("chelsea").resize((165, 120)), (450, 30))
    save(scene, folder / "2.jpg")
    index(library, folder)
    (best, other), plain = found(library, "cat"), found(library, "cat", plain=True)
    assert (best.path[-5:], best.match, other.match) == ("2.jpg", True, False)
    left, top, width, height = best.region
    assert (left + width / 2, top + height / 2) == pytest.approx((0.83, 0.19), abs=0.13)
    assert width * height < 0.15
    assert {hit.id: (hit.score, hit.region) for hit in plain} == {
        hit.id: (hit.score, None) for hit in (best, other)
    }
    with library.catalog.write() as db:
        db.execute(delete(schema.parts))
    assert [hit.id for hit in found(library, "cat")] == [hit.id for hit in plain]


def test_a_ranking_falls_throughout_and_is_read_no_further_than_needed(indexed):
    encoder = indexed.encoder()
    (vector,) = encoder.embed_texts(["cup"])
    with indexed.catalog.read() as db:
        real = indexed.nearest(db, encoder.space, vector, 8)
        numbers = count()
        without_regions = (Hit(str(number), 0.1 - number / 2000) for number in numbers)
        hits = (hit for group in (real, without_regions) for hit in group)
        refiner = Refiner(StoredRegions(db, encoder.space), encoder, "cup", vector)
        ranking = list(islice(refiner.ranked(hits), 2 * SHORTLIST))
    relevances = [photo.relevance for photo in ranking]
    assert relevances == sorted(relevances, reverse=True)
    assert {photo.photo_id for photo in ranking if photo.region} == {hit.photo_id for hit in real}
    assert next(numbers) <= 2 * SHORTLIST


def test_regions_count_for_more_with_fewer_words():
    texts = ["the cup", "a red coffee cup", "a man is drinking coffee in the sun"]
    assert list(map(region_weight, texts)) == pytest.approx([0.6, 0.45, 0.2])
    assert region_weight("杯子") > region_weight("一个男人在阳光下喝咖啡")
