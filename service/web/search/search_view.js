// The search view: runs the search that the URL holds, and shows what comes of it.

import { current, onAddress } from "../address.js";
import { byId, setText } from "../dom.js";
import { showPrecision } from "../marks/bar.js";
import { action, problemNotice, showNotice } from "../notice.js";
import { onStatus, status } from "../status.js";
import { offerSequence } from "../viewer/viewer.js";
import { viewOf } from "../views.js";
import { count } from "../format.js";
import { emptyNotice, startOver } from "./empty.js";
import { Feed } from "./feed.js";
import { Grid } from "./grid.js";
import { filtersOf, isListing, keyOf } from "./query.js";
import { byMatch, byMonth } from "./sections.js";
import { tile } from "./tile.js";
import { showWordMatches, wordMatches } from "./words.js";

const MAX_KEPT = 12;
const RETRY_DELAY_MS = 2000;
const WORDS_WAIT_MS = 250; // How long results wait for the strip, so that it does not push them down.

const kept = new Map(); // Recent searches by key, so that Back returns to the same spot.
let wanted = null; // The search that the URL asks for.
let shown = null; // The one on the screen, which stays until the next has its answer.
let grid, retry;

const sequence = {
  get photos() { return shown?.feed.photos ?? []; },
  get ended() { return shown?.feed.ended ?? true; },
  more: () => shown.feed.more(),
  focus: (id) => grid.focus(id),
};

export function startSearch() {
  grid = new Grid(byId("grid"), {
    makeTile: (photo) => tile(photo, sequence),
    onNearEnd: () => shown === wanted && !shown.feed.problem && shown.feed.more(),
  });
  addEventListener("scroll", () => {
    if (shown && shown === wanted) shown.scrolled = scrollY;
  }, { passive: true });
  byId("refresh").onclick = () => {
    byId("search-title").focus({ preventScroll: true });
    run(current());
  };
  onAddress(follow);
  onStatus(catchUp);
}

function follow(state, revisited) {
  if (viewOf(state) !== "search") {
    abandon();
    wanted = shown = null;
  } else if (keyOf(state) !== wanted?.key) {
    const known = revisited && kept.get(keyOf(state));
    if (!known) return run(state);
    abandon();
    present((wanted = known));
  }
}

function abandon() {
  clearTimeout(retry);
  wanted?.feed.pause();
  wanted?.controller.abort();
}

async function run(state) {
  abandon();
  const feed = new Feed(state, () => shown?.feed === feed && draw());
  const controller = new AbortController();
  const search = { key: keyOf(state), feed, controller, words: [], scrolled: 0, count: status?.photos };
  wanted = search;
  byId("grid").setAttribute("aria-busy", "true");
  const words = wordMatches(state, controller.signal).then((photos) => {
    search.words = photos;
    if (shown === search) showWordMatches(state, photos);
  });
  await feed.more();
  await Promise.race([words, new Promise((resolve) => setTimeout(resolve, WORDS_WAIT_MS))]);
  if (wanted === search) present(search);
}

function present(search) {
  const { key, feed, scrolled } = (shown = search);
  kept.delete(key);
  if (!feed.problem) kept.set(key, search);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value);
  byId("grid").setAttribute("aria-busy", "false");
  showWordMatches(feed.state, search.words);
  if (!scrolled) scrollTo(0, 0);
  draw({ resetFocus: true });
  scrollTo(0, scrolled);
}

function draw(options) {
  const { state, photos, ended, problem } = shown.feed;
  grid.show((isListing(state) ? byMonth : byMatch)(photos), ended, options);
  offerSequence(sequence);
  showPrecision(photos);
  describe();
  clearTimeout(retry);
  if (problem?.isTransient) retry = setTimeout(tryAgain, RETRY_DELAY_MS);
}

function tryAgain() {
  if (!shown || shown !== wanted) return;
  if (document.hidden) retry = setTimeout(tryAgain, RETRY_DELAY_MS);
  else if (shown.feed.photos.length) shown.feed.more();
  else run(current());
}

function describe() {
  const { state, photos, problem } = shown.feed;
  setText(byId("search-title"), isListing(state) ? "Photos" : "Results");
  setText(byId("search-summary"), photos.length ? summaryOf(shown.feed) : "");
  byId("refresh").hidden = !isStale();
  const remedy = problem?.status >= 400 && problem.status < 500 ? startOver() : action("Try again", tryAgain);
  showNotice(byId("search-notice"),
    problem ? problemNotice(problem, remedy) : photos.length ? null : emptyNotice(state, status));
}

function summaryOf({ state, photos, ended }) {
  if (isListing(state)) {
    if (state.unlike.length || state.without.length) return "Describe what you do want, too";
    if (ended) return count(photos.length, "photo");
    return Object.keys(filtersOf(state)).length || !status ? "Newest first" : count(status.photos, "photo");
  }
  if (photos[0].match === null) return "Closest first";
  const matches = photos.filter((photo) => photo.match).length;
  if (matches === photos.length && !ended) return `${matches.toLocaleString()} or more matches`;
  return matches ? count(matches, "match", "matches") : "No clear match";
}

const isStale = () => shown.count !== undefined && shown.count !== status.photos;

/** New photos appear by themselves only where that takes nothing from under the user. */
function catchUp() {
  if (!shown || shown !== wanted || !status) return;
  const { state, photos, ended, problem } = shown.feed;
  const isEverything = ended && keyOf(state) === "";
  shown.count ??= isEverything ? photos.length : status.photos;
  const inUse = scrollY > 0 || current().photo || byId("grid").querySelector(":focus, :hover");
  if (isStale() && !problem && (!photos.length || (isListing(state) && !inUse))) run(current());
  else describe();
}
