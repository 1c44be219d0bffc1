// The search view: runs the search that the URL holds, and keeps its results up to date.

import { current, go, onAddress, search as goToSearch } from "../address.js";
import { byId, setText } from "../dom.js";
import { showPrecision } from "../marks/bar.js";
import { showNotice } from "../notice.js";
import { onRemoved } from "../removal.js";
import { followLibrary, libraryVersion } from "../revision.js";
import { startPicking } from "../selection/picking.js";
import { updateSelected } from "../selection/selected.js";
import { onStatus, status } from "../status.js";
import { offerSequence } from "../viewer/viewer.js";
import { viewOf } from "../views.js";
import { withoutIntruders } from "./arrivals.js";
import { showUnderstood } from "./chips.js";
import { emptyNotice, searchProblemNotice } from "./empty.js";
import { feedFor } from "./feed.js";
import { Grid } from "./grid.js";
import { isListing, keyOf } from "./query.js";
import { markYear, showYears, startScrubber } from "./scrubber.js";
import { byMatch, byMonth } from "./sections.js";
import { summaryOf } from "./summary.js";
import { signatureOf, tile } from "./tile.js";

const MAX_KEPT = 12;
const RETRY_DELAY_MS = 2000;
const AIMING_MS = 1000; // For this long after the pointer moves, the tile under it is not replaced.

const kept = new Map(); // Recent searches by key, so that Back returns to the same spot.
let wanted = null; // The search that the URL asks for.
let shown = null; // The one on the screen, which stays until the next has its answer.
let grid, retry;
let pointerMovedAt = -Infinity;

const isSettled = () => shown !== null && shown === wanted;

const sequence = {
  get photos() { return shown?.photos ?? []; },
  get started() { return shown?.feed.started ?? true; },
  get ended() { return shown?.feed.ended ?? true; },
  get problem() { return shown?.feed.problem; },
  more: () => shown?.feed.more(),
  earlier: () => shown?.feed.earlier(),
  focus: (id) => grid.focus(id),
};

export function startSearch() {
  grid = new Grid(byId("grid"), {
    makeTile: (photo) => tile(photo, sequence),
    signatureOf,
    onNearStart: () => isSettled() && !shown.feed.problem && shown.feed.earlier(),
    onNearEnd: () => isSettled() && !shown.feed.problem && shown.feed.more(),
  });
  startPicking(byId("grid"), sequence);
  startScrubber((year) => (year === current().year ? run(current()) : go({ year })));
  byId("toggle-order").onclick = () => goToSearch({ order: current().order ? "" : "oldest" });
  byId("grid").addEventListener("pointermove", () => (pointerMovedAt = performance.now()));
  addEventListener("scroll", onScroll, { passive: true });
  onAddress(follow);
  onStatus(() => isSettled() && describe());
  onRemoved((ids) => shown?.feed.remove(ids));
  followLibrary(isStale, reload);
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
}

async function run(state) {
  abandon();
  const feed = feedFor(state, () => shown?.feed === feed && draw());
  const search = { key: keyOf(state), feed, photos: [], shownBefore: new Set() };
  wanted = search;
  byId("grid").setAttribute("aria-busy", "true");
  await feed.open();
  if (wanted === search) present(search);
}

function present(search) {
  const { key, feed, place } = (shown = search);
  kept.delete(key);
  if (!feed.problem) kept.set(key, search);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value);
  byId("grid").setAttribute("aria-busy", "false");
  byId("search-view").classList.toggle("listing", isListing(feed.state));
  draw({ place: place === undefined && feed.startId ? { id: feed.startId } : place ?? null });
}

/** With a `place`, the grid starts afresh there; null is its top. Without, what is visible stays. */
function draw({ place } = {}) {
  const { feed, shownBefore } = shown;
  const visible = place === undefined && grid.place() ? grid.visiblePhotos() : [];
  shown.photos = withoutIntruders(feed.photos, visible, shownBefore);
  for (const { id } of shown.photos) shownBefore.add(id);
  showYears(feed.years ?? []);
  grid.keepingPlace(() => {
    showUnderstood(feed.answer.understood ?? []);
    showPrecision(feed.photos);
    describe();
  });
  grid.show(isListing(feed.state) ? byMonth(shown.photos) : byMatch(shown.photos, feed.answer.notice), feed, place);
  notePlace();
  offerSequence(sequence);
  updateSelected(feed.photos);
  clearTimeout(retry);
  if (feed.problem?.isTransient) retry = setTimeout(tryAgain, RETRY_DELAY_MS);
}

function onScroll() {
  if (!isSettled()) return;
  const { photos, feed, shownBefore } = shown;
  const waiting = photos.length < feed.photos.length;
  const admitted = waiting && withoutIntruders(feed.photos, grid.place() ? grid.visiblePhotos() : [], shownBefore);
  if (waiting && admitted.length > photos.length) draw();
  else notePlace();
}

function notePlace() {
  shown.place = grid.place();
  markYear(grid.visiblePhotos(), shown.feed.state.year);
}

function isStale() {
  const isAiming = performance.now() - pointerMovedAt < AIMING_MS && !grid.place();
  return isSettled() && shown.feed.version !== libraryVersion() && !isAiming;
}

function reload() {
  const viewed = shown.photos.find(({ id }) => id === current().photo);
  return shown.feed.reload(viewed?.id ?? grid.place()?.id);
}

function tryAgain() {
  if (!isSettled()) return;
  if (document.hidden) retry = setTimeout(tryAgain, RETRY_DELAY_MS);
  else if (shown.feed.photos.length) shown.feed.more() ?? shown.feed.earlier();
  else run(current());
}

function describe() {
  const { state, photos, problem, answer } = shown.feed;
  setText(byId("search-title"), isListing(state) ? "Photos" : "Results");
  setText(byId("search-summary"), photos.length ? summaryOf(shown.feed, status) : "");
  setText(byId("search-remark"), problem ? "" : [answer.notice ?? [], answer.warnings ?? []].flat().join(" "));
  byId("toggle-order").hidden = !isListing(state) || photos.length < 2;
  setText(byId("toggle-order").lastChild, state.order ? "Show newest first" : "Show oldest first");
  byId("start-selecting").hidden = !photos.length;
  showNotice(byId("search-notice"),
    problem ? searchProblemNotice(problem, state, tryAgain) : photos.length ? null : emptyNotice(state, status));
}
