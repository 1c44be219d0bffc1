// The search box, which answers as you type.

import { current, lastStep, onAddress, search } from "../address.js";
import { byId, hasNoModifier } from "../dom.js";

const DEBOUNCE_MS = 140; // About the gap between a quick typist's keys.
const field = byId("query");
let timer;
let typing = false;

export function startSearchBox() {
  field.oninput = () => {
    byId("clear-query").hidden = !field.value;
    clearTimeout(timer);
    timer = setTimeout(submit, DEBOUNCE_MS);
  };
  field.onblur = () => {
    if (timer) submit();
    typing = false;
  };
  byId("search-form").onsubmit = (event) => {
    event.preventDefault();
    submit();
    typing = false;
    if (matchMedia("(hover: none)").matches) field.blur(); // Puts the keyboard away.
  };
  byId("clear-query").onclick = () => {
    search({ q: "" });
    field.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !hasNoModifier(event) || event.target.closest("input, dialog")) return;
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

/** Continuous typing makes one history entry, so that Back does not undo it letter by letter. */
function submit() {
  clearTimeout(timer);
  timer = null;
  const q = field.value.trim();
  if (q === current().q) return;
  search({ q }, { replace: typing && lastStep() === "typed" && q !== "", step: q && "typed" });
  typing = true;
}
