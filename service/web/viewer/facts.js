// What is known of a photo. A fact that can filter is a link to the photos that share it.

import { cleared, linkTo, search } from "../address.js";
import { element, hasNoModifier } from "../dom.js";
import { icon } from "../icons.js";
import { count, day, folderOf, joinWithDots, nameOf, sizeOf, time } from "../format.js";

export function factsOf(photo) {
  const { taken_at: taken, position, camera, place, words, items, paths } = photo;
  const date = taken?.slice(0, 10);
  const near = position && `${position.latitude.toFixed(5)},${position.longitude.toFixed(5)}`;
  const megapixels = (photo.width * photo.height) / 1e6;
  const size = joinWithDots(sizeOf(photo), megapixels >= 0.1 && `${megapixels.toFixed(1)} MP`, photo.format);
  return element("dl", {},
    taken && fact("calendar", "Taken", filter(day(taken), { taken_from: date, taken_to: date }), quiet(time(taken))),
    near && fact("pin", "Place",
      place && element("span", {}, place), filter("Photos taken nearby", { near }), quiet(near.replace(",", ", "))),
    camera && fact("camera", "Camera", filter(camera, { camera })),
    size && fact("photo", "Picture", size),
    words.length > 0 && fact("tag", "Captions and keywords", words.map((word) => element("span", {}, word))),
    items.map(({ key, metadata }) => fact("tag", "Item", element("span", {}, key),
      Object.entries(metadata).map(([name, value]) => quiet(`${name}: ${value}`)))),
    fact("folder", count(paths.length, "file"), paths.map((path) =>
      element("span", { class: "file" }, nameOf(path), filter(folderOf(path), { folder: folderOf(path) })))));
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
