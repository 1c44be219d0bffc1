// Says whether the picture being searched by is in the library already.

import { onAddress } from "../address.js";
import { request } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { icon } from "../icons.js";
import { upload } from "../library/uploads.js";
import { action } from "../notice.js";
import { thumbnail } from "../thumbnail.js";
import { photoLink } from "../viewer/link.js";
import { nameOf } from "../format.js";
import { heldPicture } from "./pictures.js";

const MAX_SHOWN = 3;
const RETRY_DELAY_MS = 2000;
const box = byId("lookup");

export function startLookup() {
  let key = "";
  let controller;
  onAddress((state) => {
    if (state.picture === key) return;
    key = state.picture;
    controller?.abort();
    controller = new AbortController();
    box.hidden = !key;
    const picture = heldPicture(key);
    if (picture) {
      showMessage("clock", "Looking for it in your library…", picture.file.name);
      lookUp(picture.file, controller.signal);
    } else if (key) {
      showMessage("info", "The picture was not kept", "Drop, paste or choose it again to search by it.",
        action("Choose a picture", () => byId("picture-file").click(), ""));
    }
  });
}

async function lookUp(file, signal) {
  const body = new FormData();
  body.append("file", file);
  try {
    const { results } = await request("POST", "/v1/duplicates/lookup", { body, signal });
    showMatches(file, results);
  } catch (problem) {
    if (signal.aborted) return;
    if (problem.isTransient) setTimeout(() => lookUp(file, signal), RETRY_DELAY_MS);
    else showMessage("alert", "It could not be looked up", problem.message);
  }
}

function showMatches(file, photos) {
  const [best] = photos;
  const links = photos.slice(0, MAX_SHOWN).map((photo) =>
    photoLink(photo, { photos, ended: true }, thumbnail(photo.thumbnail_url)));
  const add = action("Add it", () => upload([file]), "");
  if (!best) return showMessage("info", "Not in your library", "These are the photos most like it.", add);
  const name = nameOf(best.path);
  if (best.kind === "exact") return showMessage("check", "Already in your library", `The same file as ${name}.`, links);
  if (best.kind === "similar") return showMessage("info", "Not in your library", `${name} is a similar shot.`, links, add);
  const differences = best.differences.length ? ` Yours is ${best.differences.join(", ")}.` : "";
  showMessage("check", "A copy is in your library", `The same picture as ${name}.${differences}`, links, add);
}

function showMessage(symbol, title, detail, ...tools) {
  fill(box,
    element("span", { class: "symbol" }, icon(symbol)),
    element("p", {}, element("strong", {}, title), element("span", { class: "quiet" }, detail)),
    element("div", { class: "tools" }, ...tools));
}
