// The results of one search, fetched a page at a time.

import { resultsOf } from "./query.js";

const FIRST_PAGE = 60;
const PAGE = 200;
const MAX_OFFSET = 100_000;

export class Feed {
  photos = [];
  ended = false;
  problem = null;
  #seen = new Set();
  #offset = 0;
  #loading = null;
  #controller = new AbortController();

  constructor(state, onChange) {
    this.state = state;
    this.onChange = onChange;
  }

  /** Never rejects: a failure is left in `problem` until a later call succeeds. */
  more() {
    if (!this.ended) this.#loading ??= this.#load(this.#controller.signal);
    return this.#loading;
  }

  /** Abandons the request under way. A later `more` carries on. */
  pause() {
    this.#controller.abort();
    this.#controller = new AbortController();
    this.#loading = null;
  }

  async #load(signal) {
    const k = this.#offset ? PAGE : FIRST_PAGE;
    const page = await resultsOf(this.state, { k, offset: this.#offset }, signal).catch((problem) => problem);
    if (signal.aborted) return;
    this.#loading = null;
    this.problem = page instanceof Error ? page : null;
    if (!this.problem) {
      // A photo added between two requests shifts the offsets, so a page can repeat one.
      this.photos.push(...page.filter((photo) => !this.#seen.has(photo.id)));
      for (const photo of page) this.#seen.add(photo.id);
      this.#offset += k;
      this.ended = page.length < k || this.#offset > MAX_OFFSET;
    }
    this.onChange(this);
  }
}
