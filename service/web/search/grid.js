// The justified grid. Only tiles near the screen exist, so it costs the same at any depth.

import { byId, element, hasNoModifier } from "../dom.js";
import { HEADING, layOut } from "./layout.js";

const MARGIN = 700; // Pixels drawn beyond the screen.
const LOOK_AHEAD = 1600; // Pixels from either end at which the next page is asked for.

const headerHeight = () => byId("top").offsetHeight;

export class Grid {
  #photos = [];
  #sections = [];
  #started = true;
  #ended = true;
  #rowStarts = new Set();
  #layout = { boxes: [], headings: [], height: 0 };
  #width = 0;
  #nodes = new Map();
  #active = 0; // The one tile that Tab stops at.

  constructor(root, { makeTile, signatureOf, onNearStart, onNearEnd }) {
    Object.assign(this, { root, makeTile, signatureOf, onNearStart, onNearEnd });
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#resize());
    root.addEventListener("keydown", (event) => this.#onKey(event));
    root.addEventListener("focusin", ({ target }) => {
      this.#active = Number(target.closest(".tile").dataset.index);
      this.#draw();
    });
  }

  /**
   * Without a `place`, the photos on the screen stay where they are. With one, from `place()` or
   * just `{id}`, the grid starts afresh there; and with null, at its top.
   */
  show(sections, { started, ended }, place) {
    const photos = sections.flatMap((section) => section.photos);
    const indexes = new Map(photos.map(({ id }, index) => [id, index]));
    const isFresh = place !== undefined;
    const isAppended = !isFresh && this.#photos.every(({ id }, index) => id === photos[index]?.id);
    const anchor = isFresh ? place : !isAppended && this.place(({ id }) => indexes.has(id));
    if (!isAppended) {
      const below = !isFresh && anchor ? [...this.#rowStarts].filter((id) => indexes.get(id) > indexes.get(anchor.id)) : [];
      const startsRow = anchor && (anchor.top !== undefined || sections.some(({ photos: [first] }) => first?.id === anchor.id));
      this.#rowStarts = new Set(startsRow ? [anchor.id, ...below] : []);
    }
    const hadFocus = !isFresh && this.root.matches(":focus-within");
    this.#active = indexes.get(isFresh ? place?.id : this.#photos[this.#active]?.id)
      ?? (isFresh ? 0 : Math.max(0, Math.min(this.#active, photos.length - 1)));
    [this.#sections, this.#photos, this.#started, this.#ended] = [sections, photos, started, ended];
    this.#arrange();
    const box = this.#layout.boxes[indexes.get(anchor?.id)];
    const isAtTop = isFresh && started && box?.top === this.#layout.boxes[0]?.top;
    if (box && !isAtTop) scrollBy(0, this.#top() + box.top - (anchor.top ?? headerHeight() + HEADING));
    else if (isFresh) scrollTo(0, 0);
    this.#draw();
    if (hadFocus && !this.root.matches(":focus-within")) this.#activeTile()?.firstChild.focus({ preventScroll: true });
  }

  /** The first photo on the screen that `fits`, and its height there; null at the top of the results. */
  place(fits = () => true) {
    const [first, end] = this.#visibleRange();
    const index = this.#photos.slice(first, end).findIndex(fits);
    if (index < 0 || (first === 0 && this.#started)) return null;
    return { id: this.#photos[first + index].id, top: this.#top() + this.#layout.boxes[first + index].top };
  }

  /** Runs something that may change the height of what is above the grid. */
  keepingPlace(change) {
    const before = this.place() && this.#top();
    change();
    if (before !== null && before !== this.#top()) scrollBy(0, this.#top() - before);
  }

  visiblePhotos() {
    return this.#photos.slice(...this.#visibleRange());
  }

  #visibleRange() {
    const { boxes } = this.#layout;
    const first = firstBelow(boxes, headerHeight() - this.#top());
    let end = first;
    while (boxes[end]?.top < innerHeight - this.#top()) end++;
    return [first, end];
  }

  /** Where the grid begins on the screen. */
  #top() {
    return this.root.getBoundingClientRect().top;
  }

  #activeTile() {
    return this.#nodes.get(this.#photos[this.#active]?.id);
  }

  /** Scrolls to a photo and gives it the focus, if the grid has it. */
  focus(id) {
    return this.#focusAt(this.#photos.findIndex((photo) => photo.id === id));
  }

  #focusAt(index) {
    if (!this.#layout.boxes[index]) return false;
    this.#active = index;
    this.#draw();
    const tile = this.#activeTile();
    tile.querySelector("a").focus({ preventScroll: true });
    tile.scrollIntoView({ block: "nearest" });
    return true;
  }

  #arrange() {
    this.#width = this.root.clientWidth;
    if (!this.#width) return;
    this.#layout = layOut(this.#sections, this.#width, this.#ended, this.#rowStarts);
    this.root.style.height = `${this.#layout.height}px`;
  }

  /** The photo at the top of the screen stays there. */
  #resize() {
    if (this.root.clientWidth && this.root.clientWidth !== this.#width) {
      const scrolled = -this.#top();
      const anchor = firstBelow(this.#layout.boxes, scrolled);
      const before = this.#layout.boxes[anchor];
      this.#rowStarts.clear();
      this.#arrange();
      const shift = this.#layout.boxes[anchor]?.top - before?.top;
      if (scrolled > 0 && shift) scrollBy(0, shift - scrolled - this.#top());
    }
    this.#draw();
  }

  #draw() {
    if (!this.root.clientWidth) return;
    const { boxes, headings, height } = this.#layout;
    const top = -this.#top();
    const near = (all) => {
      const [from, to] = [top - MARGIN, top + innerHeight + MARGIN].map((y) => firstBelow(all, y));
      return Array.from({ length: to - from }, (_, step) => from + step);
    };
    const indexes = new Set(near(boxes));
    if (boxes[this.#active]) indexes.add(this.#active); // Removing it would lose the focus.
    const wanted = [
      ...near(headings).map((index) => this.#heading(headings[index])),
      ...[...indexes].map((index) => this.#tile(index)),
    ].sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
    this.#reconcile(wanted);
    if (!this.#ended && top + innerHeight + LOOK_AHEAD > height) this.onNearEnd();
    if (!this.#started && top < LOOK_AHEAD) this.onNearStart();
  }

  #heading(box) {
    const { title, ruled } = box.section;
    const key = `${title} ${box.top}`;
    const node = this.#nodes.get(key) ?? element("h2", { class: ruled && "ruled" }, title);
    return { key, node, box };
  }

  #tile(index) {
    const photo = this.#photos[index];
    const key = photo.id;
    const known = this.#nodes.get(key);
    const signature = this.signatureOf(photo);
    const node = known?.dataset.signature === signature ? known : this.makeTile(photo);
    Object.assign(node.dataset, { index, signature });
    for (const stop of node.querySelectorAll("a, button")) stop.tabIndex = index === this.#active ? 0 : -1;
    return { key, node, box: this.#layout.boxes[index] };
  }

  /** Keeps elements in reading order, and leaves alone those that are in place. */
  #reconcile(wanted) {
    const nodes = new Map(wanted.map(({ key, node }) => [key, node]));
    for (const [key, node] of this.#nodes) {
      if (nodes.get(key) === node) continue;
      // Or thumbnails that were scrolled past would be fetched before those in sight.
      node.querySelector("img:not(.loaded)")?.removeAttribute("src");
      node.remove();
    }
    this.#nodes = nodes;
    let next = this.root.firstChild;
    for (const { node, box } of wanted) {
      for (const side of ["left", "top", "width", "height"]) node.style[side] = `${box[side]}px`;
      if (node === next) next = next.nextSibling;
      else this.root.insertBefore(node, next);
    }
  }

  #onKey(event) {
    const index = hasNoModifier(event) && {
      ArrowLeft: () => this.#active - 1,
      ArrowRight: () => this.#active + 1,
      ArrowUp: () => this.#inNextRow(-1),
      ArrowDown: () => this.#inNextRow(1),
      Home: () => 0,
      End: () => this.#layout.boxes.length - 1,
    }[event.key];
    if (index && this.#focusAt(index())) event.preventDefault();
  }

  #inNextRow(step) {
    const { boxes } = this.#layout;
    const from = boxes[this.#active];
    const distance = (box) => Math.abs(box.left + box.width / 2 - from.left - from.width / 2);
    let best = this.#active;
    while (boxes[best]?.top === from.top) best += step;
    const closer = (box) => box?.top === boxes[best].top && distance(box) < distance(boxes[best]);
    while (boxes[best] && closer(boxes[best + step])) best += step;
    return best;
  }
}

/** The index of the first box that reaches below `y`. */
function firstBelow(boxes, y) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].top + boxes[middle].height > y) high = middle;
    else low = middle + 1;
  }
  return low;
}
