// What is known of a photo. A fact that can filter is a link to the photos that share it.

import { cleared, linkTo, search } from "../address.js";
import { element, hasNoModifier } from "../dom.js";
import { icon } from "../icons.js";
import { clockTime, count, hasTimeOfDay, joinWithDots, sizeOf, takenOn, takenPeriod, time } from "../format.js";
import { folderOf, isUsersFile, locationOf, titleOf } from "../names.js";
import { textLines } from "./picture_text.js";

export function factsOf(photo, matchedLines) {
  const { taken_at: taken, position, camera, place, words, items, paths } = photo;
  const date = takenPeriod(photo);
  const near = position && `${position.latitude.toFixed(5)},${position.longitude.toFixed(5)}`;
  const megapixels = (photo.width * photo.height) / 1e6;
  const size = joinWithDots(sizeOf(photo), photo.duration ? clockTime(photo.duration) : megapixels >= 0.1 && `${megapixels.toFixed(1)} MP`, photo.format);
  return element("dl", {},
    taken && fact("calendar", "Taken", filter(takenOn(photo), { taken_from: date, taken_to: date }),
      hasTimeOfDay(photo) && quiet(time(taken))),
    near && fact("pin", "Place",
      place && element("span", {}, place), filter("Photos taken nearby", { near }), quiet(near.replace(",", ", "))),
    camera && fact("camera", "Camera", filter(camera, { camera })),
    size && fact("photo", photo.media === "video" ? "Video" : "Picture", size),
    words.length > 0 && fact("tag", "Captions and keywords", words.map((word) => element("span", {}, word))),
    items.map(({ key, metadata }) => fact("tag", "Item", element("span", {}, key),
      Object.entries(metadata).map(([name, value]) => quiet(`${name}: ${value}`)))),
    fact("folder", count(photo.path_count, "file"), paths.map((path) =>
      element("span", { class: "file" }, titleOf(photo, path),
        isUsersFile(path) ? filter(folderOf(path), { folder: folderOf(path) }) : quiet(locationOf(path))))),
    photo.text?.length > 0 && fact("text", "Text in the picture", ...textLines(photo.text, matchedLines)));
}

const quiet = (text) => element("span", { class: "quiet" }, text);

const fact = (symbol, name, ...values) =>
  element("div", {}, element("dt", {}, icon(symbol), name), element("dd", {}, ...values));

function filter(label, filters) {
  const changes = { ...cleared(), ...filters };
  const onclick = (event) => {
    if (!hasNoModifier(event)) return;
    event.preventDefault();
    search(changes);
  };
  return element("a", { href: linkTo(changes), onclick }, label);
}
