// One photo at a time, over the whole window.
//
// It steps through a sequence: `{photos, ended}`, with `more()` if it has not ended, `earlier()` if
// `started` is false, and perhaps `focus(id)` to take the focus back.

import { current, go, lastStep, onAddress } from "../address.js";
import { get } from "../api.js";
import { byId, fill, hasNoModifier } from "../dom.js";
import { titleOf } from "../names.js";
import { latestVersionOf } from "../photo_versions.js";
import { canDelete, deleteUploads, hidePhotos, onRemoved } from "../removal.js";
import { followLibrary, libraryVersion } from "../revision.js";
import { isListing, keyOf, steer } from "../search/query.js";
import { readStored, writeStored } from "../storage.js";
import { placeToast, toast } from "../toast.js";
import { offerDownload } from "./download.js";
import { factsOf } from "./facts.js";
import { showHighlights, startHighlights } from "./highlights.js";
import { matchedLines } from "./picture_text.js";
import { clearStage, showOnStage } from "./stage.js";
import { onSwipe } from "./swipe.js";

const SETTLE_MS = 120; // A held arrow key must not ask about every photo that it passes.
const dialog = byId("viewer");
const ALONE = { photos: [], ended: true };
let sequence = ALONE;
let id = "";
let photo = null; // As shown.
let version = null; // The library's, when the photo was last asked for.
let results = "";
let leaving = false;
let timer;

const position = () => sequence.photos.findIndex((other) => other.id === id);

export function openViewer(photoId, from) {
  sequence = from;
  go({ photo: photoId }, { step: "viewer" });
}

/** After a reload the viewer is open before the results are back. They give it its arrows. */
export function offerSequence(offered) {
  if (position() < 0 && offered.photos.some((other) => other.id === id)) sequence = offered;
  if (!id) return;
  const result = sequence.photos[position()];
  if (photo && photo.match === undefined && result?.match !== undefined) show(withResult(photo, result));
  showArrows();
}

export function startViewer() {
  byId("close-viewer").onclick = close;
  dialog.oncancel = (event) => {
    event.preventDefault();
    close();
  };
  dialog.onclose = () => !dialog.open && close(); // A browser may close it without asking.
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("viewer-more").onclick = () => steer("like", id);
  byId("viewer-less").onclick = () => steer("unlike", id);
  byId("viewer-hide").onclick = () => hidePhotos([photo]);
  byId("viewer-delete").onclick = () => deleteUploads([photo]);
  byId("toggle-facts").onclick = toggleFacts;
  showFacts(matchMedia("(min-width: 900px)").matches && readStored("facts", true));
  onSwipe(byId("stage"), byId("view"), { left: () => step(1), right: () => step(-1), down: close });
  addEventListener("keydown", (event) => {
    const act = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), i: toggleFacts }[event.key];
    if (!id || !act || !hasNoModifier(event) || document.querySelector("#sign-in[open], #confirm[open]")) return;
    if (event.target.matches("video") && event.key !== "i") return; // In the player, arrows seek.
    event.preventDefault();
    act();
  });
  startHighlights();
  onAddress(follow);
  onRemoved(stepAwayFrom);
  followLibrary(() => id && !leaving && version !== libraryVersion(), update);
}

function follow(state) {
  const sameResults = keyOf(state) === results;
  results = keyOf(state);
  leaving = false;
  byId("viewer-less").hidden = isListing(state);
  if (state.photo === id) return;
  const last = id;
  id = state.photo;
  photo = null;
  clearTimeout(timer);
  if (id) {
    if (position() >= 0) show(sequence.photos[position()]);
    timer = setTimeout(update, photo ? SETTLE_MS : 0);
    return;
  }
  dialog.close();
  placeToast();
  clearStage();
  if (sameResults) sequence.focus?.(last);
  else byId("search-title").focus({ preventScroll: true }); // A new search is replacing the tiles.
}

