// A photo's small picture. One that fails to load becomes a symbol, and is tried again.

import { element } from "./dom.js";
import { icon } from "./icons.js";

const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 30_000;

export const thumbnailUrl = (id) => `/v1/photos/${encodeURIComponent(id)}/thumbnail`;

export function thumbnail(src, loading = "lazy") {
  const image = element("img", { loading, decoding: "async", alt: "", draggable: "false", src });
  const box = element("span", { class: "thumbnail" }, image);
  let delay = FIRST_RETRY_MS;
  image.onload = () => {
    image.className = "loaded";
    box.querySelector("svg")?.remove();
  };
  image.onerror = () => {
    if (!box.querySelector("svg")) box.append(icon("photo"));
    image.className = "failed";
    setTimeout(() => document.hidden || retry(image), delay);
    delay = Math.min(MAX_RETRY_MS, 2 * delay);
  };
  return box;
}

export function startThumbnails() {
  const retryAll = () => document.querySelectorAll("img.failed").forEach(retry);
  addEventListener("online", retryAll);
  addEventListener("reconnected", retryAll);
  document.addEventListener("visibilitychange", () => document.hidden || retryAll());
}

function retry(image) {
  if (!image.isConnected || image.className !== "failed") return;
  image.className = "";
  image.src = image.getAttribute("src");
}
