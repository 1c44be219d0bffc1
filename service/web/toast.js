// A short message that goes away, perhaps with a way to take back what was done.

import { byId, element, fill } from "./dom.js";

const LIFETIME_MS = 8000;
const box = byId("toast");
let timer;

export function toast(message, undo) {
  const onclick = () => {
    fill(box);
    undo();
  };
  fill(box, element("span", {}, message), undo && element("button", { onclick }, "Undo"));
  clearTimeout(timer);
  timer = setTimeout(expire, LIFETIME_MS);
}

function expire() {
  if (box.matches(":hover, :focus-within")) timer = setTimeout(expire, LIFETIME_MS);
  else fill(box);
}
