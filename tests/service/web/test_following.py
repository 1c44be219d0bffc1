"""Every view follows the library, and what the user is looking at stays put."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from indexer.catalog.files import remove_files
from indexer.ingest.scan import scan
from indexer.jobs.leases import run_as_job
from indexer.library import Library
from service.settings import Settings
from tests.service.web.browsing import (
    assert_accessible,
    button,
    heading,
    ids,
    poll,
    send_files,
    tile,
    tiles,
    visible_tiles,
)
from tests.support.running import answer

pytestmark = pytest.mark.system


def test_results_and_a_lookup_catch_up_with_a_scan(visit, live, shelf, outside_library):
    shelf.add("brick", "wall.jpg")
    shelf.scan()
    with run_as_job(outside_library.catalog, "scan", {}) as progress:
        cat = shelf.add("chelsea", "IMG_1.jpg")
        searching, dropping = visit(live, shelf.url(q="a cat")), visit(live, shelf.url())
        expect(searching.locator("#search-summary")).to_contain_text("No clear match so far")
        assert_accessible(searching)
        send_files(dropping.locator("body"), "drop", cat)
        expect(dropping.locator("#lookup")).to_contain_text("Still indexing")
        scan(outside_library, [str(shelf.path)], progress)
    expect(searching.locator("#search-summary")).to_have_text("1 match")
    expect(tiles(searching).first).to_have_accessible_name("IMG_1.jpg")
    expect(dropping.locator("#lookup")).to_contain_text("Already in your library")


def test_an_edit_or_a_move_reaches_the_open_results_and_viewer(visit, live, shelf):
    file = shelf.add("coffee", "cup.jpg")
    shelf.scan()
    page = visit(live, shelf.url(q="a cup"), refusals=[404])
    (old_id,) = ids(page)
    tiles(page).click()
    download = page.get_by_role("link", name="Download the original")
    expect(page.locator("#preview")).to_be_visible()

    shelf.add("rocket", "cup.jpg")
    download.click()
    expect(page.locator("#viewer #toast")).to_contain_text("cup.jpg was moved, changed")
    shelf.scan()
    poll(page)
    expect(page.locator("#preview")).to_have_js_property("naturalWidth", 640)
    expect(tiles(page)).not_to_have_attribute("href", re.compile(old_id))

    file = file.rename(file.with_name("launch.jpg"))
    shelf.scan()
    poll(page)
    expect(page.locator("#viewer-title")).to_have_text("launch.jpg")
    with page.expect_download() as saved:
        download.click()
    assert saved.value.path().read_bytes() == file.read_bytes()
    page.keyboard.press("Escape")
    expect(tiles(page)).to_have_accessible_name("launch.jpg")


def test_arriving_photos_move_none_of_those_on_the_screen(visit, live, shelf):
    for day in range(1, 29):
        shelf.add("coins", f"{day}.jpg", taken=f"2020:02:{day:02}", width=64)
    shelf.scan()
    page = visit(live, shelf.url(), viewport={"width": 420, "height": 500})
    ids(page)
    page.evaluate("scrollTo(0, 980)")
    expect(tile(page, "16.jpg")).to_be_in_viewport()
    before = visible_tiles(page)
    for name, taken in (("new", "2021:01:01"), ("above", "2020:02:28"), ("amid", "2020:02:16")):
        shelf.add("brick", f"{name}.jpg", taken=taken, width=64)
    shelf.scan()
    poll(page)
    expect(page.locator("#search-summary")).to_have_text("31 photos")
    assert visible_tiles(page) == before
    page.evaluate("scrollTo(0, 0)")
    expect(tile(page, "new.jpg")).to_be_in_viewport()
    page.evaluate("scrollTo(0, 1200)")
    expect(tile(page, "amid.jpg")).to_be_attached()


def test_a_group_goes_when_its_keeper_does(visit, live, shelf, tmp_path):
    keeper = shelf.add("grass", "lawn.jpg")
    shutil.copy(keeper, keeper.with_name("lawn copy.jpg"))
    shelf.scan()
    page = visit(live, "/?view=duplicates&kind=exact")
    expect(page.locator(".group .badge")).to_have_text(["Suggested keeper", "Redundant"])
    keeper.rename(tmp_path / keeper.name)
    shelf.scan()
    poll(page)
    expect(heading(page, "None of this kind")).to_be_visible()


def test_marks_follow_a_renamed_photo_into_evaluate(visit, live, shelf, tmp_path):
    right = shelf.add("motorcycle_left", "IMG_2.jpg")
    gone = shelf.add("coins", "IMG_3.jpg")
    shelf.scan()
    page = visit(live, shelf.url(q="a motorcycle", marking="on"), refusals=[404])
    for name in ("IMG_2", "IMG_3"):
        button(tile(page, name), "Right").click()
    expect(page.locator("#marks-caveat")).to_contain_text("Filters change this figure")
    page.goto("/?q=a+brick+wall&marking=on")
    expect(page.locator("#marks-caveat")).to_be_hidden()
    right = right.rename(right.with_name("IMG_4.jpg"))
    gone.unlink()
    shelf.scan()
    with page.expect_download() as download:
        button(page, "Export 2 marks").click()
    download.value.save_as(table := tmp_path / "marks.csv")
    expect(page.locator("#toast")).to_contain_text("1 mark was left out")
    assert str(right) in table.read_text()

    right = right.rename(right.with_name("IMG_5.jpg"))
    shelf.scan()
    page.goto("/?q=a+motorcycle&marking=on")
    page.get_by_label("Precision@").select_option("1")
    expect(page.locator("#precision-value")).to_have_text("1.00")
    assert answer(live.library, "evaluate", table, "--k", 1)["mean"]["precision@1"] == 1
    page.reload()
    old_id = ids(page)[0]
    button(tile(page, "IMG_5"), "Wrong").click()
    shelf.add("motorcycle_left", right.name)  # The same picture with other tags.
    shelf.scan()
    poll(page)
    expect(tiles(page).first).not_to_have_attribute("href", re.compile(old_id))
    expect(page.locator("#marks-summary")).to_contain_text("1 wrong")


def test_thumbnails_return_after_a_network_cut(visit, home):
    page = visit(home, None, refusals=["net::ERR_FAILED"])
    page.route("**/thumbnail", lambda route: route.abort())
    page.goto("/")
    expect(page.locator("#grid img.failed")).to_have_count(9)
    page.unroute_all()
    expect(page.locator("#grid img.loaded")).to_have_count(9)
    expect(page.locator("#grid .thumbnail svg")).to_have_count(0)


def test_the_viewer_stays_on_a_moved_photo_while_a_scan_has_yet_to_find_it(visit, live, shelf):
    file = shelf.add("coffee", "cup.jpg")
    shelf.scan()
    page = visit(live, shelf.url(), refusals=[404])
    tiles(page).click()
    expect(page.locator("#preview")).to_be_visible()
    with (
        Library(live.library, Settings().cache) as library,
        run_as_job(library.catalog, "scan", {}) as progress,
    ):
        file.rename(file.with_name("moved.jpg"))
        with page.expect_response(lambda response: "words=cup.jpg" in response.url):
            with library.catalog.write() as db:
                remove_files(db, [str(file)])
            poll(page)
        scan(library, [str(shelf.path)], progress)
    poll(page)
    expect(page.locator("#viewer-title")).to_have_text("moved.jpg")
    expect(page.locator("#viewer")).to_be_visible()
