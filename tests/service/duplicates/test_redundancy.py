import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from indexer.catalog.files import all_photo_paths
from indexer.library import Library
from indexer.maintenance.folder_changes import remove_folder
from service.duplicates.report import ReportPage, ReportScope, all_groups, report_page
from service.settings import Settings
from tests.support import edits
from tests.support.running import examine_duplicates, index, use_encoder
from tests.support.samples import photo

PICTURE = edits.scaled(photo("chelsea"), 0.7)
VERSIONS = [edits.saved(PICTURE, quality=95), edits.jpeg(edits.scaled(PICTURE, 0.6))]
LONG_NAME = "a_name_of_22_letters_.jpg"


def write(path, content=VERSIONS[0]):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def takeout(number):
    about = {
        "description": f"caption {number}",
        "geoData": {"latitude": 40 + number, "longitude": 9},
    }
    return json.dumps(
        about | {"photoTakenTime": {"timestamp": str(10**9 + number * 10**7)}}
    ).encode()


def actions(library, folder):
    (group,) = report_page(library, ReportPage()).groups
    return {str(Path(file.path).relative_to(folder)): file.action for file in group.files}


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        (LONG_NAME, f"{LONG_NAME}.supplemental-metadat.json"),
        ("IMG_2(1).jpg", "IMG_2.jpg.supplemental-metadata(1).json"),
        ("IMG_2.jpg", "img_2.XmP"),
        ("IMG_2.jpg", "IMG_O2.AAE"),
        ("IMG_2.jpg", "IMG_2.Mov"),
    ],
)
def test_a_file_with_a_companion_of_its_own_stays(quick, folder, name, beside):
    for number, directory in enumerate(("a", "b", "c")):
        write(folder / directory / name)
        write(folder / directory / beside, takeout(number // 2))
    index(quick, folder)
    assert actions(quick, folder) == {
        f"a/{name}": "keep",
        f"b/{name}": "redundant",
        f"c/{name}": "leave",
    }


def test_one_file_that_two_mounts_show_is_not_its_own_duplicate(quick, folder, monkeypatch):
    disk, pool = write(folder / "disk" / "a.jpg"), write(folder / "pool" / "a.jpg")
    index(quick, folder)
    assert "redundant" in actions(quick, folder).values()
    status, real_stat = disk.stat(), os.stat
    times = {name: getattr(status, name) for name in ("st_mtime_ns", "st_ctime_ns")}
    pooled = os.stat_result((status.st_mode, 1, status.st_dev + 1, *status[3:]), times)
    monkeypatch.setattr(
        os, "stat", lambda path, **how: pooled if path == str(pool) else real_stat(path, **how)
    )
    assert report_page(quick, ReportPage()).groups == []


def test_a_file_in_another_programs_library_neither_goes_nor_is_relied_on(quick, folder):
    inside = "Photos Library.photoslibrary/originals/A/a.jpg"
    write(folder / inside)
    write(folder / "Backup/a copy.jpg")
    index(quick, folder)
    assert actions(quick, folder) == {"Backup/a copy.jpg": "keep", inside: "leave"}
    write(folder / "Backup/a copy.jpg", VERSIONS[1])
    index(quick)
    examine_duplicates(quick)
    assert actions(quick, folder) == {inside: "keep", "Backup/a copy.jpg": "leave"}


@pytest.mark.parametrize(
    ("telling", "other", "action"),
    [
        ("2006/2006-12-25 Christmas scans/s1.jpg", "Backup/s1.jpg", "redundant"),
        ("Scans/2006-12-25/s1.jpg", "Grandma and Grandpa at home/s1.jpg", "redundant"),
        ("Family/Grandma's birthday/s1.jpg", "Downloads/s1.jpg", "redundant"),
        ("Grandma in the garden.jpg", "s1.jpg", "redundant"),
        ("Trip/s1.jpg", "Backup/Trip/s1.jpg", "redundant"),
        ("2006-12-25/s1.jpg", "2007-01-06/s1.jpg", "leave"),
    ],
)
def test_the_file_whose_path_says_the_most_is_kept(quick, folder, telling, other, action):
    write(folder / telling)
    write(folder / other)
    index(quick, folder)
    assert actions(quick, folder) == {telling: "keep", other: action}


def test_a_lesser_copy_whose_path_has_the_only_date_stays(quick, folder):
    write(folder / "large.jpg")
    write(folder / "2006-12-25/small.jpg", VERSIONS[1])
    index(quick, folder)
    examine_duplicates(quick)
    assert actions(quick, folder) == {"large.jpg": "keep", "2006-12-25/small.jpg": "leave"}


@pytest.fixture(scope="module")
def reused(tmp_path_factory, tiny, database):
    directory = tmp_path_factory.mktemp("reused") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
        yield library


FILES = st.lists(
    st.tuples(
        st.sampled_from(["Backup", "Trip", "2006", "2006/2006-12-25 Christmas", "2009-07 Zoo"]),
        st.sampled_from(["x.jpg", "x(1).jpg", "IMG_20061225_101500.jpg", LONG_NAME]),
        st.sampled_from([0, 0, 1]),
        st.sampled_from([None, None, 1, 2]),
    ),
    min_size=2,
    max_size=6,
)


@settings(max_examples=25, phases=[Phase.generate])
@given(FILES)
def test_deleting_every_redundant_path_changes_no_photos_facts(reused, files):
    def facts(folder):
        with reused.catalog.read() as db:
            paths = all_photo_paths(db)
        ids = {photo_id for path, photo_id in paths.items() if path.startswith(folder)}
        return {photo_id: reused.photo(photo_id).resolved for photo_id in ids}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "photos"
        write(folder / "notes.txt", b"So that the folder is never empty.")
        for directory, name, version, sidecar in files:
            write(folder / directory / name, VERSIONS[version])
            if sidecar:
                cut_name = f"{name}.supplemental-metadata"[:46]
                write(folder / directory / f"{cut_name}.json", takeout(sidecar))
        index(reused, folder)
        examine_duplicates(reused)
        before = facts(str(folder))
        for group in list(all_groups(reused, ReportScope())):
            for path in group.redundant_paths:
                Path(path).unlink()
        index(reused, folder)
        after = facts(str(folder))
        assert not any(group.redundant_paths for group in all_groups(reused, ReportScope()))
        remove_folder(reused, folder)
    assert after
    assert after.items() <= before.items()
    for lesser in (before[photo_id] for photo_id in before.keys() - after.keys()):
        (keeper,) = after.values()
        assert set(lesser.words) <= set(keeper.words)
        assert lesser.latitude in (None, keeper.latitude)
        assert lesser.taken_at is None or keeper.taken_at is not None
