import json
import shutil
from pathlib import Path

import pytest

from indexer.catalog.hidden import hidden_ids, set_hidden
from indexer.catalog.items import count_items, get_item
from indexer.catalog.photos import photos_by_id
from indexer.errors import LikenessError
from indexer.ingest.items.manifest_sync import sync_manifest
from indexer.ingest.items.manifests import read_manifest
from indexer.ingest.items.writes import put_item
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.maintenance.export_import import export_library, import_library
from service.settings import Settings
from tests.support.running import answer, index, use_encoder
from tests.support.samples import save

METADATA = {"title": "=Käse\n", "zip": "007", "price": 7, "kg": 7.0, "new": True, "tags": ["a", 1]}
KEYS = ["kept", "shares/its picture", "thumbnail", "hidden", "listed"]


@pytest.fixture
def shop(quick, folder):
    def put(key, name, **options):
        with save(name, folder.parent / "sent.jpg").open("rb") as stream:
            return put_item(quick, key, ("sent.jpg", stream), METADATA, **options)

    put("kept", "chelsea")
    put("shares/its picture", "chelsea")
    put("thumbnail", "coffee", keep_original=False)
    hidden = put("hidden", "coins")
    with quick.catalog.write() as db:
        set_hidden(db, hidden, True)
    save("rocket", folder / "rocket.jpg")
    (folder / "shop.csv").write_text("key,file,price\nlisted,rocket.jpg,3")
    sync_manifest(quick, read_manifest(folder / "shop.csv"), JobProgress())
    return quick


@pytest.fixture
def target(tmp_path, database, tiny):
    with Library(tmp_path / "target", Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
        yield library


def contents(library, with_bytes=True):
    found = {}
    with library.catalog.read() as db:
        for item, photo_id in (get_item(db, key) for key in KEYS):
            photo = photos_by_id(db, [photo_id], with_hidden=True)[photo_id]
            picture = with_bytes and (Path(item.path).read_bytes(), photo.online)
            facts = photo_id, photo.pixel_id, photo.facts, photo_id in hidden_ids(db)
            found[item.key] = json.dumps(item.metadata), item.manifest, facts, picture
    return found


@pytest.mark.parametrize("files_are_there", [True, False])
def test_items_come_back_whole(shop, target, folder, tmp_path, files_are_there):
    before, export = contents(shop), tmp_path / "export"
    assert answer(shop.directory, "export", export) == {"exported": 3, "items": 5}
    if not files_are_there:
        shutil.rmtree(folder)
    for _ in range(2):
        assert import_library(target, export, None, JobProgress()).items == 5
    shutil.rmtree(export)
    assert contents(target) == before
    results = answer(target.directory, "search", "a cat")["results"]
    assert [len(result["paths"]) for result in results] == [1, 1, 1]
    assert all(target.thumbnail(result["id"]) for result in results)
    assert any(result["path"].startswith(str(folder)) for result in results) == files_are_there


def test_without_pictures_an_item_outlasts_a_scan_that_finds_its_photo(shop, target, tmp_path):
    export_library(shop, tmp_path / "export", with_pictures=False)
    import_library(target, tmp_path / "export", None, JobProgress())
    index(target, save("chelsea", tmp_path / "family/cat.jpg").parent)
    assert contents(target, with_bytes=False) == contents(shop, with_bytes=False)


def test_a_damaged_export_is_refused_before_anything_is_stored(shop, target, tmp_path):
    export_library(shop, export := tmp_path / "export")
    table = export / "items.jsonl"
    text = table.read_text()
    damaged = {
        "not whole JSON": text[:-20],
        "has 4 items": text.partition("\n")[2],
        "has the key": text + text,
        "picture: String should match": text.replace('"pictures/', '"../pictures/'),
        "is missing or damaged": text.replace(".jpeg", ".png"),
        "Metadata is flat": text.replace('["a", 1]', "{}"),
    }
    for message, content in damaged.items():
        table.write_text(content)
        with pytest.raises(LikenessError, match=message):
            import_library(target, export, None, JobProgress())
    with target.catalog.read() as db:
        assert count_items(db) == 0
    assert answer(target.directory, "status")["photos"] == 0


def test_an_export_without_pictures_deletes_none_that_the_library_has(shop, tmp_path):
    before = contents(shop)
    export_library(shop, tmp_path / "export", with_pictures=False)
    import_library(shop, tmp_path / "export", None, JobProgress())
    assert contents(shop) == before
