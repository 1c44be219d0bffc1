// The URL is the page's state, so links, reloads and Back all work.

import { queryString } from "./api.js";

export const FILTERS = [
  "taken_from", "taken_to", "place", "camera", "shape", "format", "folder", "words", "near",
  "radius_km", "where", "media", "text",
];
export const TERMS = ["q", "literal", "plain", "without", "picture", "like", "unlike"];
const NAMES = ["view", "kind", ...TERMS, ...FILTERS, "order", "year", "marking", "photo", "compare"];
const LISTS = ["literal", "without", "like", "unlike", "where"];

const listeners = [];

export function current() {
  const given = new URLSearchParams(location.search);
  const valueOf = (name) =>
    LISTS.includes(name) ? [...new Set(given.getAll(name))].filter(Boolean) : given.get(name) ?? "";
  return Object.fromEntries(NAMES.map((name) => [name, valueOf(name)]));
}

export const pick = (state, names) => Object.fromEntries(names.map((name) => [name, state[name]]));

/** The changes that unset these names. */
export const cleared = (names = NAMES) => pick({}, names);

export const linkTo = (changes) => `/${queryString({ ...current(), ...changes })}`;

/** `step` labels the new history entry, so that later moves can tell how it came about. */
export function go(changes, { replace = false, step = replace ? lastStep() : null } = {}) {
  const url = linkTo(changes);
  history[replace || url === linkTo({}) ? "replaceState" : "pushState"]({ step }, "", url);
  notify(false);
}

/** Goes to the search view, from the top and with the viewer closed. */
export const search = (changes, options) =>
  go({ ...cleared(["view", "kind", "year", "photo", "compare"]), ...changes }, options);

export const lastStep = () => history.state?.step ?? null;

/** A listener gets the state, and whether Back or Forward led to it. */
export const onAddress = (listener) => listeners.push(listener);

export function followAddress() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => notify(true));
  notify(false);
}

function notify(revisited) {
  for (const listener of listeners) listener(current(), revisited);
}
