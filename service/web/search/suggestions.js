// The library's places and people that complete what is being typed.

import { current, pick } from "../address.js";
import { get } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";

const MAX_SHOWN = 6;
const ICONS = { place: "pin", person: "person" };
const field = byId("query");
const list = byId("suggestions");
let controller;
let onChosen;

/** `choose` gets the whole text of the search box, completed. */
export function startSuggestions(choose) {
  onChosen = choose;
  list.onpointerdown = (event) => event.preventDefault(); // Keeps the focus in the box.
  field.addEventListener("blur", closeSuggestions);
  field.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const active = list.querySelector('[aria-selected="true"]');
    const act = {
      ArrowDown: () => activate(active ? active.nextSibling : list.firstChild),
      ArrowUp: () => activate(active ? active.previousSibling : list.lastChild),
      Escape: closeSuggestions,
      Enter: active && (() => active.click()),
    }[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
}

export async function suggest() {
  controller?.abort();
  const { signal } = (controller = new AbortController());
  const q = field.value;
  if (!q.trim()) return show([]);
  // The search works without them, and reports whatever is wrong.
  const query = { q, k: MAX_SHOWN, ...pick(current(), ["folder", "where"]) };
  const { suggestions } = await get("/v1/suggestions", query, signal).catch(() => ({ suggestions: [] }));
  if (signal.aborted) return;
  show(suggestions.filter((suggestion) => suggestion.q.trim().toLowerCase() !== q.trim().toLowerCase()));
}

export function closeSuggestions() {
  controller?.abort();
  show([]);
}

function show(suggestions) {
  fill(list, suggestions.map(({ kind, value, photos, q }, index) =>
    element("li", { id: `suggestion-${index}`, role: "option", onclick: () => onChosen(q) },
      icon(ICONS[kind] ?? "search"), element("span", { class: "name" }, value), element("span", { class: "quiet" }, count(photos, "photo")))));
  list.hidden = !suggestions.length;
  activate(null);
}

function activate(option) {
  for (const other of list.children) other.setAttribute("aria-selected", other === option);
  if (option) field.setAttribute("aria-activedescendant", option.id);
  else field.removeAttribute("aria-activedescendant");
}
