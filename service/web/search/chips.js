// Each part of a search as a chip that can be removed: what was understood in the sentence, and
// what was added to it.

import { FILTERS, TERMS, cleared, current, onAddress, search } from "../address.js";
import { byId, element, fill } from "../dom.js";
import { capitalised, period } from "../format.js";
import { icon } from "../icons.js";
import { nameOf } from "../names.js";
import { thumbnail, thumbnailUrl } from "../thumbnail.js";
import { heldPicture } from "./pictures.js";
import { filtersOf, keyOf } from "./query.js";

const LABELS = {
  taken_from: (value) => `From ${period(value)}`,
  taken_to: (value) => `Until ${period(value)}`,
  shape: capitalised,
  media: (value) => `${capitalised(value)}s`,
  folder: (value) => `In ${nameOf(value)}`,
  words: (value) => `Words: ${value}`,
  text: (value) => `Text: ${value}`,
  near: (value, state) => `Within ${state.radius_km || 1} km of ${value}`,
  without: (value) => `Without ${value}`,
  like: () => "More like",
  unlike: () => "Less like",
  plain: () => "By the picture alone",
  picture: (key) => heldPicture(key)?.file.name ?? "A picture that is no longer here",
};
const PICTURES = { like: thumbnailUrl, unlike: thumbnailUrl, picture: (key) => heldPicture(key)?.objectUrl };
const PARTS = [...TERMS, ...FILTERS].filter((name) => !["q", "literal", "radius_km"].includes(name));
const FACT_ICONS = { date: "calendar", place: "pin", camera: "camera", person: "person", media: "photo", exclusion: "less" };
const FACT_LABELS = {
  date: (value) => capitalised(/^\d{4}(-\d\d){0,2}$/.test(value) ? period(value) : value),
  exclusion: (value) => `Not ${value}`,
  phrase: (value) => `“${value}”`,
  media: LABELS.media,
};

let understood = [];
let drawn;

export function startChips() {
  onAddress(draw);
}

/** The facts that the server read in the sentence whose results are on the screen. */
export function showUnderstood(facts) {
  understood = facts;
  draw();
}

function draw() {
  const state = current();
  // What "Without…" added to the sentence has a chip of its own.
  const facts = understood.filter(({ text }) => state.q.includes(text) && !state.literal.includes(text));
  const key = keyOf({ ...state, q: "" }) + JSON.stringify(facts);
  if (key === drawn) return;
  drawn = key;
  const parts = PARTS.flatMap((name) => [state[name]].flat().filter(Boolean).map((value) => partChip(state, name, value)));
  const onclick = () => remove(cleared([...PARTS, "radius_km"]), 0);
  const clear = element("li", {}, element("button", { class: "plain", onclick }, "Clear all"));
  const hadFocus = [...byId("chips").children].findIndex((node) => node.matches(":focus-within"));
  fill(byId("chips"), facts.map(factChip), parts, parts.length > 1 && clear);
  if (hadFocus >= 0) focusChip(hadFocus);
  byId("open-filters").classList.toggle("on", Object.keys(filtersOf(state)).length > 0);
}

function partChip(state, name, value) {
  const picture = PICTURES[name]?.(value);
  const rest = [state[name]].flat().filter((other) => other !== value);
  const changes = () => (name === "near" ? cleared(["near", "radius_km"]) : { [name]: rest });
  return chip(LABELS[name]?.(value, state) ?? value, picture && thumbnail(picture), ["unlike", "without"].includes(name), changes);
}

/** Removing it leaves its words in the sentence, as words about the picture. */
function factChip({ text, kind, value }) {
  const changes = () => ({ literal: [...current().literal, text] });
  const node = chip(FACT_LABELS[kind]?.(value) ?? value, icon(FACT_ICONS[kind] ?? "tag"), kind === "exclusion", changes);
  node.classList.add("understood");
  node.title = `Understood from “${text}”`;
  return node;
}

function chip(label, symbol, isNegative, changes) {
  const onclick = () => remove(changes(), [...byId("chips").children].indexOf(node));
  const node = element("li", { class: isNegative ? "chip away" : "chip" },
    symbol,
    element("span", { class: "name" }, label),
    element("button", { class: "round", "aria-label": `Remove: ${label}`, onclick }, icon("close")));
  return node;
}

function remove(changes, position) {
  search(changes);
  focusChip(position);
}

function focusChip(position) {
  const left = byId("chips").querySelectorAll(".chip button");
  (left[Math.min(position, left.length - 1)] ?? byId("search-title")).focus({ preventScroll: true });
}
