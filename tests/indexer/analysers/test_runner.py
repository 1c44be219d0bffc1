import os
import shutil
from functools import partial

import numpy as np
import pytest
from sqlalchemy import select, update

from indexer.analysers.facts import FactsAnalyser
from indexer.analysers.interface import PartsAnalyser
from indexer.analysers.registry import ANALYSERS
from indexer.analysers.runner import pending_counts, run_analysers
from indexer.catalog.analysis_queue import given_up
from indexer.catalog.duplicate_pairs import (
    dismissed_pairs,
    linked_pairs,
    pair_of,
    set_dismissed,
    verdict_on,
)
from indexer.catalog.parts import NO_SPACE, Parts, parts_of, store_parts
from indexer.catalog.schema import parts, photos, vectors
from indexer.errors import DecoderFailedError
from indexer.jobs.progress import JobProgress
from indexer.system.fingerprints import photo_id_of
from tests.support.running import index
from tests.support.samples import photo, save
from tests.support.tagged_photos import xmp_of


class Sizes(PartsAnalyser):
    """All that a new analyser has to be."""

    name = "sizes"
    version = 1

    def __init__(self):
        self.seen = []

    def analyse(self, subject):
        self.seen.append(subject.photo.id)
        if (facts := subject.prepared().facts).width == 13:
            raise ValueError("unlucky")
        return Parts(boxes=np.array([[0, 0, 1, 1]]), texts=(f"{facts.width} wide",))


@pytest.fixture
def sizes():
    ANALYSERS.append(analyser := Sizes())
    yield analyser
    ANALYSERS.remove(analyser)


def add(file, width):
    return photo_id_of(str(save(photo("chelsea").resize((width, 20)), file)))


def analyse(library, name="sizes"):
    return run_analysers(library, JobProgress(), [name])


def texts(library, *ids):
    with library.catalog.read() as db:
        return {key: own.texts for key, own in parts_of(db, "sizes", NO_SPACE, ids).items()}


def test_a_new_analyser_fills_in_an_older_library_and_follows_its_photos(quick, folder, request):
    old = add(folder / "old.jpg", 30)
    index(quick, folder)
    sizes = request.getfixturevalue("sizes")
    new = add(folder / "new.jpg", 40)
    index(quick)
    assert pending_counts(quick)["sizes"] == 2
    analyse(quick)
    assert texts(quick, old, new) == {old: ("30 wide",), new: ("40 wide",)}
    analyse(quick)
    assert (pending_counts(quick)["sizes"], len(sizes.seen)) == (0, 2)
    sizes.version = 2
    analyse(quick)
    assert len(sizes.seen) == 4
    (folder / "old.jpg").unlink()
    index(quick)
    assert list(texts(quick, old, new)) == [new]


def test_a_failing_photo_is_retried_and_then_given_up_with_its_reason(quick, folder, sizes):
    good, bad = add(folder / "good.jpg", 30), add(folder / "bad.jpg", 13)
    index(quick, folder)
    analyse(quick)
    assert (sizes.seen.count(good), sizes.seen.count(bad)) == (1, 3)
    with quick.catalog.read() as db:
        assert given_up(db, 10) == [("sizes", str(folder / "bad.jpg"), "unlucky")]
    assert pending_counts(quick)["sizes"] == 0


def test_a_photo_that_fails_its_whole_batch_blocks_no_other(quick, folder, sizes):
    def together(subjects, _):
        return {
            each.photo.id: partial(lambda found: found, sizes.analyse(each)) for each in subjects
        }

    sizes.analyse_batch = together
    good, bad = add(folder / "good.jpg", 30), add(folder / "bad.jpg", 13)
    index(quick, folder)
    analyse(quick)
    assert (pending_counts(quick)["sizes"], list(texts(quick, good, bad))) == (0, [good])


