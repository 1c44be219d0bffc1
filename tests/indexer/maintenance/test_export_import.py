import csv
import shutil

import numpy as np
import pytest

from tests.support.running import answer, refusal, serving, wait_until_idle


@pytest.fixture(scope="module")
def export(indexed, tmp_path_factory):
    directory = tmp_path_factory.mktemp("export")
    assert answer(indexed.directory, "export", directory) == {"exported": 8}
    return directory


def test_imported_photos_are_searchable_and_offline_until_found(export, client, album, tmp_path):
    library = tmp_path / "library"
    for _ in range(2):
        assert answer(library, "import", export) == {"imported": 8}
    with serving(library) as imported:
        expected, found = (  # An export has no regions, so only the plain order is the same.
            server.get("/v1/search?q=a cat&plain=true").json()["results"]
            for server in (client, imported)
        )
        assert [(result["path"], result["width"], result["online"]) for result in found] == [
            (result["path"], result["width"], False) for result in expected
        ]
        assert imported.get(f"/v1/photos/{found[0]['id']}/file").status_code == 404
        wait_until_idle(imported)  # Or its first scan may find the new folder before the command.
        report = answer(library, "index", shutil.copytree(album, tmp_path / "moved"))
        assert (report["added"], report["embedded"]) == (8, 0)
        best = imported.get("/v1/search?q=a cat").json()["results"][0]
        assert (best["paths"], best["online"]) == ([str(tmp_path / "moved/chelsea.jpg")], True)
        assert imported.get(best["thumbnail_url"]).status_code == 200


def test_ids_and_paths_are_enough(export, tmp_path):
    bare = shutil.copytree(export, tmp_path / "bare")
    rows = list(csv.reader((export / "photos.csv").open()))
    (bare / "photos.csv").write_text("\n".join(";".join(row[:2]) for row in rows))
    answer(tmp_path / "library", "import", bare)
    best = answer(tmp_path / "library", "search", "a cat")["results"][0]
    assert (best["path"].endswith("chelsea.jpg"), best["width"]) == (True, None)


def test_another_space_or_a_broken_export_is_refused_whole(export, quick, tmp_path):
    assert "another space" in refusal(quick.directory, "import", export)
    broken = shutil.copytree(export, tmp_path / "broken")
    vectors = np.load(export / "vectors.npy")
    np.save(broken / "vectors.npy", vectors[:7])
    assert "8 rows for 7 vectors" in refusal(tmp_path / "new", "import", broken)
    vectors[7, 0] = np.nan
    np.save(broken / "vectors.npy", vectors)
    assert "Vector 7" in refusal(tmp_path / "new", "import", broken)
    assert answer(tmp_path / "new", "status")["photos"] == 0
    assert "not empty" in refusal(quick.directory, "export", broken)
