import pytest
from playwright.sync_api import expect

from indexer.jobs.leases import run_as_job
from tests.service.web.browsing import button
from tests.support.samples import photo, save

pytestmark = pytest.mark.system


def choose(page, files):
    with page.expect_file_chooser() as chooser:
        button(page, "Upload photos").click()
    chooser.value.set_files(files)


def test_each_file_of_an_upload_is_accounted_for_also_after_a_reload(visit, live, shelf, tmp_path):
    known = shelf.add("coffee", "known.jpg")
    shelf.scan()
    good = save("clock_motion", tmp_path / "good.jpg")
    (cut := tmp_path / "cut off.jpg").write_bytes(known.read_bytes()[:5000])
    page = visit(live, "/?view=library")
    uploads = page.locator("#uploads strong")
    choose(page, [good, cut, known])
    outcome = ["1 photo added", "1 photo is in the library already", "cut off.jpg was not added"]
    expect(uploads).to_have_text(outcome)
    page.reload()
    expect(uploads).to_have_text(outcome)
    expect(page.locator("#failures")).to_contain_text("cut off.jpgThe file is cut short")

    choose(page, [{"name": f"{name}.jpg", "mimeType": "", "buffer": b""} for name in "abc"])
    refused = [f"{name}.jpg was not added" for name in "abc"]
    expect(uploads).to_have_text(["No photos added", *refused, *outcome])
    expect(page.locator("#uploads li").nth(3)).to_contain_text("The file is empty")


def test_stopping_one_job_of_an_upload_stops_all_and_names_their_files(
    visit, live, outside_library, tmp_path
):
    coins = photo("coins").resize((32, 32))
    files = [save(coins, tmp_path / f"{n}.jpg", comment=str(n)) for n in range(102)]
    page = visit(live, "/?view=library")
    with run_as_job(outside_library.catalog, "check", {}):  # The upload waits for it.
        choose(page, files)
        waiting = page.locator("#jobs li").filter(has_text="uploads: waiting")
        expect(waiting).to_have_count(2)
        button(waiting.first, "Stop").click()
        expect(page.locator("#uploads")).to_contain_text("102 files were not added0.jpg, 1.jpg")


def test_a_half_done_upload_names_the_files_that_were_not_reached(visit, home):
    states = ["added"] * 13 + ["cancelled"] * 17
    files = [{"name": f"{n}.jpg", "state": state} for n, state in enumerate(states)]
    job = {"id": 7, "kind": "upload", "state": "cancelled", "files": files, "failed": []}
    page = visit(home, "/?view=library")
    for url in ("**/v1/photos", "**/v1/jobs/7"):
        page.route(url, lambda route: route.fulfill(json=job))
    choose(page, {"name": "0.jpg", "mimeType": "", "buffer": b""})
    expect(page.locator("#uploads")).to_contain_text("13 photos added")
    expect(page.locator("#uploads")).to_contain_text("17 files were not added13.jpg, 14.jpg")
