// The results of one search, fetched a page at a time and again when the library changes.

import { get } from "../api.js";
import { libraryVersion } from "../revision.js";
import { filtersOf, isListing, rankedPage } from "./query.js";

const FIRST_PAGE = 60;
const PAGE = 200;
const MAX_PAGE = 1000;
const MAX_OFFSET = 100_000;
const RELOADED_AHEAD = 400; // A reload drops the photos further below the screen than this.
const MAX_SOUGHT = 10_000; // How far down a ranking the photo of a reloaded viewer is looked for.

export const feedFor = (state, onChange) => new (isListing(state) ? TimelineFeed : RankedFeed)(state, onChange);

class Feed {
  photos = [];
  started = true; // Whether the first photo of all is loaded.
  ended = false;
  problem = null;
  answer = {}; // What the server said besides the results.
  version = null; // The library's, when the oldest of the loaded pages was asked for.
  #loading = null;
  #controller = new AbortController();

  constructor(state, onChange) {
    this.state = state;
    this.onChange = onChange;
  }

  /** These never reject: a failure is left in `problem` until a later call succeeds. */
  open() {
    return this.#request((signal) => this.fetchFirst(signal), { replaces: true });
  }

  more() {
    return this.ended ? null : this.#request((signal) => this.fetchLater(signal));
  }

  earlier() {
    return this.started ? null : this.#request((signal) => this.fetchEarlier(signal));
  }

  /** Fetches the loaded photos again: around `anchorId`, or from the top if there is none. */
  reload(anchorId) {
    const index = this.photos.findIndex((photo) => photo.id === anchorId);
    return this.#request((signal) => this.fetchAround(index, signal), { replaces: true });
  }

  remove(ids) {
    this.photos = this.photos.filter((photo) => !ids.has(photo.id));
    this.onChange(this);
  }

  /** Abandons the request under way. A later call carries on. */
  pause() {
    this.#controller.abort();
    this.#controller = new AbortController();
    this.#loading = null;
  }

  #request(fetchChanges, options) {
    return (this.#loading ??= this.#load(fetchChanges, this.#controller.signal, options));
  }

  async #load(fetchChanges, signal, { replaces = false } = {}) {
    const version = libraryVersion();
    const changes = await fetchChanges(signal).catch((problem) => ({ problem }));
    if (signal.aborted) return;
    this.#loading = null;
    if (replaces && changes.problem?.isTransient && this.photos.length) return; // The next status retries.
    Object.assign(this, { problem: null }, changes);
    if (replaces) this.version = version;
    if (replaces && this.problem) this.photos = [];
    // A photo added between two requests shifts the others, so a page can repeat one.
    const seen = new Set();
    this.photos = this.photos.filter(({ id }) => !seen.has(id) && seen.add(id));
    this.onChange(this);
  }
}

/** A ranking, paged by offset from its best result. */
class RankedFeed extends Feed {
  offset = 0;

  fetchFirst(signal) {
    return this.#fetchDownTo(FIRST_PAGE, this.state.photo, MAX_SOUGHT, signal);
  }

  async fetchLater(signal) {
    const { results } = await rankedPage(this.state, { k: PAGE, offset: this.offset }, signal);
    const offset = this.offset + PAGE;
    return { photos: [...this.photos, ...results], offset, ended: results.length < PAGE || offset > MAX_OFFSET };
  }

  fetchAround(index, signal) {
    const depth = Math.max(FIRST_PAGE, Math.min(this.offset, index + RELOADED_AHEAD));
    return this.#fetchDownTo(depth, this.photos[index]?.id, depth + MAX_PAGE, signal);
  }

  /** At least `depth` results, and up to `maxDepth` if it takes that to reach `soughtId`. */
  async #fetchDownTo(depth, soughtId, maxDepth, signal) {
    const found = { photos: [], offset: 0, ended: false };
    const isMissing = () => soughtId && !found.photos.some(({ id }) => id === soughtId);
    while (!found.ended && (found.offset < depth || (isMissing() && found.offset < maxDepth))) {
      const k = Math.min(MAX_PAGE, found.offset < depth ? depth - found.offset : Math.max(PAGE, found.offset));
      const { results, ...answer } = await rankedPage(this.state, { k, offset: found.offset }, signal);
      found.answer ??= answer;
      found.photos.push(...results);
      found.offset += k;
      found.ended = results.length < k || found.offset > MAX_OFFSET;
    }
    return found;
  }
}

/** Photos by date. It is paged by cursor, so it can start at any year and grow both ways. */
class TimelineFeed extends Feed {
  years = [];
  startId = null; // The photo that a jump or a link led to.

  async fetchFirst(signal) {
    const start = this.state.photo || this.state.year;
    const found = await this.#fetchWindow({ start, before: start && FIRST_PAGE, k: FIRST_PAGE }, signal);
    return { ...found, startId: start && (found.startId ?? found.photos.at(-1)?.id) };
  }

  async fetchLater(signal) {
    const page = await this.#get("", { start: this.photos.at(-1)?.cursor, k: PAGE }, signal);
    return { photos: [...this.photos, ...page.results], ended: !page.has_later };
  }

  async fetchEarlier(signal) {
    const page = await this.#get("", { start: this.photos[0]?.cursor, before: PAGE, k: 0 }, signal);
    return { photos: [...page.earlier, ...this.photos], started: !page.has_earlier };
  }

  fetchAround(index, signal) {
    const k = Math.min(RELOADED_AHEAD, this.photos.length - index + FIRST_PAGE);
    const around = { start: this.photos[index]?.cursor, before: Math.min(MAX_PAGE, index + PAGE) };
    return this.#fetchWindow({ k, ...(index < 0 ? {} : around) }, signal);
  }

  async #fetchWindow(window, signal) {
    const [page, { years }] = await Promise.all([this.#get("", window, signal), this.#get("/years", {}, signal)]);
    const photos = [...page.earlier, ...page.results];
    return { photos, years, startId: page.results[0]?.id, started: !page.has_earlier, ended: !page.has_later };
  }

  #get(route, window, signal) {
    return get(`/v1/timeline${route}`, { ...filtersOf(this.state), order: this.state.order, ...window }, signal);
  }
}
