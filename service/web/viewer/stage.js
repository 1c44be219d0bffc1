// The viewer's picture: the thumbnail at once, then the preview over it.

import { byId, element, fill, setText } from "../dom.js";
import { thumbnail } from "../thumbnail.js";
import { titleOf } from "../names.js";
import { playVideo, showFrames, stopVideo } from "./video.js";

const SETTLE_MS = 120; // A held arrow key must not queue a decode for every photo that it passes.
const RETRY_DELAY_MS = 3000;
const frame = byId("frame");
const note = byId("viewer-note");
const ANIMATIONS = ["GIF", "WEBP"]; // Browsers play these as pictures.
const isAnimation = (photo) => photo.media === "video" && ANIMATIONS.includes(photo.format);
const needsPlayer = (photo) => photo.media === "video" && !isAnimation(photo);
const previewUrl = (photo) => `/v1/photos/${photo.id}/${isAnimation(photo) ? "file" : "preview"}`;
let timer;
let lastShown = -Infinity;

export function clearStage() {
  clearTimeout(timer);
  stopVideo();
  fill(frame);
  fill(note);
}

export function showOnStage(photo, next) {
  clearStage();
  const small = thumbnail(photo.thumbnail_url, "eager");
  fill(frame, small);
  if (!photo.online) {
    if (needsPlayer(photo)) return showFrames(photo, "This video is offline. Connect its disk to play or download it.");
    return fill(note, "This photo is offline. Connect its disk to see it in full or download it.");
  }
  const hurried = performance.now() - lastShown < SETTLE_MS;
  lastShown = performance.now();
  const load = async () => {
    if (needsPlayer(photo)) return playVideo(photo);
    const large = element("img", { id: "preview", alt: titleOf(photo), draggable: "false", src: previewUrl(photo) });
    const decoded = await large.decode().then(() => true, () => false);
    if (!small.isConnected) return;
    if (!decoded) {
      timer = setTimeout(load, RETRY_DELAY_MS);
      return setText(note, "The file cannot be read just now, so this is its thumbnail.");
    }
    fill(frame, large);
    fill(note);
    if (next?.online && !needsPlayer(next)) new Image().src = previewUrl(next);
  };
  timer = setTimeout(load, hurried ? SETTLE_MS : 0);
}