/** Asks for the photo as it is now: it may have been moved, edited or removed. */
async function update() {
  const asked = id;
  version = libraryVersion();
  try {
    const shown = photo;
    let latest = await latestVersionOf(shown ?? { id });
    if (!latest && shown) {
      // A scan drops a moved file before it finds it again, so only its end tells that a photo is gone.
      if ((await get("/v1/status")).jobs.some((job) => job.kind === "scan")) {
        version = null;
        return;
      }
      latest = await latestVersionOf(shown);
    }
    if (id !== asked || leaving) return;
    if (latest?.id === id) return show(withResult(latest, photo));
    go({ photo: latest?.id ?? "" }, { replace: true });
    if (!latest) toast("That photo is no longer in the library.");
  } catch (problem) {
    version = null; // The next status tries again.
    if (id !== asked || photo || problem.status === 401 || problem.isTransient) return;
    go({ photo: "" }, { replace: true });
    toast(problem.message);
  }
}

/** A photo's details, with what only a search result knows: where and when it matched, and in which file. */
function withResult(details, result) {
  if (!result) return details;
  const { match, region, moment, thumbnail_url } = result;
  return { ...details, match, region, moment, thumbnail_url, path: details.paths.includes(result.path) ? result.path : details.path };
}

function show(latest) {
  const earlier = photo;
  photo = latest;
  const lines = matchedLines(photo, current());
  const facts = factsOf(photo, lines);
  byId("viewer-title").textContent = titleOf(photo);
  byId("viewer-delete").hidden = !canDelete(photo);
  offerDownload(photo);
  const hasNewFacts = !facts.isEqualNode(byId("facts").firstChild);
  if (hasNewFacts) fill(byId("facts"), facts);
  const isDrawn = earlier?.online === photo.online && earlier.path === photo.path && earlier.moment === photo.moment;
  if (!isDrawn) showOnStage(photo, position() < 0 ? null : sequence.photos[position() + 1]);
  const regions = photo.region && photo.match !== false && photo.media !== "video" ? [photo.region] : [];
  showHighlights(photo, lines.length ? lines.map((index) => photo.text_regions[index]) : regions);
  if (!dialog.open) dialog.showModal();
  if (hasNewFacts) byId("facts").querySelector("mark")?.scrollIntoView({ block: "nearest" });
  showArrows();
}

function showArrows() {
  const at = position();
  const isFirst = at === 0 && sequence.started !== false;
  const isLast = at === sequence.photos.length - 1 && sequence.ended;
  for (const [name, hidden] of [["previous", at < 0 || isFirst], ["next", at < 0 || isLast]]) {
    if (hidden && document.activeElement === byId(name)) byId("close-viewer").focus();
    byId(name).hidden = hidden;
  }
}

async function step(by) {
  const from = id;
  const neighbour = () => position() >= 0 && sequence.photos[position() + by];
  // Twice, because the first call may only wait for a reload that is under way.
  for (let tries = 2; tries && !neighbour(); tries--) await (by > 0 ? sequence.more?.() : sequence.earlier?.());
  if (neighbour() && id === from) go({ photo: neighbour().id }, { replace: true });
}

function stepAwayFrom(removedIds) {
  if (!removedIds.has(id)) return;
  const { photos } = sequence;
  const stays = (other) => !removedIds.has(other.id);
  const near = position() >= 0 && (photos.slice(position()).find(stays) ?? photos.findLast(stays));
  if (near) go({ photo: near.id }, { replace: true });
  else close();
}

/** Closing undoes the step that opened it, so that Back does not open it again. */
function close() {
  if (leaving || !current().photo) return;
  leaving = true;
  if (lastStep() === "viewer") history.back();
  else go({ photo: "" }, { replace: true });
}

function toggleFacts() {
  showFacts(byId("facts").hidden);
  writeStored("facts", !byId("facts").hidden);
}

function showFacts(open) {
  byId("facts").hidden = !open;
  byId("toggle-facts").setAttribute("aria-expanded", open);
}
