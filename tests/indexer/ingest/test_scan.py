import os
import shutil
import subprocess

import pytest
from sqlalchemy import update

from indexer.catalog.database import set_state
from indexer.catalog.schema import directories, files
from indexer.compute import backend
from indexer.errors import LikenessError, NotFoundError
from indexer.library import Library
from indexer.maintenance.folder_changes import remove_folder
from indexer.system.fingerprints import photo_id_of
from service.monitoring.library_status import status_of
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from service.settings import Settings
from tests.support.running import LIKENESS, eventually, index
from tests.support.samples import photo, save


def counts(report):
    return report.added, report.unchanged, report.missing, report.embedded


def everything(library):
    results = search_by_text(library, TextSearch(q="a photo", k=1000)).results
    return {os.path.basename(path): found.online for found in results for path in found.paths}


@pytest.fixture(autouse=True)
def _on_a_tiny_model(quick):
    """The library's choice of encoder is all that this sets."""


@pytest.fixture
def two(library, folder):
    save("chelsea", folder / "cat.jpg")
    save("coffee", folder / "trip" / "day" / "cup.jpg")
    assert counts(index(library, folder)) == (2, 0, 0, 2)


def test_a_second_run_reads_no_file_and_loads_no_model(library, two, monkeypatch):
    monkeypatch.delattr(backend, "photo_id_of")
    monkeypatch.delattr(backend, "load_encoder")
    assert counts(index(library)) == (0, 2, 0, 0)


def test_moved_and_copied_files_cost_only_a_hash(library, folder, two, monkeypatch):
    monkeypatch.delattr(backend, "prepare_in")
    (folder / "trip").rename(folder / "holiday")
    shutil.copy(folder / "cat.jpg", folder / "kitten.jpg")
    assert counts(index(library)) == (2, 1, 1, 0)
    assert everything(library).keys() == {"cat.jpg", "kitten.jpg", "cup.jpg"}


def test_copies_that_arrive_together_are_embedded_once(library, folder):
    for number in range(12):
        save("chelsea", folder / f"{number}.jpg")
    assert counts(index(library, folder)) == (12, 0, 0, 1)
    assert (status_of(library).photos, status_of(library).files) == (1, 12)


