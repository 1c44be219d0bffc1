"""How long the page takes in Chromium, from the user's act to the painted answer."""

import statistics

from tests.support.browser import chromium

LOADS = 5
# Timed inside the page, so that the trip to the browser and back is not counted.
_STOPWATCH = """
let acted = 0;
for (const type of ["input", "click"]) {
  addEventListener(type, (event) => (acted = event.timeStamp), true);
}
const painted = () => {
  const seen = [...document.querySelectorAll("#grid[aria-busy=false] .tile")]
    .filter((tile) => tile.getBoundingClientRect().top < innerHeight);
  return seen.length > 0 && seen.every((tile) => !tile.querySelector("img:not(.loaded)"));
};
const ends = {
  grid: painted,
  results: (q) => new URLSearchParams(location.search).get("q") === q && painted(),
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
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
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
