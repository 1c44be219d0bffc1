// Says whether the picture being searched by is in the library already.

import { current, onAddress } from "../address.js";
import { request } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { icon } from "../icons.js";
import { upload } from "../library/uploads.js";
import { titleOf } from "../names.js";
import { action } from "../notice.js";
import { followLibrary, libraryVersion } from "../revision.js";
import { isIndexing, refreshStatus, unindexedFiles } from "../status.js";
import { thumbnail } from "../thumbnail.js";
import { photoLink } from "../viewer/link.js";
import { heldPicture } from "./pictures.js";
import { isPictureAlone } from "./query.js";

const MAX_SHOWN = 3;
const box = byId("lookup");
let lookup = null; // `{key, file, controller}`, and once it is answered `{version, photos, gap}`.
let drawn = "";

/** Why the library may have a photo that a search cannot find yet. */
const indexingGap = () => (isIndexing() ? "running" : unindexedFiles() ? "stopped" : "");
const lookupVersion = () => libraryVersion() + indexingGap();

export function startLookup() {
  onAddress((state) => {
    if (state.picture === (lookup?.key ?? "")) return lookup?.photos && showMatches(lookup);
    lookup?.controller.abort();
    const file = heldPicture(state.picture)?.file;
    const asked = (lookup = state.picture ? { key: state.picture, file, controller: new AbortController() } : null);
    box.hidden = !asked;
    if (file) {
      showMessage("clock", "Looking for it in your library…", file.name);
      // A scan may have begun since the last status.
      refreshStatus().then(() => lookUp(asked));
    } else if (asked) {
      showMessage("info", "The picture was not kept", "Drop, paste or choose it again to search by it.",
        action("Choose a picture", () => byId("picture-file").click(), ""));
    }
  });
  followLibrary(() => lookup?.file && lookup.version !== lookupVersion(), () => lookUp(lookup));
}

async function lookUp(asked) {
  const [version, gap, { signal }] = [lookupVersion(), indexingGap(), asked.controller];
  if (asked.busy || asked.version === version) return;
  const body = new FormData();
  body.append("file", asked.file);
  asked.busy = true;
  try {
    const { results } = await request("POST", "/v1/duplicates/lookup", { body, signal });
    showMatches(Object.assign(asked, { version, gap, photos: results }));
  } catch (problem) {
    if (signal.aborted || problem.isTransient) return; // The next status tries again.
    asked.version = version;
    box.hidden = true; // The search by the same picture reports what is wrong with it.
  } finally {
    asked.busy = false;
  }
}

function showMatches({ file, photos, gap }) {
  const [best] = photos;
  const links = photos.slice(0, MAX_SHOWN).map((photo) =>
    photoLink(photo, { photos, ended: true }, thumbnail(photo.thumbnail_url)));
  const add = action("Add it", () => upload([file]), "");
  const name = best && titleOf(best);
  box.hidden = false;
  if (best?.kind === "exact") return showMessage("check", "Already in your library", `The same file as ${name}.`, links);
  if (best?.kind === "copy") {
    const differences = best.differences.length ? ` Yours is ${best.differences.join(", ")}.` : "";
    return showMessage("check", "A copy is in your library", `The same picture as ${name}.${differences}`, links, add);
  }
  if (gap === "running") return showMessage("clock", "Still indexing", "It is not among the photos read so far.", links);
  if (gap === "stopped") {
    return showMessage("info", "Not among the indexed photos", "Indexing was stopped, so it may be in a file that is left.", links, add);
  }
  const nearest = isPictureAlone(current()) ? "These are the photos most like it." : "It is one part of this search.";
  showMessage("info", "Not in your library", best ? `${name} is a similar shot.` : nearest, links, add);
}

/** The same message is not drawn twice, which would move the focus and be read out again. */
function showMessage(symbol, title, detail, ...tools) {
  const message = JSON.stringify([lookup.key, title, detail, tools.flat().map((tool) => tool.href)]);
  if (message === drawn) return;
  drawn = message;
  fill(box,
    element("span", { class: "symbol" }, icon(symbol)),
    element("p", {}, element("strong", {}, title), element("span", { class: "quiet" }, detail)),
    element("div", { class: "tools" }, ...tools));
}
