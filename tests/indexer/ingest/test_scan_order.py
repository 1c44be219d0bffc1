import errno
import os
import time
from datetime import datetime
from unittest.mock import Mock

import pytest
from PIL import ExifTags, Image

from indexer.ingest import scan_order
from indexer.ingest.change_detection import FolderChanges
from indexer.ingest.directory_listing import Rules
from indexer.jobs.progress import JobProgress
from tests.support.samples import save

NOW = time.time()


def write(folder, name, year=None, taken=None):
    exif = Image.Exif()
    if taken:
        exif[ExifTags.Base.DateTime] = "2025:01:01 10:00:00"  # An edit.
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken}:06:01 10:00:00"
    file = save(Image.new("RGB", (8, 8)), folder / "made.jpg", exif=exif)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    modified = datetime(year, 6, 1).timestamp() if year else NOW
    os.utime(file.rename(folder / name), (modified, modified))
    return name


def incoming(library, folder):
    changes = FolderChanges(library, None, JobProgress(), Rules())
    for root in sorted(folder.iterdir()):
        changes.walk(str(root))
    return (os.path.relpath(file.path, folder) for file in changes.incoming())


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(scan_order, "_FEW_FILES", 0)


def test_the_newest_come_first_across_folders_and_videos_last(library, folder, any_size):
    names = [
        write(folder, f"{'acb'[year % 3]}/{year % 7}.jpg", year) for year in range(2024, 2010, -1)
    ]
    videos = [write(folder, "b/new.mp4", 2025), write(folder, "a/old.mp4", 2001)]
    assert list(incoming(library, folder)) == names + videos


def test_an_archive_that_was_just_copied_goes_by_names_tags_and_folders(library, folder, any_size):
    names = [
        write(folder, "phone/IMG-20240301-WA0001.jpg"),
        write(folder, "camera/DSC_0001.jpg", taken=2023),
        write(folder, "albums/2022/07 Rome/a.jpg"),
        write(folder, "phone/PXL_20210501_101500123.jpg"),
        write(folder, "camera/DSC_9999.jpg", taken=2020),
        write(folder, "albums/1998/scan.jpg"),
        write(folder, "albums/misc/undated.jpg"),
    ]
    assert list(incoming(library, folder)) == names


def test_a_large_directory_is_dated_by_samples(library, folder, monkeypatch):
    monkeypatch.setattr(scan_order, "_FEW_FILES", 0)
    monkeypatch.setattr(scan_order, "_DATED_IN_A_DIRECTORY", 4)
    names = [write(folder, f"a/IMG_{number:02}.jpg", taken=2000 + number) for number in range(20)]
    between = write(folder, "b/IMG_0.jpg", taken=2010)
    order = list(incoming(library, folder))
    assert 6 < order.index(between) < 16
    assert [name for name in order if name != between] == names[::-1]


def test_no_file_is_left_out_when_few_may_be_held_or_read(library, folder, monkeypatch):
    monkeypatch.setattr(scan_order, "_MOST_HELD", 2)
    monkeypatch.setattr(scan_order, "_READING_SECONDS", -1)
    names = [
        write(folder, f"{number % 4}/{number}.jpg", taken=2000 + number) for number in range(12)
    ]
    assert sorted(incoming(library, folder)) == sorted(names)


def test_a_file_that_went_while_it_waited_is_passed_over(library, folder):
    names = [write(folder, f"a/{year}.jpg", year) for year in (2020, 2010, 2000)]
    files = incoming(library, folder)
    assert next(files) == names[0]
    (folder / names[1]).unlink()
    assert list(files) == [names[2]]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_disk_that_goes_in_the_midst_of_a_scan_is_offline(
    library, folder, any_size, leaves_mount_point
):
    disk = folder / "disk"
    for year in range(2010, 2016):
        write(folder, f"disk/{'ab'[year % 2]}/{year}.jpg", year)
    write(folder, "disk/old/a.jpg", 2001)
    elsewhere = write(folder, "home/a.jpg", 2000)
    changes = FolderChanges(library, None, JobProgress(), Rules())
    changes.walk(str(folder))
    files = changes.incoming()
    next(files)
    disk.rename(folder.parent / "unplugged")
    if leaves_mount_point:
        disk.mkdir()
        changes._devices[str(disk)] += 1  # As if it had been on a device of its own.
    assert [file.path for file in files] == [str(folder / elsewhere)]
    assert changes.offline == [str(disk)]


def test_a_waiting_file_that_cannot_be_looked_at_is_tried_so_that_it_is_reported(
    library, folder, monkeypatch
):
    names = [write(folder, f"a/{year}.jpg", year) for year in (2020, 2010)]
    files = incoming(library, folder)
    next(files)
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
        rest = list(files)
    assert rest == names[1:]


def test_a_share_that_was_mounted_again_since_the_walk_is_still_scanned(library, folder):
    name = write(folder, "a/a.jpg")
    changes = FolderChanges(library, None, JobProgress(), Rules())
    changes.walk(str(folder))
    changes._devices = {path: device + 1 for path, device in changes._devices.items()}
    assert [file.path for file in changes.incoming()] == [str(folder / name)]
    assert changes.offline == []
