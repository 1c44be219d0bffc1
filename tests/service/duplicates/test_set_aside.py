import errno
import json
import os
import shutil
import subprocess
import sys

import pytest

from indexer.catalog.items import change_items
from indexer.catalog.photos import Item
from indexer.errors import LikenessError
from service.duplicates.aside_directory import LIST_NAME, AsideDirectory
from service.duplicates.put_back import put_back
from service.duplicates.report import ReportScope
from service.duplicates.set_aside import aside_directory_at, plan_moves, set_aside
from tests.support.running import ROOT, answer, command, index, refusal
from tests.support.samples import save

ODD_NAME = os.fsdecode(b"caf\xe9 copy.jpg") if sys.platform == "linux" else "café copy.jpg"
GOING = {
    f"Backup/{name}"
    for name in ("cat.jpg", "cat.xmp", "cat.MOV", "cup.jpg", "cup 2.jpg", "link.jpg", ODD_NAME)
}


def snapshot(directory):
    """Each file's bytes or target, and a real file's time, mode and number of names."""
    found = {}
    for path in directory.rglob("*"):
        status, name = path.lstat(), str(path.relative_to(directory))
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file():
            found[name] = path.read_bytes(), status.st_mtime_ns, status.st_mode, status.st_nlink
    return found


def nothing(*_):
    pass


def move_all(library, directory, plan=None):
    plan = plan or plan_moves(library, ReportScope())
    return set_aside(library, ReportScope(), plan, directory, nothing)


@pytest.fixture
def before(quick, folder):
    """A folder and its backup, in which `cup.xmp` also belongs to a photo that stays."""
    album, backup = folder / "Album", folder / "Backup"
    save("chelsea", album / "cat.jpg")
    save("coffee", album / "cup.jpg")
    for name in ("cat.xmp", "cat.MOV", "cup.xmp"):
        (album / name).write_text(name)
    shutil.copytree(album, backup)
    save("coins", backup / "cup.png")
    shutil.copy(album / "cat.jpg", backup / ODD_NAME)
    os.link(backup / "cup.jpg", backup / "cup 2.jpg")
    (backup / "link.jpg").symlink_to("cup.jpg")
    os.utime(backup / "cat.jpg", ns=(10**18, 10**18 + 1))
    (backup / "cat.jpg").chmod(0o640)
    index(quick, folder)
    return snapshot(folder)


@pytest.fixture(params=["one file system", "two"])
def aside(request, tmp_path, monkeypatch):
    def link(source, target, real=os.link, **options):
        if ("/aside/" in str(source)) != ("/aside/" in str(target)):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target, **options)

    if request.param == "two":
        monkeypatch.setattr(os, "link", link)
    return tmp_path / "aside"


def test_redundant_files_go_with_their_companions_and_come_back_exactly(
    quick, folder, before, aside
):
    assert move_all(quick, aside).left == []
    assert snapshot(folder) == {name: before[name] for name in before.keys() - GOING}
    assert snapshot(aside / folder.relative_to("/")) == {name: before[name] for name in GOING}
    assert plan_moves(quick, ReportScope()) == []
    assert len(put_back(aside, nothing)[0].moved) == len(GOING)
    assert snapshot(folder) == before
    assert list(aside.iterdir()) == []


@pytest.mark.parametrize("changed", ["Album/cat.jpg", "Album/cat.xmp", "Backup/cat.jpg.json"])
def test_a_file_stays_if_anything_changed_since_the_plan(quick, folder, before, tmp_path, changed):
    plan = plan_moves(quick, ReportScope())
    (folder / changed).write_text("changed")
    outcome = move_all(quick, tmp_path / "aside", plan)
    assert str(folder / "Backup/cat.jpg") in [file.path for file in outcome.left]
    assert {"Backup/cat.jpg", "Backup/cat.xmp", "Backup/cat.MOV"} <= snapshot(folder).keys()


def test_a_file_that_proves_to_be_its_own_keeper_stays(quick, folder, before, aside):
    keeper, file = folder / "Album/cup.jpg", folder / "Backup/cup.jpg"

    def become_one_file(*_):  # As two mounts of one disk would be, which a test cannot make.
        keeper.unlink()
        keeper.symlink_to(file)

    plan = plan_moves(quick, ReportScope())
    outcome = set_aside(quick, ReportScope(), plan, aside, become_one_file)
    assert ["same file" in left.reason for left in outcome.left] == [True]
    assert keeper.read_bytes() == before["Backup/cup.jpg"][0]
    assert snapshot(folder)["Backup/cup.jpg"] == before["Backup/cup.jpg"]


