import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import (
    MARKUP,
    address,
    assert_accessible,
    button,
    heading,
    ids,
    ids_in,
    search,
    send_files,
    tile,
    tiles,
)
from tests.support.samples import photo, save

pytestmark = pytest.mark.system


def test_the_library_opens_newest_first_under_its_months(visit, home):
    page = visit(home, timezone_id="Pacific/Kiritimati")
    assert ids(page) == ids_in(home.get("/v1/search"))
    months = ["August 2024", "December 2023", "January 2022", "June 2021", "March 2020", "No date"]
    expect(page.locator("#grid h2")).to_have_text(months)
    expect(page.locator("#search-summary")).to_have_text("9 photos")
    expect(tile(page, "motorcycle")).to_contain_text("Offline")
    expect(page.locator("#activity")).to_have_text("1 folder is offline")
    assert_accessible(page)


def test_typing_searches_and_weak_results_sit_below_a_line(visit, home):
    page = visit(home)
    expect(tiles(page)).to_have_count(9)
    page.keyboard.press("/")
    page.keyboard.type("a cat")
    page.wait_for_url("**/?q=a+cat")
    results = home.get("/v1/search", params={"q": "a cat"}).json()["results"]
    assert ids(page) == [result["id"] for result in results]
    matches = sum(result["match"] for result in results)
    expect(page.locator("#grid > *").nth(matches)).to_have_text("Less likely")
    assert 0 < matches < 9
    assert page.title() == "a cat – Likeness"  # noqa: RUF001
    search(page, "a submarine under the arctic ice")
    expect(page.locator("#grid > *").first).to_have_text("No clear match. These come closest.")


def test_back_leaves_a_whole_spell_of_typing_and_a_reload_keeps_the_search(visit, home):
    page = visit(home)
    listing = ids(page)
    for text in ("a cup", "a cup of coffee"):
        page.get_by_role("searchbox").fill(text)
        page.wait_for_url(f"**/?q={text.replace(' ', '+')}")
    found = ids(page)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert ids(page) == listing != found
    page.go_forward()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("a cup of coffee")
    assert ids(page) == found


def test_a_slow_search_is_abandoned_for_the_next(visit, home):
    page = visit(home)
    page.route("**/v1/search?q=slow*", lambda route: None)
    with page.expect_request("**/v1/search?q=slow*"):
        page.get_by_role("searchbox").fill("slow")
    with page.expect_event("requestfailed", lambda request: "q=slow" in request.url):
        search(page, "a rocket")
    expect(tiles(page).first).to_have_accessible_name("rocket.heic")


