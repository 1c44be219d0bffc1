import shutil

import pytest

from indexer.errors import LikenessError
from indexer.ingest.items.manifest_sync import sync_manifest
from indexer.ingest.items.manifests import read_manifest
from indexer.jobs.leases import run_as_job
from indexer.maintenance.folder_changes import move_folder, remove_folder
from service.duplicates.report import ReportScope, all_groups
from service.search.requests import Listing
from service.search.result_pages import answer as search
from tests.support.running import answer, index
from tests.support.samples import save


def sync(library, table, *rows):
    table.write_text("\n".join(["key,file,price", *rows]))
    with run_as_job(library.catalog, "scan", {}) as progress:
        report = sync_manifest(library, read_manifest(table), progress)
    return report.added, report.unchanged, report.missing, report.embedded, len(report.failed)


def shown(library):
    found = search(library, None, Listing()).results
    return {
        item.key: (result.path.rpartition("/")[2], item.metadata)
        for result in found
        for item in result.items
    }


def test_a_second_run_does_only_what_changed(quick, folder):
    for name in ("chelsea", "coffee", "rocket"):
        save(name, folder / f"{name}.jpg")
    table, rows = folder / "shop.csv", ["a,chelsea.jpg,1", "b,chelsea.jpg,2", "c,coffee.jpg,"]
    assert sync(quick, table, *rows) == (3, 0, 0, 2, 0)
    assert sync(quick, table, *rows) == (0, 3, 0, 0, 0)
    assert sync(quick, table, "a,chelsea.jpg,9", "c,rocket.jpg,") == (2, 0, 1, 1, 0)
    save("moon", folder / "rocket.jpg")
    assert sync(quick, table, "a,chelsea.jpg,9", "c,rocket.jpg,") == (1, 1, 0, 1, 0)
    assert sync(quick, folder / "other.csv", "z,chelsea.jpg,") == (1, 0, 0, 0, 0)
    assert shown(quick) == {
        "a": ("chelsea.jpg", {"price": 9}),
        "c": ("rocket.jpg", {}),
        "z": ("chelsea.jpg", {}),
    }
    status = answer(quick.directory, "status")
    assert (status["photos"], status["items"], status["folders"]) == (2, 3, [])
    assert len(list(folder.glob("*.jpg"))) == 3


def test_items_can_trade_files(quick, folder, monkeypatch):
    monkeypatch.setattr(
        "indexer.ingest.items.manifest_sync.chunks", lambda some: ([item] for item in some)
    )
    for name in ("chelsea", "coffee"):
        save(name, folder / f"{name}.jpg")
    sync(quick, folder / "shop.csv", "a,chelsea.jpg,", "b,coffee.jpg,")
    assert sync(quick, folder / "shop.csv", "a,coffee.jpg,", "b,chelsea.jpg,") == (2, 0, 0, 0, 0)
    assert shown(quick) == {"a": ("coffee.jpg", {}), "b": ("chelsea.jpg", {})}


def test_a_bad_row_fails_alone_and_takes_no_item_away(quick, folder):
    table, cat = folder / "shop.csv", save("chelsea", folder / "cat.jpg")
    (folder / "notes.txt").write_text("no picture")
    sync(quick, table, "a,cat.jpg,1", "b,cat.jpg,2", "c,cat.jpg,3")
    before = shown(quick)
    rows = [
        "a,notes.txt,5",
        "b,gone.jpg,5",
        "c,,5",
        "d,notes.txt,5",
        "e,ftp://shop.example/e.jpg,",
    ]
    assert (sync(quick, table, *rows), shown(quick)) == ((0, 0, 0, 0, 4), before)
    assert answer(quick.directory, "status")["items"] == 3
    cat.rename(folder / "away")
    sync(quick, table, "a,cat.jpg,1")
    assert [result.online for result in search(quick, None, Listing()).results] == [False]


def test_items_in_a_folder_follow_it_outlive_it_and_are_never_redundant(quick, folder, tmp_path):
    cat = save("chelsea", folder / "a.jpg")
    for name in ("product 1.jpg", "product 2.jpg"):
        shutil.copy(cat, folder / name)
    index(quick, folder)
    assert sync(quick, folder / "shop.csv", "1,product 1.jpg,", "2,product 2.jpg,")[3] == 0
    assert [group.redundant_paths for group in all_groups(quick, ReportScope())] == [[str(cat)]]
    move_folder(quick, folder, moved := folder.rename(tmp_path / "moved"))
    assert sync(quick, moved / "shop.csv", "1,product 1.jpg,") == (0, 1, 1, 0, 0)
    assert (remove_folder(quick, moved), list(shown(quick))) == (2, ["1"])


def test_the_command_reads_a_spreadsheets_table_as_a_clean_one(quick, folder):
    save("chelsea", folder / "img" / "cat.jpg")
    rows = [
        "Stock list",
        "",
        "File;KEY;Price;Zip;Sale;Weight;Tags;",
        r'img\cat.jpg;007;19,90;01234;TRUE;1,250;"[""new"", 2]";',
    ]
    (folder / "shop.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert answer(quick.directory, "index", "--manifest", folder / "shop.csv")["added"] == 1
    metadata = {"price": 19.9, "zip": "01234", "sale": True, "weight": "1,250", "tags": ["new", 2]}
    assert shown(quick) == {"007": ("cat.jpg", metadata)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key,file\n", "has no items"),
        ("sku,image\n1,a.jpg", "'key' and 'file'"),
        ("key,file\n1,a.jpg\n1,b.jpg", "line 3: an earlier row"),
        ("key,file\n,a.jpg", "line 2: The key"),
        ("key,file,size: cm\n1,a.jpg,4", "Rename it"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_whole(tmp_path, text, message):
    (tmp_path / "shop.csv").write_text(text)
    with pytest.raises(LikenessError, match=message):
        read_manifest(tmp_path / "shop.csv")
