"""The features of the page in Chromium, each from the user's act until it shows."""

from collections.abc import Callable, Iterator

from playwright.sync_api import Page

from benchmarks import page as page_benchmark
from benchmarks.feature_inputs import CODE, SCENES, Case, Row, Size, copy_of
from tests.support.browser import chromium
from tests.support.running import serving, wait_until_idle

_LIMIT = 1000
_NAMES = {
    "first_load": "First load, to a painted grid",
    "typing": "Typing, to painted results",
    "viewer": "Opening the viewer",
}
_TILES = "#grid[aria-busy=false] .tile > a"


def page_rows(size: Size) -> Iterator[Row]:
    with copy_of(size.archive()) as library, serving(library, "--no-text") as client:
        wait_until_idle(client)
        home = f"{client.base_url}/?folder={SCENES}"
        for name, took in page_benchmark.timings(home, [size.text() for _ in range(5)]).items():
            yield Row(_NAMES[name], "Page", took, _LIMIT)
        with chromium() as browser:
            page = browser.new_page(base_url=str(client.base_url))
            yield from (case.timed("Page") for case in _cases(page, size))


def _cases(page: Page, size: Size) -> Iterator[Case]:
    """These are timed from outside the browser, which adds the time of driving it."""

    def shows(selector: str) -> None:
        page.wait_for_function(
            "(selector) => document.querySelector(selector)?.checkVisibility()", arg=selector
        )

    def once(feature: str, act: Callable[[], object], selector: str, limit: float = _LIMIT) -> Case:
        return Case(feature, lambda: (act(), shows(selector)), limit, 1)

    def typing(text: str) -> Callable[[], object]:
        return lambda: page.fill("#query", text)

    def clicking(selector: str) -> Callable[[], object]:
        return lambda: page.locator(selector).first.click()

    page.goto("/")
    shows(_TILES)
    year = page.request.get("/v1/timeline/years").json()["years"][0]
    last_year = "#scrubber button:last-of-type"
    yield once(
        "Jumping to a year",
        clicking(last_year),
        f"body:has({last_year}[aria-current=true]) {_TILES}",
    )
    yield once(
        "Opening the filters, with their choices",
        clicking("#open-filters"),
        "#filters:has(#cameras option)",
    )
    page.keyboard.press("Escape")
    yield once(
        "Typing facts, to their chips",
        typing(f"a boat in {year} without people"),
        f"body:has({_TILES}) .chip",
    )
    yield once("Typing a code, to its receipt", typing(CODE), f"{_TILES}[aria-label^='000.jpg']")
    yield once("Opening it, to its text", clicking(_TILES), "#picture-text mark")
    page.keyboard.press("Escape")
    place = page.request.get("/v1/facets").json()["places"][0]["name"]
    yield once("Typing a place, to suggestions", typing(place[:3]), "#suggestions [role=option]")

    page.goto("/?q=cars+on+a+road&media=video")
    shows(_TILES)
    yield once("Opening a video", clicking(_TILES), "#viewer :is(video, #preview)")

    def select_all() -> None:
        page.click("#start-selecting")
        page.click("#select-all")
        page.get_by_text("104 selected").wait_for()

    page.goto(f"/?folder={SCENES}")
    shows(_TILES)
    yield Case("Selecting 104 photos", select_all, _LIMIT, 1)

    def download() -> None:
        with page.expect_download() as started:
            page.click("#download-selection")
        started.value.path()

    yield Case("Downloading them", download, 3000, 1)
    page.goto(f"/?folder={SCENES}")
    shows(_TILES)
    select_all()
    yield once("Hiding them", clicking("#hide-selection"), "#toast button", 3000)
    yield once("Undoing that", clicking("#toast button"), _TILES, 3000)
    yield once("Opening the duplicates", clicking("a[data-view=duplicates]"), "#groups .group")
    yield once("Opening the library's page", clicking("nav a[data-view=library]"), "#folders li")
