import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import (
    TOKEN,
    assert_accessible,
    button,
    heading,
    ids,
    poll,
    sign_in,
    tiles,
)
from tests.support.samples import save

pytestmark = pytest.mark.system


def test_the_library_names_its_failed_files_and_offline_folders(visit, home):
    page = visit(home)
    page.get_by_role("link", name="1 folder is offline").click()
    expect(page.locator("#library-summary")).to_have_text("9 photos · 10 files")
    expect(page.locator("#folders li").filter(has_text="Offline")).to_contain_text("Connect its")
    expect(page.locator("#failures li")).to_contain_text("broken.jpgIt is not a picture")
    expect(button(page, "Sign out")).to_be_hidden()
    with page.expect_response("**/v1/scans") as scan:
        button(page, "Scan again").click()
    assert scan.value.status == 202


def test_indexing_shows_its_progress_and_is_not_polled_from_a_hidden_tab(visit, home):
    job = {"id": 7, "kind": "scan", "state": "running", "done": 1200, "total": 4800}
    busy = home.get("/v1/status").json() | {"jobs": [job]}
    page = visit(home, None)
    page.clock.install()
    page.route("**/v1/status", lambda route: route.fulfill(json=busy))
    page.route("**/v1/jobs/7/cancel", lambda route: route.fulfill(json=job))
    page.goto("/")
    page.get_by_role("link", name="Indexing: 1,200 of 4,800").click()
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.25)
    expect(page.locator("#failures li")).to_have_count(1)
    assert_accessible(page)
    button(page, "Stop").click()
    expect(page.locator("#toast")).to_contain_text("Stopped")

    hide = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      window.fetches = 0;
      const real = fetch;
      window.fetch = (...all) => (fetches++, real(...all));
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    page.clock.run_for(60_000)
    assert page.evaluate("fetches") == 0
    with page.expect_request("**/v1/status"):
        page.evaluate(hide, False)


def test_a_token_is_asked_for_once_and_kept_nowhere(visit, locked):
    page = visit(locked, "/?view=library", refusals=[401])
    second_tab = page.context.new_page()
    second_tab.goto("/?view=library")
    expect(heading(second_tab, "Sign in to Likeness")).to_be_visible()
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    page.keyboard.press("Escape")
    assert_accessible(page)
    sign_in(page, TOKEN)
    expect(page.locator("#library-summary")).to_contain_text("photos")
    expect(second_tab.locator("#library-summary")).to_contain_text("photos")
    assert TOKEN not in page.url + str(page.context.storage_state())
    assert page.evaluate("document.cookie + sessionStorage.length") == "0"
    button(page, "Sign out").click()
    expect(heading(page, "Sign in to Likeness")).to_be_visible()
    expect(heading(second_tab, "Sign in to Likeness")).to_be_visible()
    assert page.context.cookies() == []


def test_a_first_run_leads_from_no_photos_to_searching_uploads(visit, locked, pictures, tmp_path):
    page = visit(locked, refusals=[401])
    sign_in(page, TOKEN)
    expect(heading(page, "Add your first photos")).to_be_visible()
    assert_accessible(page)
    with page.expect_file_chooser() as chooser:
        button(page, "Upload photos").click()
    chooser.value.set_files([pictures / "rocket.heic", pictures / "broken.jpg"])
    uploads = page.locator("#uploads")
    expect(uploads).to_contain_text("1 photo added")
    expect(uploads).to_contain_text("broken.jpg was not addedIt is not a picture")
    save("coffee", tmp_path / "card/coffee.jpg").with_suffix(".xmp").write_text("<x/>")
    save("coins", tmp_path / "card/deeper/coins.png")
    mouse = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(tmp_path / "card")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": dragged})
    expect(uploads).to_contain_text("2 photos added")
    expect(uploads).not_to_contain_text("xmp")

    page.get_by_role("link", name="Photos", exact=True).click()
    expect(tiles(page)).to_have_count(3)
    expect(page.locator("#grid img.loaded")).to_have_count(3)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    locked.delete(f"/v1/photos/{ids(page)[0]}", headers=bearer).raise_for_status()
    poll(page)
    expect(tiles(page)).to_have_count(2)
