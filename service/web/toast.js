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
  placeToast();
  fill(box, element("span", {}, message), undo && element("button", { onclick }, "Undo"));
  clearTimeout(timer);
  timer = setTimeout(expire, LIFETIME_MS);
}

/** An open viewer covers the page and makes it inert, so the message goes inside it. */
export function placeToast() {
  const parent = document.querySelector("#viewer[open]") ?? document.querySelector("main");
  if (box.parentNode !== parent) parent.append(box);
}

function expire() {
  if (box.matches(":hover, :focus-within")) timer = setTimeout(expire, LIFETIME_MS);
  else fill(box);
}
