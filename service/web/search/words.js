// The strip of photos whose names, captions or keywords hold what was typed.

import { search } from "../address.js";
import { get } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { thumbnail } from "../thumbnail.js";
import { photoLink } from "../viewer/link.js";
import { nameOf } from "../format.js";
import { filtersOf, isSentence } from "./query.js";

const MOST = 12;
const wordsOf = (state) => `${state.words} ${state.q}`.trim();

export async function wordMatches(state, signal) {
  if (!isSentence(state) || !/[\p{L}\p{N}]/u.test(state.q)) return [];
  const query = { ...filtersOf(state), words: wordsOf(state), k: MOST };
  // The search itself reports whatever is wrong.
  return get("/v1/search", query, signal).then(({ results }) => results, () => []);
}

export function showWordMatches(state, photos) {
  byId("word-matches").hidden = !photos.length;
  byId("all-word-matches").onclick = () => {
    search({ q: "", words: wordsOf(state) });
    byId("search-title").focus({ preventScroll: true });
  };
  fill(byId("word-strip"), photos.map((photo) =>
    photoLink(photo, { photos, ended: true },
      thumbnail(photo.thumbnail_url), element("span", { class: "name" }, nameOf(photo.path)))));
}
