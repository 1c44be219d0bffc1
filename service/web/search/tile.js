// One photo in the grid, with what can be done to it.

import { byId, element } from "../dom.js";
import { clockTime } from "../format.js";
import { icon } from "../icons.js";
import { markButtons } from "../marks/buttons.js";
import { pickButton } from "../selection/picking.js";
import { thumbnail } from "../thumbnail.js";
import { labelOf, photoLink } from "../viewer/link.js";
import { steer } from "./query.js";

/** Photos with one signature have the same tile. */
export const signatureOf = (photo) => [labelOf(photo), photo.online, photo.thumbnail_url].join();

/** A video's length, and before it the moment that matched. */
const timesOf = ({ moment, duration }) =>
  [moment >= 1 && clockTime(moment), duration && clockTime(Math.max(1, duration))].filter(Boolean).join(" / ");

export function tile(photo, sequence) {
  const steering = (side, symbol, label) => {
    const onclick = () => {
      byId("search-title").focus({ preventScroll: true }); // This tile is about to go.
      steer(side, photo.id);
    };
    return element("button", { class: `round ${side}`, "aria-label": label, title: label, onclick },
      icon(symbol), side === "like" && element("span", {}, label));
  };
  return element("div", { class: "tile" },
    photoLink(photo, sequence, thumbnail(photo.thumbnail_url, "eager")),
    element("div", { class: "badges" },
      !photo.online && element("span", { class: "badge" }, "Offline"),
      photo.media === "video" && element("span", { class: "badge" }, icon("play"), timesOf(photo))),
    markButtons(photo),
    element("div", { class: "steering" },
      steering("like", "more", "More like this"),
      steering("unlike", "less", "Less like this")),
    pickButton(photo));
}
