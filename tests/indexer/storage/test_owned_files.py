import io
from pathlib import Path

import pytest

from indexer.ingest.uploads import accept_uploads
from indexer.storage.owned_files import OwnedFiles


@pytest.mark.parametrize(
    "name", ["", "..", ".hidden.jpg", "C:\\x\\a.jpg", "é" * 300 + ".png", "a\0\n.exe"]
)
def test_any_name_is_stored_inside_the_library_where_a_scan_finds_it(library, name):
    accept_uploads(library, [(name, io.BytesIO(b"bytes"))])
    (stored,) = library.directory.glob("originals/*/*/[!.]*")
    assert stored.read_bytes() == b"bytes"
    assert not any(library.store.incoming.iterdir())


def test_a_second_copy_is_acknowledged_only_once_its_directories_are_flushed(tmp_path, monkeypatch):
    store, flushed = OwnedFiles(tmp_path), []
    with store.staged([("a.jpg", io.BytesIO(b"bytes"))]) as (staged,):
        target = store.upload_path(staged.photo_id, "a.jpg")
        store.place({target: staged.path})
        monkeypatch.setattr("indexer.system.atomic_write.flush", flushed.append)
        store.place({target: staged.path})
    assert set(flushed) == set(target.parents[:4])


def test_a_damaged_copy_is_replaced_and_nothing_outside_is_removed(tmp_path):
    store = OwnedFiles(tmp_path / "library")
    (outside := tmp_path / "library" / "originals2").parent.mkdir()
    outside.write_text("the user's")
    with store.staged([("a.jpg", io.BytesIO(b"bytes"))]) as (staged,):
        target = store.item_path(staged.photo_id, "JPEG")
        target.parent.mkdir()
        target.write_bytes(b"BYTES")
        store.place({target: staged.path})
    assert target.read_bytes() == b"bytes"
    store.remove([str(target), str(outside)])
    assert (target.exists(), Path(outside).exists()) == (False, True)
