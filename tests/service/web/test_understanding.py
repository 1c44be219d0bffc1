import re

import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import (
    address,
    assert_accessible,
    button,
    ids,
    ids_in,
    search,
    tiles,
)

pytestmark = pytest.mark.system


def test_what_was_understood_shows_as_chips_that_can_be_removed(visit, home):
    page = visit(home)
    search(page, sentence := "a cat in Portugal in August 2024")
    expect(page.locator(".chip")).to_have_text(["Portugal", "August 2024"])
    expect(tiles(page).first).to_have_accessible_name(re.compile("^cat.jpg"))
    assert_accessible(page)
    button(page, "Remove: Portugal").click()
    expect(page.locator(".chip")).to_have_text(["August 2024"])
    expect(page.get_by_role("searchbox")).to_have_value(sentence)
    asked = {"q": sentence, "literal": address(page)["literal"]}
    assert ids(page) == ids_in(home.get("/v1/search", params=asked))
    search(page, "a cat")
    assert address(page) == {"q": ["a cat"]}


def test_results_from_elsewhere_are_said_to_be(visit, home):
    page = visit(home, "/?q=a+rocket+in+Portugal")
    notice = home.get("/v1/search", params={"q": "a rocket in Portugal"}).json()["notice"]
    assert "Portugal" in notice
    expect(page.locator("#search-remark")).to_have_text(notice)
    expect(tiles(page).first).to_have_accessible_name("rocket.heic")


def test_unwanted_words_leave_the_sentences_facts_understood(visit, home):
    page = visit(home, "/?q=Pixel+8&without=cats")
    expect(page.locator(".chip")).to_have_text(["Pixel 8", "Without cats"])
    assert ids(page) == ids_in(home.get("/v1/search", params={"q": "Pixel 8 without cats"}))


def test_a_place_is_suggested_while_it_is_typed(visit, home):
    page = visit(home)
    page.get_by_role("searchbox").fill("a cat in portu")
    expect(page.get_by_role("option", name="Portugal")).to_contain_text("1 photo")
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox")).to_have_value(re.compile("^a cat in Portugal"))
    expect(page.get_by_role("listbox")).to_be_hidden()
    expect(page.locator(".chip")).to_have_text(["Portugal"])


def test_the_viewer_shows_where_the_match_is_also_after_a_reload(visit, home):
    (best,) = home.get("/v1/search", params={"q": "a spoon", "k": 1}).json()["results"]
    page = visit(home, f"/?q=a+spoon&photo={best['id']}")
    expect(page.locator("#preview")).to_be_visible()
    box = page.get_by_role("img", name="Where the search matched")
    expect(box).to_be_visible()
    frame, drawn = page.locator("#frame").bounding_box(), box.bounding_box()
    scale = min(frame["width"] / best["width"], frame["height"] / best["height"])
    width, height = best["width"] * scale, best["height"] * scale
    left = frame["x"] + (frame["width"] - width) / 2
    top = frame["y"] + (frame["height"] - height) / 2
    shares = [(drawn["x"] - left) / width, (drawn["y"] - top) / height]
    shares += [drawn["width"] / width, drawn["height"] / height]
    assert shares == pytest.approx(best["region"], abs=0.01)
    page.locator("#frame").click()
    expect(box).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "shown", "period"),
    [
        ("1998 Summer/scan.jpg", "1998", "1998"),
        ("1998/07 Holiday/scan.jpg", "July 1998", "1998-07"),
    ],
)
def test_a_date_is_shown_only_as_exactly_as_it_is_known(visit, live, shelf, name, shown, period):
    shelf.add("coins", name)
    shelf.scan()
    page = visit(live, shelf.url())
    expect(page.locator("#grid h2")).to_have_text(shown)
    expect(tiles(page)).to_have_accessible_name(f"scan.jpg, {shown}")
    tiles(page).click()
    expect(page.locator("#facts dd").first).to_have_text(shown)
    page.get_by_role("link", name=shown, exact=True).click()
    assert address(page) == {"taken_from": [period], "taken_to": [period]}
