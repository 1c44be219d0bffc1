import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import PHONE, address, assert_accessible, button, ids, tile, tiles

pytestmark = pytest.mark.system


def test_the_viewer_shows_a_photos_facts_and_steps_by_key(visit, home, pictures):
    page = visit(home, timezone_id="America/Los_Angeles")
    tile(page, "cat.jpg").click()
    facts = page.locator("#facts")
    for fact in ("20 Aug 2024", "10:30", "Portugal", "Pixel 8", "Biscuit <b>", "451", "JPEG"):
        expect(facts).to_contain_text(fact)
    expect(button(page, "Previous photo")).to_be_hidden()
    assert_accessible(page)
    page.keyboard.press("ArrowRight")
    expect(facts.locator(".file")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == (pictures / "coffee.jpg").read_bytes()
    page.keyboard.press("i")
    expect(facts).to_be_hidden()
    page.keyboard.press("Escape")
    expect(tile(page, "coffee").get_by_role("link")).to_be_focused()
    assert address(page) == {}


def test_a_link_opens_its_photo_and_a_fact_leads_to_those_that_share_it(visit, home):
    page = visit(home, refusals=[404])
    first, second, *_ = ids(page)
    page.goto(f"/?photo={first}")
    button(page, "Next photo").click()
    assert address(page) == {"photo": [second]}
    page.get_by_role("link", name="Pixel 8").click()
    expect(tiles(page)).to_have_count(2)
    expect(page.locator("#viewer")).to_be_hidden()
    page.go_back()
    expect(page.locator("#viewer-title")).to_contain_text("coffee")
    page.goto(f"/?photo={'0' * 64}")
    expect(page.locator("#toast")).to_have_text("That photo is no longer in the library.")
    expect(tiles(page)).to_have_count(9)


def test_a_heic_shows_and_a_photo_out_of_reach_keeps_its_thumbnail(visit, home):
    page = visit(home, refusals=[404])
    picture = page.locator("#frame img")
    tile(page, "rocket.heic").click()
    expect(page.locator("#preview")).to_have_js_property("naturalWidth", 640)
    page.go_back()
    tile(page, "motorcycle").click()
    expect(page.locator("#viewer-note")).to_contain_text("offline")
    expect(picture).to_have_js_property("naturalWidth", 512)
    expect(page.locator("#download")).to_be_hidden()
    page.route("**/preview", lambda route: route.fulfill(status=404))
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#viewer-note")).to_contain_text("this is its thumbnail")
    expect(picture).to_have_js_property("naturalWidth", 512)


def test_a_finger_swipes_between_photos_and_asks_for_more_like_one(visit, home):
    page = visit(home, viewport=PHONE, has_touch=True, is_mobile=True)
    screen = page.context.new_cdp_session(page)

    def swipe(*points):
        for n, (x, y) in enumerate(points):
            touch = {"type": "touchMove" if n else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            screen.send("Input.dispatchTouchEvent", touch)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    title = page.locator("#viewer-title")
    tile(page, "cat.jpg").tap()
    button(page, "Details").tap()
    expect(page.locator("#facts")).to_be_visible()
    button(page, "More like this").tap()
    expect(page.locator(".chip")).to_have_text("More like")
    expect(tiles(page)).to_have_count(8)
    page.go_back()
    expect(title).to_have_text("cat.jpg")
    ids(page)
    swipe((280, 150), (200, 155), (100, 160))
    expect(title).to_contain_text("coffee")
    swipe((100, 150), (200, 150), (280, 150))
    expect(title).to_have_text("cat.jpg")
    swipe((180, 100), (180, 200), (185, 320))
    expect(page.locator("#viewer")).to_be_hidden()
