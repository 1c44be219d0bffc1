// The search box, which answers as you type.

import { current, lastStep, onAddress, search } from "../address.js";
import { byId, hasNoModifier } from "../dom.js";
import { libraryChanged } from "../revision.js";
import { closeSuggestions, startSuggestions, suggest } from "./suggestions.js";

const DEBOUNCE_MS = 140; // About the gap between a quick typist's keys.
const field = byId("query");
let timer;
let typing = false;

export function startSearchBox() {
  field.oninput = () => {
    byId("clear-query").hidden = !field.value;
    clearTimeout(timer);
    timer = setTimeout(() => {
      submit();
      suggest();
    }, DEBOUNCE_MS);
  };
  field.onblur = () => {
    if (timer) submit();
    typing = false;
  };
  byId("search-form").onsubmit = (event) => {
    event.preventDefault();
    finishTyping();
  };
  startSuggestions((text) => {
    field.value = text;
    finishTyping();
  });
  byId("clear-query").onclick = () => {
    search({ q: "", literal: [] });
    closeSuggestions();
    field.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !hasNoModifier(event) || event.target.closest("input, dialog")) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
  onAddress((state, revisited) => {
    if (revisited) {
      typing = false;
      closeSuggestions();
    }
    clearTimeout(timer);
    timer = null;
    if (field.value.trim() !== state.q) field.value = state.q;
    byId("clear-query").hidden = !field.value;
  });
}

function finishTyping() {
  if (field.value.trim() === current().q && !typing) libraryChanged(); // Asking again looks again.
  submit();
  closeSuggestions();
  typing = false;
  if (matchMedia("(hover: none)").matches) field.blur(); // Puts the keyboard away.
}

/** Continuous typing makes one history entry, so that Back does not undo it letter by letter. */
function submit() {
  clearTimeout(timer);
  timer = null;
  const q = field.value.trim();
  if (q === current().q) return;
  const literal = current().literal.filter((text) => q.includes(text));
  search({ q, literal }, { replace: typing && lastStep() === "typed" && q !== "", step: q && "typed" });
  typing = true;
}
