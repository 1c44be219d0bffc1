import json
import shutil

from PIL import Image
from sqlalchemy import insert, select

from indexer.catalog.schema import tokens
from indexer.ingest.items.writes import put_item
from indexer.ingest.uploads import accept_uploads
from indexer.ingest.watched_folders import set_excludes
from indexer.jobs.handlers import run_background_jobs
from indexer.maintenance import photo_deletion
from indexer.maintenance.folder_changes import move_folder, remove_folder
from indexer.system.fingerprints import photo_id_of
from service.monitoring.library_status import status_of
from tests.support.running import answer, index, refusal
from tests.support.samples import save


def tagged(file, description):
    exif = Image.Exif()
    exif[270] = description
    return photo_id_of(str(save("chelsea", file, exif=exif)))


def test_new_tags_or_a_sidecar_update_the_facts_and_embed_nothing(quick, folder):
    tagged(folder / "IMG-20200314-WA0001.jpg", "Tom")
    index(quick, folder)
    photo_id = tagged(folder / "IMG-20200314-WA0001.jpg", "Thomas")
    assert (index(quick).embedded, quick.photo(photo_id).resolved.words) == (0, ("Thomas",))
    sidecar = folder / "IMG-20200314-WA0001.jpg.json"
    sidecar.write_text(json.dumps({"photoTakenTime": {"timestamp": "86400"}}))
    report = index(quick)
    assert (report.unchanged, report.embedded, quick.photo(photo_id).resolved.taken_at.year) == (
        1,
        0,
        1970,
    )
    sidecar.unlink()
    index(quick)
    assert quick.photo(photo_id).resolved.taken_at.year == 2020


def test_a_hidden_photo_stays_hidden_through_a_move_and_new_tags_until_restored(quick, folder):
    photo_id = tagged(folder / "a.jpg", "Tom")
    index(quick, folder)
    photo_deletion.delete_photo(quick, photo_id)
    assert photo_id_of(str(folder / "a.jpg")) == photo_id
    (folder / "a.jpg").unlink()
    index(quick)
    photo_id = tagged(folder / "b.jpg", "Thomas")
    index(quick)
    assert (status_of(quick).photos, answer(quick.directory, "search", "a")["results"]) == (0, [])
    photo_deletion.restore_photo(quick, photo_id)
    photo_id = tagged(folder / "b.jpg", "Tommy")
    index(quick)
    assert [result["id"] for result in answer(quick.directory, "search", "a")["results"]] == [
        photo_id
    ]


def test_a_folder_is_relocated_forgotten_and_pruned(quick, folder, tmp_path):
    save("chelsea", folder / "a.jpg")
    save("coffee", folder / "inner" / "b.jpg")
    index(quick, folder, folder / "inner")
    moved = folder.rename(tmp_path / "moved")
    report = answer(quick.directory, "relocate", folder, moved)
    assert (report["unchanged"], report["embedded"]) == (2, 0)
    assert answer(quick.directory, "forget", moved) == {"removed": 1}
    assert [known.path for known in status_of(quick).folders] == [str(moved / "inner")]
    assert "not one of the folders" in refusal(quick.directory, "forget", moved)
    assert answer(quick.directory, "prune") == {"pruned": 0}
    assert answer(quick.directory, "prune", "--days", 0) == {"pruned": 1}
    assert index(quick, moved).embedded == 1


def test_a_library_inside_a_folder_keeps_its_own_files_when_that_moves_or_goes(quick, tmp_path):
    home, moved = quick.directory.parent, tmp_path.with_name(f"{tmp_path.name} moved")
    with save("coffee", home / "gallery/a.jpg").open("rb") as stream:
        put_item(quick, "key", ("a.jpg", stream), {})
        accept_uploads(quick, [("a.jpg", stream)])
    run_background_jobs(quick)
    index(quick, home)
    photo_id = photo_id_of(str(home / "gallery/a.jpg"))
    own = set(quick.photo(photo_id).paths) - {str(home / "gallery/a.jpg")}
    moved.mkdir()
    move_folder(quick, home, moved)
    assert set(quick.photo(photo_id).paths) == {*own, str(moved / "gallery/a.jpg")}
    index(quick, home)
    for folder in (home, moved):
        remove_folder(quick, folder)
    assert (set(quick.photo(photo_id).paths), len(own)) == (own, 2)


def test_a_token_follows_its_folder(quick, folder, tmp_path):
    save("coffee", folder / "gallery/a.jpg")
    index(quick, folder)
    token = {"id": "a", "digest": "", "name": "", "access": "search", "conditions": []}
    with quick.catalog.write() as db:
        db.execute(insert(tokens).values(**token, folder=str(folder / "gallery"), created_at=0))
    move_folder(quick, folder, folder.rename(tmp_path / "moved"))
    with quick.catalog.read() as db:
        assert db.scalar(select(tokens.c.folder)) == str(tmp_path / "moved/gallery")


def test_patterns_exclude_until_taken_back_and_a_named_folder_is_still_read(quick, folder):
    for number, name in enumerate(
        ["a.jpg", "a.GIF", "Private/b.jpg", "2020/raw/c.jpg", ".own/d.jpg"]
    ):
        save(Image.new("L", (9, 9), number), folder / name)
    index(quick, folder, folder / ".own")
    set_excludes(quick, ["*.gif", "private", "2020/raw"], [])
    assert (index(quick).missing, index(quick, folder).missing, status_of(quick).photos) == (
        3,
        0,
        2,
    )
    report = answer(quick.directory, "index", "--include", "private")
    assert (report["added"], report["embedded"]) == (1, 0)


def test_a_file_with_no_extension_is_a_photo_only_if_it_starts_like_one(quick, folder):
    shutil.move(save("chelsea", folder / "a.jpg"), folder / "scan")
    (folder / "README").write_text("These are the photos.")
    for report in (index(quick, folder), index(quick)):
        assert (status_of(quick).photos, report.skipped, report.failed) == (1, 1, [])
