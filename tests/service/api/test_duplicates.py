import csv
import io
import random
import shutil
from pathlib import Path

import pytest

from tests.support import edits
from tests.support.running import answer, command, eventually, serving, wait_until_idle
from tests.support.samples import photo, save


def look_up(client, content):
    found = client.post("/v1/duplicates/lookup", files={"file": content}).json()["results"]
    return [(Path(match["path"]).name, match["kind"], match["differences"]) for match in found]


def test_a_lookup_tells_exact_from_copy_from_similar_from_unrelated(client, album):
    cat, source = photo("chelsea"), random.Random(0)
    assert look_up(client, (album / "chelsea.jpg").read_bytes()) == [("chelsea.jpg", "exact", [])]
    assert look_up(client, edits.resized(cat, source)) == [("chelsea.jpg", "copy", ["smaller"])]
    assert look_up(client, edits.cropped(cat, source)) == [("chelsea.jpg", "copy", ["cropped"])]
    next_shot = edits.jpeg(photo("motorcycle_right"))
    assert look_up(client, next_shot) == [("motorcycle_left.jpg", "similar", [])]
    assert look_up(client, edits.jpeg(photo("camera"))) == []
    marked = edits.badged(cat, source)
    assert look_up(client, marked) == [("chelsea.jpg", "similar", ["changed in part"])]


def test_the_command_says_which_of_a_folders_pictures_are_there(indexed, album, folder):
    shutil.copy(album / "rocket.jpg", folder / "known.jpg")
    save("camera", folder / "new.jpg")
    (folder / "empty.jpg").touch()
    found = answer(indexed.directory, "duplicates", folder)
    assert [[match["kind"] for match in file["results"]] for file in found["files"]] == [
        ["exact"],
        [],
    ]
    assert [failure["path"] for failure in found["failed"]] == [str(folder / "empty.jpg")]
    assert "this very file" in command(indexed.directory, "duplicates", album / "coins.jpg").stdout


def test_a_server_groups_in_the_background_pages_exports_and_forgets(tmp_path, folder):
    library = tmp_path / "library"
    for name in ("chelsea", "coffee"):
        save(name, folder / f"{name}.png")
    save(edits.scaled(photo("chelsea"), 0.5), folder / '=cat, "small".jpg')
    with serving(library, folder) as client:
        wait_until_idle(client)
        assert len(client.get("/v1/duplicates").json()["groups"]) == 1
        save(edits.scaled(photo("coffee"), 0.5), folder / "cup.jpg")
        answer(library, "index")
        eventually(lambda: len(client.get("/v1/duplicates").json()["groups"]) == 2)
        wait_until_idle(client)
        whole = client.get("/v1/duplicates").json()
        assert whole == answer(library, "duplicates")
        pages = [client.get(f"/v1/duplicates?k=1&offset={n}").json() for n in (0, 1)]
        assert [page["groups"][0] for page in pages] == whole["groups"]
        assert [page["next_offset"] for page in pages] == [1, None]
        rows = list(csv.DictReader(io.StringIO(client.get("/v1/duplicates.csv").text)))
        assert rows[0]["reason"] == whole["groups"][0]["keep_reason"]
        assert all(int(row["bytes"]) == Path(row["path"]).stat().st_size for row in rows)
        redundant = [row["path"] for row in rows if row["action"] == "redundant"]
        assert redundant == [group["redundant_paths"][0] for group in whole["groups"]]
        pair = [member["id"] for member in whole["groups"][0]["photos"]]
        assert client.post("/v1/duplicates/dismissals", json={"photos": pair}).status_code == 204
        assert client.get("/v1/duplicates").json()["groups"] == whole["groups"][1:]
        (dismissal,) = client.get("/v1/duplicates/dismissals").json()["dismissals"]
        listed = [member["id"] for member in dismissal["photos"]]
        assert sorted(listed) == sorted(pair)
        assert client.delete(f"/v1/duplicates/dismissals/{'/'.join(listed)}").status_code == 204
        assert client.get("/v1/duplicates/dismissals").json()["dismissals"] == []


@pytest.mark.parametrize("query", ["kind=twin", "folder=/no/such", "prefer=relative", "k=0"])
def test_a_bad_option_is_refused(client, query):
    assert client.get(f"/v1/duplicates?{query}").status_code == 422