def test_a_clip_that_an_item_names_stays(quick, folder, before, tmp_path):
    with quick.catalog.write() as db:
        change_items(db, [Item("clip", str(folder / "Backup/cat.MOV"), {})])
    move_all(quick, tmp_path / "aside")
    assert snapshot(folder).keys() == before.keys() - GOING | {"Backup/cat.MOV"}


def test_nothing_is_overwritten_in_either_direction(quick, folder, before, aside):
    move_all(quick, aside)
    newer = folder / "Backup/cat.jpg"
    save("coffee", newer)
    index(quick)
    assert [file.path for file in move_all(quick, aside).left] == [str(newer)]
    assert [file.path for file in put_back(aside, nothing)[0].left] == [str(newer)]
    assert newer.read_bytes() == (folder / "Album/cup.jpg").read_bytes()
    newer.unlink()
    assert put_back(aside, nothing)[0].moved == [str(newer)]
    assert snapshot(folder) == before


@pytest.mark.parametrize("aside", ["two"], indirect=True)
@pytest.mark.parametrize("copies", range(4))
def test_a_full_disk_stops_the_work_and_parts_no_photo_from_its_companions(
    quick, folder, before, aside, monkeypatch, copies
):
    room = iter(range(copies))

    def copy(source, target, real=shutil.copyfile):
        if next(room, None) is None:
            target.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", copy)
        outcome = move_all(quick, aside)
    assert {file.reason for file in outcome.left} == {"No space left on device"}
    left = snapshot(folder)
    assert ("Backup/cat.jpg" in left) == ("Backup/cat.xmp" in left) == ("Backup/cat.MOV" in left)
    assert snapshot(aside / folder.relative_to("/")).keys() == before.keys() - left.keys()
    put_back(aside, nothing)
    assert snapshot(folder) == before


def test_nothing_is_put_back_into_a_folder_that_is_offline(quick, folder, before, tmp_path):
    move_all(quick, tmp_path / "aside")
    folder.rename(tmp_path / "unplugged")
    assert len(put_back(tmp_path / "aside", nothing)[0].left) == len(GOING)
    assert not folder.exists()


def test_the_directory_may_not_lie_in_a_folder_or_the_library(quick, folder, before, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    for directory in (folder, folder / "new/deep", tmp_path / "link/new", quick.directory / "new"):
        with pytest.raises(LikenessError, match="outside the library"):
            aside_directory_at(quick, directory)
    assert snapshot(folder) == before


def test_two_commands_do_not_share_a_directory(quick, folder, before, tmp_path):
    (tmp_path / "aside").mkdir()
    with AsideDirectory.opened(tmp_path / "aside"), pytest.raises(LikenessError, match="Another"):
        move_all(quick, tmp_path / "aside")


def test_the_command_shows_its_plan_and_asks(quick, folder, before, tmp_path):
    library, aside = quick.directory, tmp_path / "aside"
    declined = command(library, "duplicates", "--set-aside", aside, input="n\n")
    assert f"with  {folder}/Backup/cat.MOV" in declined.stdout
    assert (snapshot(folder), aside.exists()) == (before, False)
    assert LIST_NAME in refusal(library, "duplicates", "--put-back", tmp_path)
    moved = answer(library, "duplicates", "--kind", "exact", "--set-aside", aside, input="y\n")
    assert len(moved["moved"]) == len(json.loads((aside / LIST_NAME).read_text())["files"])
    assert sorted(answer(library, "duplicates", "--put-back", aside)["moved"]) == sorted(
        moved["moved"]
    )
    assert snapshot(folder) == before
    assert len(plan_moves(quick, ReportScope())) == 3


@pytest.mark.parametrize("file_systems", ["one", "two"])
def test_a_kill_at_any_step_of_a_move_loses_nothing(tmp_path, file_systems):
    program = [sys.executable, "-m", "tests.support.killed_moves", tmp_path, file_systems]
    kills = subprocess.run(program, check=True, cwd=ROOT, capture_output=True, text=True).stdout
    assert int(kills) > 10
