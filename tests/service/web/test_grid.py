from itertools import groupby, pairwise

import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import PHONE, button, ids, search, tile, tiles

pytestmark = pytest.mark.system

# Scrolls to the end a screen at a time, and notes where each tile was each time it was seen.
_SCROLL_THROUGH = """async (last) => {
  const places = new Map();
  let most = 0;
  while (!places.has(last)) {
    const tiles = document.querySelectorAll("#grid .tile");
    most = Math.max(most, tiles.length);
    for (const tile of tiles) {
      const name = tile.firstChild.ariaLabel.split(",")[0];
      places.set(name, (places.get(name) ?? new Set()).add(tile.style.cssText));
    }
    scrollBy(0, innerHeight * 2);
    await new Promise(requestAnimationFrame);
  }
  return { most, names: [...places.keys()], moved: [...places].filter(([, at]) => at.size > 1) };
}"""


def test_thousands_of_photos_scroll_by_in_order_with_few_tiles_and_none_moving(visit, archive):
    page = visit(archive, None, refusals=[404, "net::ERR_BLOCKED_BY_CLIENT"])
    network = page.context.new_cdp_session(page)  # Two thousand 404s would only cost time.
    network.send("Network.enable")
    network.send("Network.setBlockedURLs", {"urls": ["*/v1/photos/*"]})
    page.goto("/")
    ids(page)
    seen = page.evaluate(_SCROLL_THROUGH, "1999.jpg")
    assert seen["names"] == [f"{n}.jpg" for n in range(2000)]
    assert seen["moved"] == []
    assert seen["most"] < 100


def test_rows_fill_the_width_and_keep_each_photos_shape(visit, archive):
    page = visit(archive, "/?taken_to=2023-12-31", refusals=[404])
    ids(page)
    boxes = tiles(page).evaluate_all("(all) => all.map((link) => link.getBoundingClientRect())")
    grid = page.locator("#grid").bounding_box()
    rows = [list(row) for _, row in groupby(boxes, lambda box: box["top"])]
    assert len(rows) > 3
    for row in rows:
        assert row[-1]["right"] - row[0]["left"] == pytest.approx(grid["width"], abs=1)
        assert {after["left"] - before["right"] for before, after in pairwise(row)} == {4}
    shapes = [box["width"] / box["height"] for box in boxes[:5]]
    assert shapes == pytest.approx([3 / 4, 3, 1, 3 / 2, 4 / 3], rel=0.02)
    expect(tiles(page).first.locator("svg")).to_be_visible()


def test_the_place_in_the_grid_outlasts_another_search_and_a_narrower_window(visit, archive):
    page = visit(archive, refusals=[404])
    ids(page)
    page.evaluate(_SCROLL_THROUGH, "300.jpg")
    in_view = "(all) => all.find((link) => link.getBoundingClientRect().top > 0).ariaLabel"
    before = tiles(page).evaluate_all(in_view)
    search(page, "a cat")
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect(tile(page, before)).to_be_in_viewport()
    page.set_viewport_size(PHONE)
    expect(page.locator("#grid h2").first).to_have_css("padding-left", "8px")
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(tile(page, before)).to_be_in_viewport()


def test_the_keyboard_crosses_the_grid_and_the_viewer_reads_on_past_a_page(visit, archive):
    page = visit(archive, refusals=[404])
    ids(page)
    button(page, "2024").focus()
    focused = page.locator("#grid :focus")
    for key, name in (("Tab", "0.jpg"), ("ArrowRight", "1.jpg"), ("ArrowRight", "2.jpg")):
        page.keyboard.press(key)
        assert focused.get_attribute("aria-label").startswith(name)
    above = focused.evaluate("({ parentNode: tile }) => tile.offsetTop + tile.offsetHeight")
    page.keyboard.press("ArrowDown")
    assert focused.evaluate("(link) => link.parentNode.offsetTop") == above + 4
    page.keyboard.press("Tab")
    expect(focused).to_have_accessible_name("More like this")
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    for n in range(1, 63):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#viewer-title")).to_have_text(f"{n}.jpg")
    button(page, "Close").click()
    expect(focused).to_be_in_viewport()
    assert focused.get_attribute("aria-label").startswith("62.jpg")
