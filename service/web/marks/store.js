// The user's relevance marks, kept in this browser: `{caption, id, path, right}` for each.

import { readStored, writeStored } from "../storage.js";
import { toast } from "../toast.js";

const listeners = [];
// As the server reads a sentence, so that "A cat" and "a  cat" share their marks.
const canonical = (text) => text.normalize("NFC").toLowerCase().trim().split(/\s+/).join(" ");
const keyOf = (caption, id) => `${id} ${canonical(caption)}`;
const indexed = (list) => new Map(list.map((mark) => [keyOf(mark.caption, mark.id), mark]));
let marks = indexed(readStored("marks", []));

export const allMarks = () => [...marks.values()];

/** True, false, or undefined if the photo has no mark for this caption. */
export const markOf = (caption, id) => marks.get(keyOf(caption, id))?.right;

export function setMark(caption, { id, path }, right) {
  if (right === undefined) marks.delete(keyOf(caption, id));
  else marks.set(keyOf(caption, id), { caption, id, path, right });
  replaceMarks(allMarks());
}

/** Moves marks to their photos' new ids and paths. `latestOf` gives nothing for one that it does not know. */
export function followPhotos(latestOf) {
  const updated = allMarks().map((mark) => {
    const photo = latestOf(mark);
    return photo ? { ...mark, id: photo.id, path: photo.paths.includes(mark.path) ? mark.path : photo.path } : mark;
  });
  if (JSON.stringify(updated) !== JSON.stringify(allMarks())) replaceMarks(updated);
}

export function replaceMarks(list) {
  marks = indexed(list);
  if (!writeStored("marks", list)) toast("This browser will not keep marks. Export them before you leave.");
  for (const listener of listeners) listener();
}

export function onMarks(listener) {
  listeners.push(listener);
  // Without this, two tabs would overwrite each other's marks.
  addEventListener("storage", () => {
    marks = indexed(readStored("marks", []));
    listener();
  });
}
