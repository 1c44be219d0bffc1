import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import address, assert_accessible, button, heading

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
    expect(heading(page, "None of this kind")).to_be_visible()
    assert home.get("/v1/duplicates?kind=copy").json()["groups"] == []
    button(page, "Undo").click()
    expect(page.locator(".group")).to_have_count(1)
