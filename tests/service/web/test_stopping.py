import pytest
from playwright.sync_api import expect

from indexer.ingest.scan import scan
from indexer.jobs.handlers import request_analysis
from indexer.jobs.leases import run_as_job
from tests.service.web.browsing import assert_accessible, button, send_files
from tests.support.running import eventually
from tests.support.samples import save

pytestmark = pytest.mark.system


def test_a_stopped_scan_says_what_is_left_until_it_is_continued(
    visit, live, outside_library, tmp_path
):
    page = visit(live)
    with run_as_job(outside_library.catalog, "scan", {}) as progress:
        progress.expect(30)
        progress.advance(13)
        page.get_by_role("link", name="Indexing: 13 of 30").click()
        button(page, "Stop").click()
        expect(page.locator("#unfinished")).to_contain_text("stopped with about 17 files left")
    assert_accessible(page)
    send_files(page.locator("body"), "paste", save("cell", tmp_path / "stranger.png"))
    expect(page.locator("#lookup")).to_contain_text("Not among the indexed photos")
    page.get_by_role("link", name="Indexing stopped: 17 files left").click()
    button(page, "Continue").click()
    eventually(lambda: live.get("/v1/status").json()["unindexed_files"] == 0)
    expect(page.locator("#unfinished-card")).to_be_hidden()


def test_a_stopped_analysis_stays_stopped_and_duplicates_says_so(
    visit, live, shelf, outside_library
):
    page = visit(live, "/?view=library")
    with run_as_job(outside_library.catalog, "scan", {}) as progress:  # The analysis waits for it.
        shelf.add("coins", "coins.jpg")
        scan(outside_library, [str(shelf.path)], progress)
        request_analysis(outside_library)
        button(page.locator("#jobs li").filter(has_text="Analysing"), "Stop").click()
        expect(page.locator("#jobs li")).to_have_count(1)
    expect(page.locator("#unfinished")).to_contain_text("still to be analysed")
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator("#duplicates-gaps")).to_contain_text("not been compared")
    button(page, "Compare now").click()
    expect(page.locator("#duplicates-gaps")).to_be_empty()
