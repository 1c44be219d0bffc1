import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import PHONE, address, assert_accessible, button, heading

pytestmark = pytest.mark.system


def test_duplicates_stand_side_by_side_with_their_kind_and_keeper(visit, home):
    page = visit(home)
    page.get_by_role("link", name="Duplicates").click()
    expect(heading(page, "Duplicates")).to_be_focused()
    expect(page.locator(".group h2")).to_have_text(["Identical files", "Copies of one picture"])
    expect(page.locator(".group").first.locator(".badge")).to_have_text(
        ["Suggested keeper", "Redundant"]
    )
    keeper, copy = page.locator(".group").last.locator(".member").all()
    expect(keeper).to_contain_text("Suggested keeperastronaut.jpg")
    expect(copy).to_contain_text("Smaller")
    files = home.get("/v1/duplicates?kind=copy").json()["groups"][0]["files"]
    expect(page.locator(".group").last.locator(".reason")).to_have_text(
        [file["reason"] for file in files]
    )
    expect(keeper).to_contain_text("kB · 512 × 512 · JPEG · Taken 24 Dec 2023")  # noqa: RUF001
    expect(page.locator("#set-aside")).to_contain_text(f"duplicates --library {home.library}")
    expect(page.locator("#duplicates-gaps")).to_contain_text("disk is offline. Groups with files")
    assert keeper.bounding_box()["y"] == copy.bounding_box()["y"]
    assert_accessible(page)
    keeper.get_by_role("link").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-title")).to_have_text("small astronaut.jpg")
    page.keyboard.press("Escape")
    expect(keeper.get_by_role("link")).to_be_focused()

    button(page, "Identical").click()
    assert address(page) == {"view": ["duplicates"], "kind": ["exact"]}
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert download.value.path().read_bytes() == home.get("/v1/duplicates.csv?kind=exact").content


def test_not_a_duplicate_parts_two_photos_and_can_be_undone(visit, home):
    page = visit(home, "/?view=duplicates&kind=copy")
    button(page, "Not a duplicate").click()
    expect(page.locator(".group")).to_have_count(0)
    expect(heading(page, "None of this kind")).to_be_hidden()  # A folder is offline.
    assert home.get("/v1/duplicates?kind=copy").json()["groups"] == []
    button(page, "Undo").click()
    button(page, "Not a duplicate").click()
    button(page, "Dismissed").click()
    expect(page.locator(".group")).to_contain_text("small astronaut.jpg")
    button(page, "Take back").click()
    expect(heading(page, "Nothing is dismissed")).to_be_visible()
    button(page, "Copies").click()
    expect(page.locator(".group")).to_have_count(1)


def test_two_pictures_are_compared_at_full_size_and_scroll_together(visit, home):
    page = visit(home, "/?view=duplicates&kind=copy")
    button(page, "Compare").click()
    keeper, copy = page.locator(".pane").nth(0), page.locator(".pane").nth(1)
    expect(keeper.locator("img")).to_have_js_property("naturalWidth", 512)
    expect(copy.locator("img")).to_have_js_property("naturalWidth", 384)
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    button(page, "Full size").click()
    expect(copy.locator("img")).to_have_js_property("width", 512)
    keeper.evaluate("(pane) => pane.scrollTo(30, 40)")
    expect(copy).to_have_js_property("scrollLeft", 30)
    expect(copy).to_have_js_property("scrollTop", 40)
    page.keyboard.press("Escape")
    page.wait_for_url("**/?view=duplicates&kind=copy")
