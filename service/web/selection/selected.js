// The photos that the user has selected. They stay selected from one search to the next.

import { successorAmong } from "../photo_versions.js";

export const MAX_SELECTED = 10_000;

const listeners = [];
let selected = new Map();
let selecting = false;

export const selectedPhotos = () => [...selected.values()];
export const isSelected = (id) => selected.has(id);

/** While this holds, a click on a tile selects it and does not open it. */
export const isSelecting = () => selecting;

export const onSelection = (listener) => listeners.push(listener);

export function setSelected(photos, { keepSelecting = photos.length > 0 } = {}) {
  selected = new Map(photos.slice(0, MAX_SELECTED).map((photo) => [photo.id, photo]));
  selecting = keepSelecting;
  for (const listener of listeners) listener();
}

/** Follows selected photos through moves and edits, given the results as they are now. */
export function updateSelected(photos) {
  if (!selected.size) return;
  const byId = new Map(photos.map((photo) => [photo.id, photo]));
  const paths = new Set(photos.flatMap((photo) => photo.paths));
  setSelected(selectedPhotos().map((photo) =>
    byId.get(photo.id) ?? (paths.has(photo.path) ? successorAmong(photos, photo) : photo)));
}
