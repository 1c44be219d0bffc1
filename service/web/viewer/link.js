// A link that opens a photo in the viewer, or in a new tab like any other link.

import { queryString } from "../api.js";
import { element, hasNoModifier } from "../dom.js";
import { day, nameOf } from "../format.js";
import { openViewer } from "./viewer.js";

export function photoLink(photo, sequence, ...children) {
  const label = [nameOf(photo.path), photo.taken_at && day(photo.taken_at)].filter(Boolean).join(", ");
  const onclick = (event) => {
    if (!hasNoModifier(event)) return;
    event.preventDefault();
    openViewer(photo.id, sequence);
  };
  const href = `/${queryString({ photo: photo.id })}`;
  return element("a", { href, "aria-label": label, draggable: "false", onclick }, ...children);
}
