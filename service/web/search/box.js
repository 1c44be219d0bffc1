// The search box, which answers as you type.

import { current, lastStep, onAddress, search } from "../address.js";
import { byId, isPlain } from "../dom.js";

const PAUSE = 140; // About the gap between a quick typist's keys.
const field = byId("query");
let timer;
let typing = false;

export function startSearchBox() {
  field.oninput = () => {
    byId("clear-query").hidden = !field.value;
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE);
  };
  field.onblur = () => {
    if (timer) ask();
    typing = false;
  };
  byId("search-form").onsubmit = (event) => {
    event.preventDefault();
    ask();
    typing = false;
    if (matchMedia("(hover: none)").matches) field.blur(); // Puts the keyboard away.
  };
  byId("clear-query").onclick = () => {
    search({ q: "" });
    field.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !isPlain(event) || event.target.closest("input, dialog")) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
  onAddress((state, revisited) => {
    if (revisited) typing = false;
    clearTimeout(timer);
    timer = null;
    if (field.value.trim() !== state.q) field.value = state.q;
    byId("clear-query").hidden = !field.value;
  });
}

/** One spell of typing is one step of the history, so that Back does not unspell it. */
function ask() {
  clearTimeout(timer);
  timer = null;
  const q = field.value.trim();
  if (q === current().q) return;
  search({ q }, { replace: typing && lastStep() === "typed" && q !== "", step: q && "typed" });
  typing = true;
}
