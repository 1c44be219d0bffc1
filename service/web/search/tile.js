// One photo in the grid, with what can be done to it.

import { byId, element } from "../dom.js";
import { icon } from "../icons.js";
import { markButtons } from "../marks/buttons.js";
import { thumbnail } from "../thumbnail.js";
import { photoLink } from "../viewer/link.js";
import { steer } from "./query.js";

export function tile(photo, sequence) {
  const steering = (side, symbol, label) => {
    const onclick = () => {
      byId("search-title").focus({ preventScroll: true }); // This tile is about to go.
      steer(side, photo.id);
    };
    return element("button", { class: "round", "aria-label": label, title: label, onclick },
      icon(symbol), side === "like" && element("span", {}, label));
  };
  return element("div", { class: photo.online ? "tile" : "tile offline" },
    photoLink(photo, sequence, thumbnail(photo.thumbnail_url, "eager")),
    !photo.online && element("span", { class: "badge" }, "Offline"),
    markButtons(photo),
    element("div", { class: "steering" },
      steering("like", "more", "More like this"),
      steering("unlike", "less", "Less like this")));
}