def test_markup_in_a_query_or_a_file_name_stays_text(visit, home):
    page = visit(home)
    search(page, MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.goto(f"/?{urlencode({'words': MARKUP})}")
    expect(page.locator(".chip")).to_have_text(f"Words: {MARKUP}")
    expect(tiles(page)).to_have_count(1)
    tiles(page).click()
    expect(page.locator("#viewer-title")).to_have_text(f"{MARKUP}.jpg")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_filters_go_into_the_url_and_come_off_as_chips(visit, home, pictures):
    page = visit(home)
    button(page, "Filters").click()
    expect(page.locator("#cameras option").first).to_have_attribute("value", "Pixel 8")
    assert_accessible(page)
    form = page.get_by_role("dialog", name="Filters")
    typed = {
        "taken_from": "2024-08-01",
        "taken_to": "2024-08-20",
        "place": "Portugal",
        "camera": "Pixel 8",
        "folder": str(pictures / "pets"),
        "words": "bisc*",
        "near": "38.72,-9.13",
        "radius_km": "5",
    }
    chosen = {"shape": "landscape", "format": "JPEG"}
    for name, value in typed.items():
        form.locator(f"[name={name}]").fill(value)
    for name, value in chosen.items():
        form.locator(f"[name={name}]").select_option(value)
    button(form, "Show photos").click()
    assert address(page) == {name: [value] for name, value in (typed | chosen).items()}
    expect(tiles(page)).to_have_count(1)
    expect(tiles(page)).to_have_accessible_name("cat.jpg, 20 Aug 2024")
    for label in ("Portugal", "In pets", "Words: bisc*", "Within 5 km of 38.72,-9.13"):
        button(page, f"Remove: {label}").click()
    expect(tiles(page)).to_have_count(2)
    expect(page.locator(".chip button:focus")).to_have_count(1)
    button(page, "Clear all").click()
    expect(tiles(page)).to_have_count(9)


def test_filters_that_nothing_passes_or_that_make_no_sense_offer_a_way_out(visit, home):
    page = visit(home, "/?q=a+cat&where=colour:red", refusals=[422])
    expect(heading(page, "No photos pass these filters")).to_be_visible()
    button(page, "Clear filters").click()
    assert address(page) == {"q": ["a cat"]}
    page.goto("/?taken_from=yesterday")
    expect(page.locator("#search-notice")).to_contain_text("Write a year, a month or a day")
    page.goto("/?q=a+cat&taken_from=2020&taken_to=2010")
    expect(page.locator("#search-notice")).to_contain_text("“Until” (2010) is before “From” (2020)")
    button(page, "Clear the dates").click()
    assert address(page) == {"q": ["a cat"]}


def test_dates_in_the_wrong_order_are_refused_at_the_field(visit, home):
    page = visit(home)
    button(page, "Filters").click()
    page.get_by_label("Taken from").fill("2024-08")
    until = page.get_by_label("Taken until")
    until.fill("2010")
    page.keyboard.press("Enter")
    expect(until).to_have_accessible_description("“Until” (2010) is before “From” (August 2024).")
    assert_accessible(page)
    until.fill("2024")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_text(["From August 2024", "Until 2024"])
    expect(tiles(page)).to_have_count(2)


def test_a_sentence_photos_and_unwanted_words_make_one_search(visit, home):
    page = visit(home, "/?q=something+round")
    for name, steering in (("coffee", "More like this"), ("cat.jpg", "Less like this")):
        ids(page)
        tile(page, name).hover()
        button(tile(page, name), steering).click()
    for unwanted in ("people", "rockets"):
        button(page, "Without…").click()
        page.keyboard.type(f"{unwanted}\n")
    chips = ["Without people", "Without rockets", "More like", "Less like"]
    expect(page.locator(".chip")).to_have_text(chips)
    terms = [
        {"text": "something round", "weight": 1},
        {"photo": address(page)["like"][0], "weight": 1},
        {"photo": address(page)["unlike"][0], "weight": -0.5},
        *({"text": text, "weight": -0.5} for text in ("people", "rockets")),
    ]
    assert ids(page) == ids_in(home.post("/v1/search", json={"terms": terms}))
    expect(tiles(page)).to_have_count(7)
    assert_accessible(page)
    button(page, "Remove: Less like").click()
    expect(tiles(page)).to_have_count(8)


def test_a_dropped_pasted_or_chosen_picture_is_searched_by_and_looked_up(
    visit, home, pictures, tmp_path
):
    page = visit(home, "/?q=a+rocket")
    lookup, body = page.locator("#lookup"), page.locator("body")
    smaller = save(photo("chelsea").resize((300, 200)), tmp_path / "smaller.jpg", quality=90)
    send_files(body, "dragenter", smaller)
    expect(page.get_by_text("Search by this picture")).to_be_visible()
    send_files(page.locator("#drop-search"), "drop", smaller)
    expect(lookup).to_contain_text("The same picture as cat.jpg. Yours is smaller")
    expect(tiles(page).first).to_have_accessible_name(re.compile("^cat.jpg"))
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert_accessible(page)

    send_files(body, "paste", pictures / "rocket.heic")
    expect(lookup).to_contain_text("Already in your library")
    expect(tiles(page).first).to_have_accessible_name("rocket.heic")

    with page.expect_file_chooser() as chooser:
        button(page, "Search by a picture").click()
    chooser.value.set_files(save("camera", tmp_path / "stranger.png"))
    expect(lookup).to_contain_text("Not in your library")
    expect(page.locator(".chip")).to_have_text("stranger.png")
    page.reload()
    expect(lookup).to_contain_text("The picture was not kept")


def test_a_file_that_is_no_picture_is_refused_in_words(visit, home, pictures):
    page = visit(home, refusals=[422])
    send_files(page.locator("body"), "drop", pictures / "broken.jpg")
    expect(page.locator("#search-notice")).to_contain_text("not a picture")
    expect(page.locator("#lookup")).to_be_hidden()
    button(page, "Remove: broken.jpg").click()
    expect(tiles(page)).to_have_count(9)


def test_the_page_waits_for_the_model_and_outlasts_a_lost_connection(visit, home):
    page = visit(home, None, refusals=[503, "net::ERR_FAILED"])
    loading = {"status": 503, "json": {"detail": "The model is still loading."}}
    page.route("**/v1/search?*", lambda route: route.fulfill(**loading))
    page.clock.install()
    page.goto("/?q=a+cat")
    expect(heading(page, "Getting ready")).to_be_visible()
    page.route("**/v1/search?*", lambda route: route.abort())
    page.clock.fast_forward(2000)
    expect(heading(page, "No connection")).to_be_visible()
    page.unroute_all()
    page.clock.fast_forward(2000)
    expect(tiles(page)).to_have_count(9)
