import io
import os
import zipfile

import pytest

from indexer.system.fingerprints import photo_id_of
from service.browsing.downloads import LEFT_OUT_NOTE, copy_originals, zip_chunks
from tests.support.running import command, index
from tests.support.samples import save


@pytest.fixture
def files(quick, folder):
    """Three photos with one name but for its case, and one whose name Windows would refuse."""
    names = {"coffee": "a/IMG.jpg", "coins": "b/img.jpg", "brick": "c/IMG.jpg", "grass": "ü:?.jpg"}
    files = [save(sample, folder / name) for sample, name in names.items()]
    os.utime(files[0], (0, 0))  # Earlier than a ZIP can say.
    index(quick, folder)
    return {photo_id_of(str(file)): file for file in files}


def test_a_zip_holds_each_original_under_a_name_of_its_own(quick, files):
    chunks = list(zip_chunks(quick, [*files, *files]))
    archive = zipfile.ZipFile(io.BytesIO(b"".join(chunks)))
    assert archive.namelist() == ["IMG.jpg", "img (2).jpg", "IMG (3).jpg", "ü__.jpg"]
    contents = [file.read_bytes() for file in files.values()]
    assert [archive.read(name) for name in archive.namelist()] == contents
    assert max(map(len, chunks)) < max(map(len, contents)) + 1000


def test_a_zip_names_the_photos_that_changed_or_went_while_it_streamed(quick, files):
    chunks = zip_chunks(quick, [*files, "0" * 64])
    first = next(chunks)
    _, edited, removed, _ = files.values()
    save("rocket", edited)
    removed.unlink()
    archive = zipfile.ZipFile(io.BytesIO(first + b"".join(chunks)))
    assert archive.namelist() == ["IMG.jpg", "ü__.jpg", LEFT_OUT_NOTE]
    named = [line.split(":")[0] for line in archive.read(LEFT_OUT_NOTE).decode().splitlines()]
    assert named == ["img.jpg", "IMG.jpg", "The photo 000000000000"]


def test_copying_overwrites_nothing_keeps_times_and_can_be_run_again(quick, files, tmp_path):
    (target := tmp_path / "picked").mkdir()
    (target / "IMG.jpg").write_text("the user's own")
    copies, left_out = copy_originals(quick, files, target)
    assert ((target / "IMG.jpg").read_text(), left_out) == ("the user's own", [])
    for copy, file in zip(copies, files.values(), strict=True):
        assert copy.read_bytes() == file.read_bytes()
        assert copy.stat().st_mtime_ns == file.stat().st_mtime_ns
    assert copy_originals(quick, files, target) == (copies, [])
    assert len(list(target.iterdir())) == 5


def test_search_copies_its_results_and_fails_for_one_that_is_gone(quick, files, tmp_path):
    list(files.values())[3].unlink()
    done = command(quick.directory, "search", "--copy-to", tmp_path / "new/picked")
    assert done.returncode == 1
    assert "ü__.jpg was not copied" in done.stderr
    copied = {photo_id_of(str(copy)) for copy in (tmp_path / "new/picked").iterdir()}
    assert copied == set(list(files)[:3])
