// Selecting in the grid, by pointer and by keyboard.

import { byId, element, hasNoModifier } from "../dom.js";
import { icon } from "../icons.js";
import { toast } from "../toast.js";
import { MAX_SELECTED, isSelected, isSelecting, onSelection, selectedPhotos, setSelected } from "./selected.js";

const LONG_PRESS_MS = 450;
let sequence;
let longPressed = false; // The touch that is under way has selected its tile already.
let rangeStart = null; // `{id, before}`: where a range begins, and what was selected besides it.

export const pickButton = (photo) =>
  element("button", {
    class: "round pick", role: "checkbox", "aria-label": "Select", title: "Select (Space)",
    "aria-checked": String(isSelected(photo.id)), "data-id": photo.id,
  }, icon("check"));

const idAt = (node) => node.closest(".tile")?.querySelector(".pick").dataset.id;

export function startPicking(grid, shownPhotos) {
  sequence = shownPhotos;
  grid.addEventListener("click", onClick, { capture: true });
  grid.addEventListener("keydown", onGridKey);
  followLongPresses(grid);
  addEventListener("keydown", onPageKey);
  byId("select-all").onclick = selectAll;
  onSelection(() => {
    if (!isSelecting()) rangeStart = null;
    grid.classList.toggle("selecting", isSelecting());
    for (const button of grid.querySelectorAll(".pick")) button.setAttribute("aria-checked", isSelected(button.dataset.id));
  });
}

function onClick(event) {
  // Enter also makes a click, with no count. It always opens the photo.
  const picksTile = event.target.closest("a") && event.detail && (event.shiftKey || isSelecting());
  if (!hasNoModifier(event) || !(picksTile || event.target.closest(".pick"))) return;
  event.preventDefault();
  event.stopPropagation();
  if (!longPressed) (event.shiftKey ? extendTo : toggle)(idAt(event.target));
  longPressed = false;
}

/** A finger has no Shift key: a long press selects a photo, and the next one all up to there. */
function followLongPresses(grid) {
  let timer;
  let isTouch = false;
  grid.addEventListener("pointerdown", ({ pointerType, target }) => {
    clearTimeout(timer);
    [longPressed, isTouch] = [false, pointerType === "touch"];
    if (!isTouch || !idAt(target)) return;
    timer = setTimeout(() => {
      longPressed = true;
      extendTo(idAt(target));
    }, LONG_PRESS_MS);
  });
  for (const type of ["pointerup", "pointercancel"]) grid.addEventListener(type, () => clearTimeout(timer));
  grid.addEventListener("contextmenu", (event) => isTouch && event.preventDefault());
}

function onGridKey(event) {
  if (!hasNoModifier(event)) return;
  const [from, to] = [idAt(event.target), idAt(document.activeElement)];
  if (event.key === " " && event.target.matches("a")) {
    event.preventDefault();
    (event.shiftKey ? extendTo : toggle)(from);
  } else if (to && from !== to) { // The grid has moved the focus already.
    if (!event.shiftKey) return;
    if (!rangeStart || !isSelected(from)) rangeStart = { id: from, before: selectedPhotos() };
    extendTo(to);
  }
}

function onPageKey(event) {
  if (byId("search-view").hidden || document.querySelector("dialog[open]") || event.target.closest("input")) return;
  if (event.key === "Escape" && isSelecting()) setSelected([]);
  if (event.key === "a" && (event.ctrlKey || event.metaKey) && !event.altKey) {
    event.preventDefault();
    selectAll();
  }
}

function toggle(id) {
  const others = selectedPhotos().filter((photo) => photo.id !== id);
  const added = isSelected(id) ? [] : sequence.photos.filter((photo) => photo.id === id);
  select([...others, ...added]);
  rangeStart = { id, before: others };
}

function extendTo(id) {
  const [from, to] = [rangeStart?.id, id].map((end) => sequence.photos.findIndex((photo) => photo.id === end));
  if (from < 0) return toggle(id);
  select([...rangeStart.before, ...sequence.photos.slice(Math.min(from, to), Math.max(from, to) + 1)]);
}

/** All of a listing, or all matches of a sentence. A ranking with no matches has no end but what is loaded. */
async function selectAll() {
  const isListed = () => sequence.photos[0]?.cursor !== undefined;
  const hasRoom = () => !sequence.problem && sequence.photos.length <= MAX_SELECTED;
  while (hasRoom() && !sequence.started) await sequence.earlier();
  while (hasRoom() && !sequence.ended && (isListed() || sequence.photos.at(-1)?.match)) await sequence.more();
  if (sequence.problem) return toast(sequence.problem.message);
  const matches = sequence.photos.filter((photo) => photo.match);
  rangeStart = null;
  select([...selectedPhotos(), ...(matches.length ? matches : sequence.photos)]);
}

function select(photos) {
  const distinct = [...new Map(photos.map((photo) => [photo.id, photo])).values()];
  if (distinct.length > MAX_SELECTED) toast(`Up to ${MAX_SELECTED.toLocaleString()} photos can be selected at once.`);
  setSelected(distinct);
}
