"""How long the page takes in Chromium, from the user's act to the painted answer."""

import argparse
import statistics
import tempfile
from pathlib import Path

from tests.support.browser import chromium
from tests.support.imported_archive import imported_archive
from tests.support.running import serving, wait_until_idle

LOADS = 5
_SCREEN = {"width": 1440, "height": 900}
# Timed inside the page, so that the trip to the browser and back is not counted.
_STOPWATCH = """
let acted = 0;
for (const type of ["input", "click"]) {
  addEventListener(type, (event) => (acted = event.timeStamp), true);
}
const painted = () => {
  const seen = [...document.querySelectorAll("#grid[aria-busy=false] .tile")]
    .filter((tile) => Math.abs(tile.getBoundingClientRect().top) < innerHeight);
  return seen.length > 0 && seen.every((tile) => !tile.querySelector("img:not(.loaded, .failed)"));
};
const ends = {
  grid: painted,
  results: (q) => new URLSearchParams(location.search).get("q") === q && painted(),
  year: (year) => document.querySelector(`#scrubber [aria-current=true][value="${year}"]`)
    && painted(),
  preview: () => document.getElementById("preview"),
};
window.time = (end, q) => {
  const frame = () => new Promise(requestAnimationFrame);
  window.elapsed = (async () => {
    for (const began = performance.now(); !ends[end](q); await frame()) {
      if (performance.now() > began + 60000) throw new Error(`No ${end} within a minute.`);
    }
    await frame();
    return performance.now() - acted;
  })();
};
time("grid");
"""


def timings(url: str, queries: list[str]) -> dict[str, float]:
    """Median milliseconds. A load has an empty cache, and typing counts the box's own pause."""
    times: dict[str, list[float]] = {"first_load": [], "typing": [], "viewer": []}
    with chromium() as browser:
        for load in range(LOADS):
            with browser.new_context(viewport=_SCREEN) as context:
                page = context.new_page()
                page.add_init_script(_STOPWATCH)
                page.goto(url)
                times["first_load"].append(page.evaluate("elapsed"))
                for query in list(dict.fromkeys(text.strip() for text in queries))[load::LOADS]:
                    page.evaluate("(q) => time('results', q)", query)
                    page.fill("#query", query)
                    times["typing"].append(page.evaluate("elapsed"))
                    page.evaluate("time('preview')")
                    page.locator("#grid .tile a").first.click()
                    times["viewer"].append(page.evaluate("elapsed"))
                    page.keyboard.press("Escape")
                    page.locator("#viewer").wait_for(state="hidden")
    return {name: round(statistics.median(values), 1) for name, values in times.items()}


def jump_timings(url: str) -> dict[str, float]:
    """Median milliseconds to open the listing, and to jump to its middle and its last year."""
    times: dict[str, list[float]] = {"first_load": [], "middle_year": [], "last_year": []}
    with chromium() as browser:
        for _ in range(LOADS):
            with browser.new_context(viewport=_SCREEN) as context:
                page = context.new_page()
                page.add_init_script(_STOPWATCH)
                page.goto(url)
                times["first_load"].append(page.evaluate("elapsed"))
                years = page.locator("#scrubber button").all()
                for name, year in ("middle_year", years[len(years) // 2]), ("last_year", years[-1]):
                    page.evaluate("(year) => time('year', year)", year.text_content())
                    year.click()
                    times[name].append(page.evaluate("elapsed"))
    return {name: statistics.median(values) for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Jumping to a year, beside opening the page.")
    parser.add_argument("--photos", type=int, default=100_000, help="Spread over 20 years.")
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as scratch:
        library = imported_archive(Path(scratch), count, hours_apart=20 * 8760 / count)
        with serving(library) as client:
            wait_until_idle(client)
            times = jump_timings(str(client.base_url))
    for name, took in times.items():
        print(f"{name}: {took:.0f} ms, {took / times['first_load']:.2f}x the first load")


if __name__ == "__main__":
    main()
