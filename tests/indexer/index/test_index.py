import shutil
import threading
from itertools import islice

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from indexer.catalog.files import FileRecord, remove_files, store_files
from indexer.catalog.filters import EVERYTHING, Filter
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection
from indexer.catalog.vectors import store_vectors
from indexer.encoders.protocol import unit
from indexer.library import Library
from tests.support.synthetic_photos import SPACE, add_photos, name

# Small whole numbers are exact in float16 and tie often.
WHOLE = np.random.default_rng(0).integers(-1, 2, (30, 4)).astype(np.float32)


def segments_of(monkeypatch, size):
    for module in ("indexer.index.vector_index", "indexer.library"):
        monkeypatch.setattr(f"{module}.SEGMENT_KEYS", size)


def clustered(count, seed=0):
    source = np.random.default_rng(seed)
    centres = source.standard_normal((40, 32)) + 2
    vectors = centres[np.arange(count) // 50 % 40] + 0.5 * source.standard_normal((count, 32))
    return unit(vectors.astype(np.float32)).astype(np.float16).astype(np.float32)


def ranked(library, query, k, wanted=EVERYTHING, expected=0):
    with library.catalog.read() as db:
        scan = library.index(SPACE).scan(db, query, expected)
        return list(islice(scan.ranked(Selection(db, wanted)), k))


def ids(hits):
    return [hit.photo_id for hit in hits]


def compress_next_segment(library):
    return len(list(iter(library.compress_next_segment, False)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(0, 29)), st.integers(1, 35))
def test_the_index_equals_a_plain_sort_as_photos_come_and_go(library, monkeypatch, present, k):
    segments_of(monkeypatch, 8)
    query = np.array([1, 2, 0, -1], np.float32)
    with library.catalog.write() as db:
        store_vectors(db, SPACE, {name(n): WHOLE[n] for n in sorted(present, reverse=True)})
        store_vectors(db, "another", {name(n): query * 9 for n in present})
        remove_files(db, [f"/{n}" for n in range(30) if n not in present])
        store_files(db, [FileRecord(f"/{n}", "", name(n)) for n in present])
    found = [(-hit.score, hit.photo_id) for hit in ranked(library, query, k)]
    assert found == sorted((-(WHOLE[n] @ query), name(n)) for n in present)[:k]


def test_a_compressed_index_ranks_as_the_flat_one_under_any_filter(library, monkeypatch):
    segments_of(monkeypatch, 4096)
    vectors = clustered(13_000)
    # One folder is half of the subjects, so that for some queries all of it lies far away.
    folders = np.where(np.arange(13_000) // 50 % 2, "half", "rest")
    folders[::100], folders[7::5000] = "some", "few"
    add_photos(library, vectors, path=lambda n: f"/{folders[n]}/{n}")
    queries = [*vectors[:200:25], *unit(np.random.default_rng(1).standard_normal((8, 32), "f"))]
    flat = [ranked(library, query, 13_000) for query in queries]
    assert (compress_next_segment(library), len(list(library.directory.rglob("*.codes")))) == (3, 3)
    for query, whole in zip(queries, flat, strict=True):
        assert [hit.score for hit in whole] == pytest.approx(
            np.sort(vectors @ query)[::-1], abs=1e-5
        )
        assert ranked(library, query, 100) == whole[:100]
        assert ranked(library, query, 600, expected=200) == whole[:600]
        for folder in ("half", "some", "few", "none"):
            passing = [hit for hit in whole if folders[int(hit.photo_id)] == folder]
            wanted = Filter(Scope(folders=(f"/{folder}",)))
            assert ranked(library, query, 100, wanted) == passing[:100]
            assert ranked(library, query, 300, wanted, expected=200) == passing[:300]
    assert sorted(ids(ranked(library, queries[0], 20_000))) == sorted(ids(flat[0]))


def test_two_broad_filters_that_share_few_photos_still_give_them_all(library):
    vectors = clustered(6000)
    both = {5, 2000, 5999}
    add_photos(
        library,
        vectors,
        path=lambda n: (
            f"/{n % 2 or +(n in both)}/{'odd' if n % 2 and n not in both else 'even'} {n}"
        ),
    )
    found = ranked(library, vectors[0], 20, Filter(Scope(folders=("/1",)), words="even"))
    assert ids(found) == [name(n) for n in sorted(both, key=lambda n: -vectors[n] @ vectors[0])]


def test_searches_go_on_while_the_index_grows_and_changes_its_kind(library, monkeypatch):
    segments_of(monkeypatch, 2100)
    vectors, answers, done = clustered(7000), [], threading.Event()
    add_photos(library, vectors[:10])

    def search():
        while not done.is_set():
            answers.append(ids(ranked(library, vectors[3], 1)))

    (searcher := threading.Thread(target=search)).start()
    try:
        for start in range(10, 7000, 699):
            add_photos(library, vectors[start : start + 699], start)
            compress_next_segment(library)
            assert ids(ranked(library, vectors[start], 1)) == [name(start)]
        assert searcher.is_alive()
    finally:
        done.set()
        searcher.join()
    assert set(map(tuple, answers)) == {(name(3),)}
    files = {file: file.stat().st_mtime_ns for file in library.directory.rglob("*.codes")}
    with library.catalog.write() as db:
        remove_files(db, ["/3"])
    assert (compress_next_segment(library), name(3) in ids(ranked(library, vectors[3], 5))) == (
        0,
        False,
    )
    assert (len(files), all(file.stat().st_mtime_ns == at for file, at in files.items())) == (
        3,
        True,
    )


@pytest.mark.parametrize("ending", ["keys", "vectors", "codes"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.9999])
def test_a_file_that_was_cut_short_is_made_again(library, monkeypatch, ending, kept):
    segments_of(monkeypatch, 2100)
    add_photos(library, vectors := clustered(2200))
    compress_next_segment(library)
    before = ranked(library, vectors[2098], 50)
    (file,) = library.directory.rglob(f"*.{ending}")
    whole = file.read_bytes()
    file.unlink()
    file.write_bytes(whole[: int(kept * len(whole))])
    with Library(library.directory, library.model_cache) as again:
        assert ranked(again, vectors[2098], 50) == before
        compress_next_segment(again)
    assert file.read_bytes() == whole


def test_the_cache_of_a_catalog_that_was_since_restored_is_not_believed(tmp_path, monkeypatch):
    segments_of(monkeypatch, 64)
    for directory, seed in (("before", 0), ("restored", 1)):
        with Library(tmp_path / directory, tmp_path) as library:
            add_photos(library, vectors := clustered(100, seed))
            if directory == "restored":
                shutil.copytree(tmp_path / "before/cache", library.directory / "cache")
            assert ids(ranked(library, vectors[9], 1)) == [name(9)]
            assert compress_next_segment(library) == 1
