// A tile's "right" and "wrong". Pressing the one that is on takes the mark away.

import { current } from "../address.js";
import { element } from "../dom.js";
import { icon } from "../icons.js";
import { markOf, setMark } from "./store.js";

export function markButtons(photo) {
  const button = (right, label, symbol) => {
    const onclick = () => {
      const { q } = current();
      setMark(q, photo, markOf(q, photo.id) === right ? undefined : right);
    };
    const attributes = { class: `round ${label.toLowerCase()}`, "aria-label": label, title: label, onclick };
    return element("button", attributes, icon(symbol));
  };
  const pair = element("div", { class: "marks", "data-id": photo.id },
    button(true, "Right", "check"), button(false, "Wrong", "close"));
  showMark(pair, current().q);
  return pair;
}

export function showMark(pair, caption) {
  const mark = markOf(caption, pair.dataset.id);
  pair.firstChild.setAttribute("aria-pressed", mark === true);
  pair.lastChild.setAttribute("aria-pressed", mark === false);
}
