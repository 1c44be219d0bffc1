"""The IVF, against the exact scan."""

from itertools import count

import numpy as np
import pytest

from indexer.catalog.files import remove_files
from indexer.catalog.parts import Parts, store_parts
from indexer.catalog.videos import MOMENTS
from indexer.encoders.protocol import unit
from indexer.jobs.progress import CancelledError
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from tests.indexer.index.test_index import ids, ranked, segments_of
from tests.support.synthetic_photos import SPACE, add_photos, name

MANY = 10_000


def outings(count, seed=0, spread=0.4):
    random = np.random.default_rng(seed)
    centres = random.standard_normal((count // 25 + 1, 64))[np.arange(count) // 25]
    vectors = unit((centres + spread * random.standard_normal((count, 64))).astype(np.float32))
    return vectors.astype(np.float16).astype(np.float32)


@pytest.fixture
def vectors(library, monkeypatch):
    segments_of(monkeypatch, 500)
    monkeypatch.setattr("indexer.index.neighbour_search.FEWEST_PHOTOS", 1000)
    add_photos(library, vectors := outings(1200))
    return vectors


def nearest(library, query, k=11):
    """It fails if it falls back on a scan."""
    with library.catalog.read() as db, pytest.MonkeyPatch.context() as patch:
        patch.delattr("indexer.index.vector_index.Index.ranked")
        return library.nearest(db, SPACE, query, k)


def assert_exact(library, queries):
    assert [nearest(library, query) for query in queries] == [
        ranked(library, query, 11) for query in queries
    ]


def files_of(library):
    return list(library.directory.rglob("*.ivf"))


def test_it_follows_photos_that_come_and_go(library, vectors):
    library.expect_lookups(MANY)
    assert_exact(library, vectors[::100])
    pile = unit(vectors[7] + 0.02 * np.random.default_rng(1).standard_normal((300, 64), "f"))
    add_photos(library, pile, 1200)
    assert_exact(library, pile[::50])
    with library.catalog.write() as db:
        remove_files(db, [f"/{n}" for n in range(1200, 1500)])
    assert_exact(library, vectors[5:9])
    with library.catalog.read() as db:  # More than its cells hold.
        assert library.nearest(db, SPACE, vectors[0], 3000) == ranked(library, vectors[0], 3000)


def test_it_is_made_only_where_it_pays_and_again_when_the_library_has_doubled(library, vectors):
    library.expect_lookups(500)
    assert not files_of(library)
    library.expect_lookups(MANY)
    (first,) = files_of(library)
    add_photos(library, more := outings(1400, seed=1), 1200)
    sizes = []
    for lookups in (500, MANY):
        with Library(library.directory, library.model_cache) as other:
            other.expect_lookups(lookups)
            assert_exact(other, [*vectors[::200], *more[::200]])
        (file,) = files_of(library)
        sizes.append(file.stat().st_size)
    assert file != first
    assert sizes[0] < sizes[1]  # The same vectors, in more cells.


@pytest.mark.parametrize("kept", [0, 0.5, 0.9999])
def test_a_file_that_was_cut_short_is_made_again(library, vectors, kept):
    library.expect_lookups(MANY)
    (file,) = files_of(library)
    whole = file.read_bytes()
    file.write_bytes(whole[: int(kept * len(whole))])
    with Library(library.directory, library.model_cache) as again:
        again.expect_lookups(MANY)
        assert_exact(again, vectors[::300])
    assert file.stat().st_size == len(whole)


def test_it_outlives_a_cancelled_training_and_the_loss_of_its_directory(library, vectors):
    steps = count()

    def cancel_late():
        if next(steps) == 7:
            raise CancelledError

    with pytest.raises(CancelledError):
        library.expect_lookups(MANY, cancel_late)
    assert not files_of(library)
    library.expect_lookups(MANY)
    with Library(library.directory, library.model_cache) as other:
        other.rebuild_index()
    assert not files_of(library)
    assert_exact(library, vectors[::300])


def test_videos_are_found_by_their_frames_as_a_scan_finds_them(library, monkeypatch):
    monkeypatch.setattr("indexer.index.neighbour_search.FEWEST_FRAMES", 1000)
    frames = outings(1500).reshape(300, 5, 64)
    video = Facts("MP4", 4, 3, None, None, None, None, duration=5.0)
    add_photos(library, frames[:, 0], facts=lambda _: video)
    with library.catalog.write() as db:
        moments = {name(n): Parts(vectors=each) for n, each in enumerate(frames)}
        store_parts(db, MOMENTS, SPACE, moments)
        remove_files(db, ["/1"])
    index = library.index(SPACE)
    with library.catalog.read() as db:
        scanned = ids(index.nearest_videos(db, frames[:20].reshape(-1, 64)[:99], 4))
        monkeypatch.delattr("indexer.index.vector_index.Index.ranked")
        assert ids(index.nearest_videos(db, frames[:20].reshape(-1, 64)[:99], 4)) == scanned
    assert name(1) not in scanned
