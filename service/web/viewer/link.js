// A link that opens a photo in the viewer, or in a new tab like any other link.

import { queryString } from "../api.js";
import { element, hasNoModifier } from "../dom.js";
import { takenOn } from "../format.js";
import { titleOf } from "../names.js";
import { openViewer } from "./viewer.js";

export const labelOf = (photo) => [titleOf(photo), photo.media === "video" && "video", takenOn(photo)].filter(Boolean).join(", ");

export function photoLink(photo, sequence, ...children) {
  const onclick = (event) => {
    if (!hasNoModifier(event)) return;
    event.preventDefault();
    openViewer(photo.id, sequence);
  };
  const href = `/${queryString({ photo: photo.id })}`;
  return element("a", { href, "aria-label": labelOf(photo), draggable: "false", onclick }, ...children);
}
