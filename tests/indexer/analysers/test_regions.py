import pytest
from sqlalchemy import delete, select

from indexer.analysers.runner import pending_counts, run_analysers
from indexer.catalog import schema
from indexer.catalog.database import set_state
from indexer.jobs.progress import JobProgress
from tests.support.running import index, use_encoder
from tests.support.samples import save


@pytest.fixture
def with_regions(library, tiny):
    use_encoder(library, tiny / "naflex")
    return library


def stored(library):
    query = select(schema.parts.c.photo_id, schema.parts.c.vectors)
    with library.catalog.read() as db:
        return dict(db.execute(query.where(schema.parts.c.analyser == "regions")).all())


def make_older(library):
    """As a library is after its upgrade."""
    with library.catalog.write() as db:
        db.execute(delete(schema.parts))
        set_state(db, analyser_versions=None)


def test_indexing_gives_regions_and_an_edit_of_tags_keeps_them(with_regions, folder):
    save("chelsea", folder / "cat.jpg")
    index(with_regions, folder)
    ((before, codes),) = stored(with_regions).items()
    save("chelsea", folder / "cat.jpg", comment="ours")
    assert index(with_regions, folder).embedded == 0
    ((after, kept),) = stored(with_regions).items()
    assert (after != before, kept, pending_counts(with_regions)["regions"]) == (True, codes, 0)


def test_an_older_library_gains_them_and_an_offline_photo_when_it_is_back(with_regions, folder):
    for name in ("chelsea", "coffee"):
        save(name, folder / name / "a.jpg")
    index(with_regions, folder / "chelsea", folder / "coffee")
    expected = stored(with_regions)
    make_older(with_regions)
    (folder / "coffee").rename(folder / "away")
    index(with_regions)
    assert pending_counts(with_regions)["regions"] == 2
    run_analysers(with_regions, JobProgress(), ["regions"])
    assert (pending_counts(with_regions)["regions"], len(stored(with_regions))) == (0, 1)
    (folder / "away").rename(folder / "coffee")
    index(with_regions)
    run_analysers(with_regions, JobProgress(), ["regions"])
    assert stored(with_regions) == expected


def test_an_encoder_without_regions_leaves_nothing_pending(quick, folder):
    save("chelsea", folder / "cat.jpg")
    index(quick, folder)
    assert (pending_counts(quick)["regions"], stored(quick)) == (0, {})
    make_older(quick)
    assert pending_counts(quick)["regions"] == 0


def test_a_photos_regions_take_under_thirteen_kilobytes(indexed):
    with indexed.catalog.read() as db:
        rows = db.execute(select(schema.parts).where(schema.parts.c.analyser == "regions")).all()
    sizes = {sum(len(value) for value in row if value) for row in rows}
    assert len(rows) == 8
    assert max(sizes) < 3 * 4080  # Three of SQLite's pages.
