// The rail of years beside a listing. Click one, or drag along it, to jump there.

import { byId, element, fill, setText } from "../dom.js";

const UNDATED = "undated";
const rail = byId("scrubber");
const bubble = byId("scrubber-bubble");
const labelOf = (year) => (year === UNDATED ? "No date" : year);
let drawn = "";

export function startScrubber(jumpTo) {
  let pressed = null;
  const yearAt = ({ clientY }) =>
    [...rail.children].find((button) => button.getBoundingClientRect().bottom > clientY) ?? rail.lastChild;
  const release = () => {
    pressed = null;
    bubble.hidden = true;
  };
  rail.onclick = ({ target }) => target.value && jumpTo(target.value);
  rail.onpointerdown = (event) => (pressed = yearAt(event));
  addEventListener("pointermove", (event) => {
    if (!pressed) return;
    bubble.hidden = false;
    bubble.style.top = `${event.clientY}px`;
    setText(bubble, yearAt(event).textContent);
  });
  addEventListener("pointerup", (event) => {
    if (pressed && pressed !== yearAt(event)) jumpTo(yearAt(event).value);
    release();
  });
  addEventListener("pointercancel", release);
  rail.onkeydown = (event) => {
    const next = { ArrowUp: event.target.previousSibling, ArrowDown: event.target.nextSibling }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    next?.focus();
  };
  addEventListener("resize", allowScrolling);
}

export function showYears(years) {
  rail.hidden = !years.length;
  if (drawn === years.join()) return;
  drawn = years.join();
  fill(rail, years.map((year) => element("button", { value: year }, labelOf(year))));
  allowScrolling();
}

/** Marks the year at the top of the screen. The last years cannot be scrolled that far up. */
export function markYear(visible, jumpedTo) {
  const years = visible.map((photo) => photo.taken_at?.slice(0, 4) ?? UNDATED);
  const year = years.includes(jumpedTo) ? jumpedTo : years[0];
  for (const button of rail.children) {
    button.setAttribute("aria-current", button.value === year);
    button.tabIndex = button.value === year ? 0 : -1;
  }
}

/** With more years than fit, a finger scrolls the rail and does not scrub. */
function allowScrolling() {
  rail.classList.toggle("long", rail.scrollHeight > rail.clientHeight + 1);
}