def test_a_pair_whose_decoder_keeps_failing_is_not_confirmed(quick, folder, monkeypatch):
    def killed(*_):
        raise DecoderFailedError("the decoder ran out of memory")

    for name, quality in (("a", 95), ("b", 70)):
        save("coffee", folder / f"{name}.jpg", quality=quality)
    index(quick, folder)
    monkeypatch.setattr(quick.decoders, "run", killed)
    analyse(quick, "duplicates")
    with quick.catalog.read() as db:
        (pair,) = linked_pairs(db, "copy")
        assert not verdict_on(db, pair)["confirmed"]


def test_an_offline_photo_is_not_pending_and_is_done_when_it_returns(quick, folder, sizes):
    photo_id = add(folder / "a.jpg", 30)
    index(quick, folder)
    away = folder.rename(folder.with_name("away"))
    analyse(quick)
    index(quick)
    assert (pending_counts(quick)["sizes"], texts(quick, photo_id)) == (0, {})
    away.rename(folder)
    index(quick)
    analyse(quick)
    assert texts(quick, photo_id) == {photo_id: ("30 wide",)}


def test_a_pair_that_was_offline_is_compared_when_it_returns(quick, folder):
    for name, quality in (("a", 95), ("b", 70)):
        save("coffee", folder / f"{name}.jpg", quality=quality)
    index(quick, folder)
    away = folder.rename(folder.with_name("away"))
    shutil.rmtree(quick.directory / "cache")
    analyse(quick, "duplicates")
    away.rename(folder)
    index(quick)
    analyse(quick, "duplicates")
    with quick.catalog.read() as db:
        assert len(linked_pairs(db, "copy")) == 1


def test_better_facts_embed_only_the_photos_that_now_look_different(quick, folder, monkeypatch):
    def keys():
        with quick.catalog.read() as db:
            return dict(db.execute(select(vectors.c.photo_id, vectors.c.key)).all())

    same, other = add(folder / "IMG-20200314-WA0001.jpg", 30), add(folder / "b.jpg", 40)
    index(quick, folder)
    before, pixel_ids = keys(), [quick.photo(each).pixel_id for each in (same, other)]
    with quick.catalog.write() as db:  # As an earlier version had read them.
        db.execute(update(photos).values(width=1, look_id="earlier"))
        db.execute(update(photos).where(photos.c.id == other).values(pixel_id="dull"))
        set_dismissed(db, pair_of(pixel_ids[0], "dull"), True)
    quick.thumbnails.put(other, quick.thumbnail(same))
    monkeypatch.setattr(FactsAnalyser, "version", FactsAnalyser.version + 1)
    assert analyse(quick, "facts") == 1
    assert [quick.photo(each).facts.width for each in (same, other)] == [30, 40]
    assert (keys()[same], keys()[other] > before[other]) == (before[same], True)
    with quick.catalog.read() as db:
        assert pair_of(*pixel_ids) in dismissed_pairs(db)
    assert (pending_counts(quick)["facts"], index(quick).embedded) == (0, 0)


def test_reading_facts_again_keeps_a_new_sidecar_where_directories_keep_no_time(
    quick, folder, monkeypatch
):
    ids = [add(folder / "a.jpg", 30), add(folder / "b.jpg", 40)]
    for stem, year in (("a", 1998), ("b", 1999)):
        (folder / f"{stem}.xmp").write_bytes(xmp_of(f"{year}-01-01"))
        os.utime(folder, (0, 0))
        index(quick, folder)
        monkeypatch.setattr(FactsAnalyser, "version", FactsAnalyser.version + 1)
        analyse(quick, "facts")
    assert [str(quick.photo(each).resolved.taken_at)[:4] for each in ids] == ["1998", "1999"]


def test_parts_vectors_keep_their_cosines_in_a_byte_for_each_number(library):
    units = np.random.default_rng(0).normal(size=(17, 768)).astype(np.float32)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    with library.catalog.write() as db:
        store_parts(db, "any", "space", {"photo": Parts(times=np.arange(16.0), vectors=units[1:])})
        stored = parts_of(db, "any", "space", ["photo"])["photo"]
        assert len(db.scalar(select(parts.c.vectors))) == 16 * 768
    assert stored.cosines(units[0]) == pytest.approx(units[1:] @ units[0], abs=0.002)
    assert stored.times.tolist() == list(range(16))
