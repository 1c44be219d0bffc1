// The justified grid. Only tiles near the screen exist, so it costs the same at any depth.

import { element, hasNoModifier } from "../dom.js";
import { layOut } from "./layout.js";

const MARGIN = 700; // Pixels drawn beyond the screen.
const LOOK_AHEAD = 1600; // Pixels from the end at which the next page is asked for.

export class Grid {
  #photos = [];
  #sections = [];
  #ended = true;
  #layout = { boxes: [], headings: [], height: 0 };
  #width = 0;
  #nodes = new Map();
  #active = 0; // The one tile that Tab stops at.

  constructor(root, { makeTile, onNearEnd }) {
    Object.assign(this, { root, makeTile, onNearEnd });
    addEventListener("scroll", () => this.#draw(), { passive: true });
    addEventListener("resize", () => this.#resize());
    root.addEventListener("keydown", (event) => this.#onKey(event));
    root.addEventListener("focusin", ({ target }) => {
      this.#active = Number(target.closest(".tile").dataset.index);
      this.#draw();
    });
  }

  show(sections, ended, { resetFocus = false } = {}) {
    if (resetFocus) this.#active = 0;
    this.#sections = sections;
    this.#photos = sections.flatMap((section) => section.photos);
    this.#ended = ended;
    this.#arrange();
    this.#draw();
  }

  /** Scrolls to a photo and gives it the focus, if the grid has it. */
  focus(id) {
    return this.#focusAt(this.#photos.findIndex((photo) => photo.id === id));
  }

  #focusAt(index) {
    if (!this.#layout.boxes[index]) return false;
    this.#active = index;
    this.#draw();
    const tile = this.#nodes.get(this.#photos[index].id);
    tile.querySelector("a").focus({ preventScroll: true });
    tile.scrollIntoView({ block: "nearest" });
    return true;
  }

  #arrange() {
    this.#width = this.root.clientWidth;
    if (!this.#width) return;
    this.#layout = layOut(this.#sections, this.#width, this.#ended);
    this.root.style.height = `${this.#layout.height}px`;
  }

  /** The photo at the top of the screen stays there. */
  #resize() {
    if (this.root.clientWidth && this.root.clientWidth !== this.#width) {
      const scrolled = -this.root.getBoundingClientRect().top;
      const anchor = firstBelow(this.#layout.boxes, scrolled);
      const before = this.#layout.boxes[anchor];
      this.#arrange();
      const shift = this.#layout.boxes[anchor]?.top - before?.top;
      if (scrolled > 0 && shift) scrollBy(0, shift - scrolled - this.root.getBoundingClientRect().top);
    }
    this.#draw();
  }

  #draw() {
    if (!this.root.clientWidth) return;
    const { boxes, headings, height } = this.#layout;
    const top = -this.root.getBoundingClientRect().top;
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
    const node = known?.classList.contains("offline") === !photo.online ? known : this.makeTile(photo);
    node.dataset.index = index;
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
