import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import (
    address,
    button,
    heading,
    ids,
    ids_in,
    tile,
    tiles,
    visible_tiles,
)

pytestmark = pytest.mark.system


def test_a_year_is_jumped_to_and_the_later_ones_are_above_it(visit, archive):
    page = visit(archive, refusals=[404])
    years = page.get_by_role("toolbar", name="Jump to a year")
    expect(years.get_by_role("button")).to_have_text(["2024", "2023", "2022"])
    button(years, "2022").click()
    expect(heading(page, "December 2022")).to_be_in_viewport()
    expect(button(years, "2022")).to_have_attribute("aria-current", "true")
    assert next(iter(visible_tiles(page))) == "1252.jpg, 31 Dec 2022"
    page.reload()
    expect(tile(page, "1252.jpg")).to_be_in_viewport()

    seen = []
    while "1100.jpg" not in str(seen):
        before = visible_tiles(page)
        page.evaluate("scrollBy(0, -400), new Promise(requestAnimationFrame)")
        after = visible_tiles(page)
        still = [(before[name], after[name]) for name in before.keys() & after.keys()]
        assert len({(old[0] - new[0], old[1] - new[1]) for old, new in still}) == 1
        seen += after
    assert {int(name.split(".")[0]) for name in seen} >= set(range(1100, 1252))

    button(years, "2022").hover()
    page.mouse.down()
    button(years, "2023").hover()
    page.mouse.up()
    expect(heading(page, "December 2023")).to_be_in_viewport()
    page.go_back()
    expect(tile(page, "1100.jpg")).to_be_in_viewport()


def test_oldest_first_turns_the_listing_and_its_years_round(visit, home):
    page = visit(home)
    button(page, "Show oldest first").click()
    expect(page.locator("#scrubber button")).to_have_text(
        ["2020", "2021", "2022", "2023", "2024", "No date"]
    )
    assert ids(page) == ids_in(home.get("/v1/search?order=oldest"))
    assert address(page) == {"order": ["oldest"]}
    tiles(page).first.hover()
    expect(button(page, "More like this").first).to_be_visible()
    expect(button(page, "Less like this")).to_have_count(0)


@pytest.mark.parametrize("query", [{}, {"q": "a cat"}])
def test_a_reloaded_viewer_has_its_arrows_far_down_the_results(visit, archive, query):
    before, photo, after = ids_in(archive.get("/v1/search", params={"offset": 61, "k": 3, **query}))
    page = visit(archive, f"/?q={query.get('q', '')}&photo={photo}", refusals=[404])
    button(page, "Next photo").click()
    assert address(page)["photo"] == [after]
    for _ in range(2):
        button(page, "Previous photo").click()
    assert address(page)["photo"] == [before]
