from indexer.ingest.watched_folders import set_excludes
from service.monitoring.library_status import status_of
from tests.support.running import answer, command, index
from tests.support.samples import save


def test_a_scan_leaves_a_manifests_files_that_it_would_pass_over(quick, folder, tmp_path):
    names = ["plain.jpg", "odd.dat", ".hidden.jpg", "private/a.jpg"]
    for name, sample in zip(names, ["chelsea", "coffee", "rocket", "coins"], strict=True):
        save(sample, folder / name, format="JPEG")
    index(quick, folder)
    table = tmp_path / "shop.csv"
    table.write_text("\n".join(["key,file", *(f"{name},{folder / name}" for name in names)]))
    answer(quick.directory, "index", "--manifest", table)
    set_excludes(quick, ["private"], [])
    assert (index(quick).missing, status_of(quick).photos) == (0, 4)
    table.write_text(f"key,file\nplain.jpg,{folder}/plain.jpg")
    answer(quick.directory, "index", "--manifest", table)
    assert status_of(quick).photos == 1


def test_a_manifest_whose_every_row_fails_is_an_error(quick, tmp_path):
    (tmp_path / "text.jpg").write_text("no picture")
    (tmp_path / "shop.csv").write_text("key,file\na,absent.jpg\nb,text.jpg")
    done = command(quick.directory, "index", "--manifest", tmp_path / "shop.csv")
    assert (done.returncode, "Every row of" in done.stderr) == (1, True)
    assert "2 failed" in done.stdout
