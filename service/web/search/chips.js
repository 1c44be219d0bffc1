// Each part of a search as a chip that can be removed.

import { FILTERS, TERMS, cleared, onAddress, search } from "../address.js";
import { byId, element, fill } from "../dom.js";
import { icon } from "../icons.js";
import { thumbnail, thumbnailUrl } from "../thumbnail.js";
import { day, nameOf, capitalised } from "../format.js";
import { heldPicture } from "./pictures.js";
import { filtersOf, keyOf } from "./query.js";

const LABELS = {
  taken_from: (value) => `From ${day(value)}`,
  taken_to: (value) => `Until ${day(value)}`,
  shape: capitalised,
  folder: (value) => `In ${nameOf(value)}`,
  words: (value) => `Words: ${value}`,
  near: (value, state) => `Within ${state.radius_km || 1} km of ${value}`,
  without: (value) => `Without ${value}`,
  like: () => "More like",
  unlike: () => "Less like",
  picture: (key) => heldPicture(key)?.file.name ?? "A picture that is no longer here",
};
const PICTURES = { like: thumbnailUrl, unlike: thumbnailUrl, picture: (key) => heldPicture(key)?.objectUrl };
const PARTS = [...TERMS, ...FILTERS].filter((name) => name !== "q" && name !== "radius_km");

export function startChips() {
  let drawn;
  onAddress((state) => {
    const key = keyOf({ ...state, q: "" });
    if (key === drawn) return;
    drawn = key;
    const chips = PARTS.flatMap((name) =>
      [state[name]].flat().filter(Boolean).map((value) => chip(state, name, value)));
    const onclick = () => remove(cleared([...PARTS, "radius_km"]), 0);
    const clear = element("li", {}, element("button", { class: "plain", onclick }, "Clear all"));
    fill(byId("chips"), chips, chips.length > 1 && clear);
    byId("open-filters").classList.toggle("on", Object.keys(filtersOf(state)).length > 0);
  });
}

function chip(state, name, value) {
  const label = LABELS[name]?.(value, state) ?? value;
  const picture = PICTURES[name]?.(value);
  const rest = [state[name]].flat().filter((other) => other !== value);
  const changes = name === "near" ? cleared(["near", "radius_km"]) : { [name]: rest };
  const onclick = () => remove(changes, [...byId("chips").children].indexOf(node));
  const node = element("li", { class: name === "unlike" || name === "without" ? "chip away" : "chip" },
    picture && thumbnail(picture),
    element("span", { class: "name" }, label),
    element("button", { class: "round", "aria-label": `Remove: ${label}`, onclick }, icon("close")));
  return node;
}

function remove(changes, position) {
  search(changes);
  const left = byId("chips").querySelectorAll(".chip button");
  (left[Math.min(position, left.length - 1)] ?? byId("search-title")).focus();
}
