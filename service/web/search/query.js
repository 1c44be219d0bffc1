// Turns the page's state into a request for results.

import { FILTERS, TERMS, current, pick, search } from "../address.js";
import { get, queryString, request } from "../api.js";
import { toast } from "../toast.js";
import { heldPicture } from "./pictures.js";

const NEGATIVE_WEIGHT = -0.5;
const MAX_TERMS = 32;

function termsOf(state) {
  const picture = heldPicture(state.picture);
  return [
    state.q.trim() && { text: state.q, weight: 1 },
    picture && { photo: picture.dataUrl, weight: 1 },
    ...state.like.map((photo) => ({ photo, weight: 1 })),
    ...state.unlike.map((photo) => ({ photo, weight: NEGATIVE_WEIGHT })),
    ...state.without.map((text) => ({ text, weight: NEGATIVE_WEIGHT })),
  ].filter(Boolean);
}

export function filtersOf(state) {
  const given = Object.entries(pick(state, FILTERS)).filter(([, value]) => value.length);
  return Object.fromEntries(given.filter(([name]) => name !== "radius_km" || state.near));
}

/** States with one key have the same results. */
export const keyOf = (state) => queryString(pick(state, [...TERMS, ...FILTERS, "order", "year"]));

/** With nothing to go towards there is no ranking, and photos are listed by date. */
export const isListing = (state) => !termsOf(state).some((term) => term.weight > 0);

export const isSentence = (state) => state.q.trim() !== "" && termsOf(state).length === 1;

export const isPictureAlone = (state) => termsOf(state).length === 1 && !Object.keys(filtersOf(state)).length;

export function rankedPage(state, page, signal) {
  const rest = { ...filtersOf(state), ...page };
  const hasPhotos = termsOf(state).some((term) => term.photo);
  if (hasPhotos || (state.plain && state.without.length)) {
    return request("POST", "/v1/search", { json: { terms: termsOf(state), ...rest }, signal });
  }
  // As one sentence, its facts are still understood, and "without" leaves things out far better.
  const q = [state.q.trim(), ...state.without].join(" without ");
  return get("/v1/search", { q, literal: state.literal, plain: state.plain, ...rest }, signal);
}

/** Adds a photo to the search, on the side "like" or "unlike". */
export function steer(side, id) {
  const state = current();
  if (termsOf(state).length >= MAX_TERMS) {
    return toast(`A search can have ${MAX_TERMS} parts. Remove one first.`);
  }
  const others = (name) => state[name].filter((other) => other !== id);
  search({ like: others("like"), unlike: others("unlike"), [side]: [...others(side), id] });
}
