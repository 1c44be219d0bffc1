// A photo's small picture. One that cannot be had becomes a symbol, not a broken image.

import { element } from "./dom.js";
import { icon } from "./icons.js";

export const thumbnailUrl = (id) => `/v1/photos/${encodeURIComponent(id)}/thumbnail`;

export function thumbnail(src, loading = "lazy") {
  const image = element("img", { loading, decoding: "async", alt: "", draggable: "false", src });
  image.onload = () => image.classList.add("loaded");
  image.onerror = () => image.replaceWith(icon("photo"));
  return element("span", { class: "thumbnail" }, image);
}