def test_a_change_is_seen_even_with_the_same_size_and_time(library, folder):
    file = save(photo("chelsea").resize((64, 64)), folder / "a.bmp")
    before = file.stat()
    index(library, folder)
    save(photo("coffee").resize((64, 64)), file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(index(library)) == (1, 0, 0, 1)
    assert status_of(library).photos == 1


def test_a_removed_photo_is_gone_and_returns_without_embedding(library, folder, two, tmp_path):
    photo_id = photo_id_of(str(folder / "cat.jpg"))
    assert "cat.jpg" in everything(library)
    (folder / "cat.jpg").rename(tmp_path / "away.jpg")
    assert counts(index(library)) == (0, 1, 1, 0)
    assert everything(library).keys() == {"cup.jpg"}
    assert library.thumbnails.get(photo_id) is None
    with pytest.raises(NotFoundError):
        library.photo(photo_id)
    (tmp_path / "away.jpg").rename(folder / "back.jpg")
    assert counts(index(library)) == (1, 1, 0, 0)
    assert everything(library).keys() == {"cup.jpg", "back.jpg"}


def test_an_emptied_directory_is_not_mistaken_for_an_unplugged_disk(library, folder, two):
    shutil.rmtree(folder / "trip" / "day")
    assert counts(index(library)) == (0, 1, 1, 0)


@pytest.mark.parametrize(
    "how",
    [
        "root vanishes",
        "mount point stays",
        "mount point vanishes",
        "empty directories",
        "stray photo",
    ],
)
def test_an_unplugged_disk_stays_searchable_and_says_so(library, folder, two, tmp_path, how):
    disk = folder if how == "root vanishes" else folder / "trip"
    disk.rename(tmp_path / "unplugged")
    if how == "mount point stays":
        disk.mkdir()
    if how == "empty directories":
        (disk / "day" / "empty").mkdir(parents=True)
    if how == "stray photo":
        save("rocket", disk / "written while unmounted.jpg")
    if how in ("mount point vanishes", "stray photo"):
        with library.catalog.write() as db:
            db.execute(
                update(directories).where(directories.c.path == str(disk)).values(mount=True)
            )
    for _ in range(2):
        report = index(library, folder)
        assert (report.missing, report.offline) == (0, [str(disk)])
        assert everything(library) == {"cat.jpg": disk != folder, "cup.jpg": False}
        assert status_of(library).folders[0].online == (disk != folder)
        assert status_of(library).offline_directories == ([] if disk == folder else [str(disk)])
    shutil.rmtree(disk, ignore_errors=True)
    (tmp_path / "unplugged").rename(disk)
    assert counts(index(library)) == (0, 2, 0, 0)
    assert everything(library) == {"cat.jpg": True, "cup.jpg": True}
    assert status_of(library).offline_directories == []


def test_an_offline_directory_that_is_gone_for_good_can_be_forgotten(library, folder, two):
    (folder / "trip").rename(folder.with_name("unplugged"))
    (folder / "trip").mkdir()
    index(library)
    assert remove_folder(library, folder / "trip") == 1
    assert (index(library).offline, everything(library)) == ([], {"cat.jpg": True})


def test_an_encoder_that_gives_another_space_is_an_error_and_not_an_empty_library(
    library, folder, two
):
    with library.catalog.write() as db:
        set_state(db, space="named differently")
    save("rocket", folder / "new.jpg")
    for use in (everything, index):
        with pytest.raises(LikenessError, match="embed the photos again"):
            use(library)


def test_a_bad_file_is_reported_each_time_and_retried_when_something_changes(
    library, folder, monkeypatch
):
    save("chelsea", folder / "cat.jpg")
    (folder / "bad.jpg").write_text("not a picture at all")
    (folder / "link.jpg").symlink_to(folder / "nowhere")
    first = index(library, folder)
    assert [(os.path.basename(file.path), file.reason) for file in first.failed] == [
        ("bad.jpg", "it is not a picture in any supported format"),
        ("link.jpg", "cannot be read: No such file or directory"),
    ]
    with monkeypatch.context() as patch:
        patch.delattr(backend, "load_encoder")
        assert index(library).failed == first.failed
    with library.catalog.write() as db:
        db.execute(update(files).where(files.c.photo_id.is_(None)).values(decoder="0", failure="?"))
    assert index(library).failed == first.failed
    save("coffee", folder / "bad.jpg")
    assert counts(index(library)) == (1, 1, 0, 1)


def test_odd_folders_do_no_harm_and_are_never_written_to(folder):
    save("chelsea", folder / "inner" / os.fsdecode(b"caf\xe9.JPG"), format="JPEG")
    for clutter in ("@eaDir/a.jpg", ".Trash-1000/a.jpg", "._a.jpg"):
        save("coffee", folder / clutter)
    (folder / "song.mp3").write_text("sound")
    (folder / "inner" / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.jpg")

    def stamps():
        return {
            path: path.lstat().st_ctime_ns for path in folder.rglob("*") if "ours" not in path.parts
        }

    with Library(folder / "ours", Settings().cache) as library:
        before = stamps()
        index(library, folder / "inner", folder)
        report = index(library)
        assert (counts(report), report.skipped, report.failed) == ((0, 1, 0, 0), 7, [])
        assert everything(library) == {"caf\\xe9.JPG": True}
    assert stamps() == before


def test_a_killed_run_keeps_its_batches_and_the_next_goes_on(library, folder):
    for number in range(600):
        save(photo("chelsea").rotate(number / 2), folder / f"{number}.jpg")
    run = subprocess.Popen([LIKENESS, "index", folder, "--library", library.directory])
    eventually(lambda: status_of(library).photos)
    run.kill()
    run.wait()
    kept = status_of(library).photos
    assert counts(index(library)) == (600 - kept, kept, 0, 600 - kept)
    assert len(everything(library)) == 600
