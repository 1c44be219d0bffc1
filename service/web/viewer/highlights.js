// Boxes over the viewer's picture, where the search matched.

import { byId, element, fill } from "../dom.js";

const layer = byId("highlights");

/** Each box is `[left, top, width, height]`, as shares of the upright picture. */
export function showHighlights({ width, height }, boxes) {
  layer.hidden = !boxes.length || !width;
  layer.style.setProperty("--ratio", width / height);
  fill(layer, boxes.map((box) => {
    const node = element("div", { class: "highlight", role: "img", "aria-label": "Where the search matched" });
    for (const [index, side] of ["left", "top", "width", "height"].entries()) node.style[side] = `${100 * box[index]}%`;
    return node;
  }));
}

/** A click on the picture takes them away, and another brings them back. */
export function startHighlights() {
  byId("frame").addEventListener("click", () => layer.classList.toggle("off"));
}
