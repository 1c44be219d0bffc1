// The viewer's picture: the thumbnail at once, then the preview over it.

import { byId, element, fill } from "../dom.js";
import { thumbnail } from "../thumbnail.js";
import { nameOf } from "../format.js";

const SETTLE_MS = 120; // A held arrow key must not queue a decode for every photo that it passes.
const frame = byId("frame");
const note = byId("viewer-note");
const previewUrl = (photo) => `/v1/photos/${photo.id}/preview`;
let timer;
let lastShown = -Infinity;

export function clearStage() {
  clearTimeout(timer);
  fill(frame);
  fill(note);
}

export function showOnStage(photo, next) {
  clearStage();
  const small = thumbnail(photo.thumbnail_url, "eager");
  fill(frame, small);
  if (!photo.online) {
    return fill(note, "This photo is offline. Connect its disk to see it in full or download it.");
  }
  const hurried = performance.now() - lastShown < SETTLE_MS;
  lastShown = performance.now();
  timer = setTimeout(async () => {
    const large = element("img", { id: "preview", alt: nameOf(photo.path), draggable: "false", src: previewUrl(photo) });
    const decoded = await large.decode().then(() => true, () => false);
    if (!small.isConnected) return;
    if (!decoded) return fill(note, "The file cannot be read just now, so this is its thumbnail.");
    fill(frame, large);
    if (next?.online) new Image().src = previewUrl(next);
  }, hurried ? SETTLE_MS : 0);
}
