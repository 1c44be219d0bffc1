// One photo at a time, over the whole window.
//
// It steps through a sequence: `{photos, ended}`, with `more()` if it has not ended, and perhaps
// `focus(id)` to take the focus back.

import { current, go, lastStep, onAddress } from "../address.js";
import { get } from "../api.js";
import { byId, fill, hasNoModifier } from "../dom.js";
import { keyOf, steer } from "../search/query.js";
import { readStored, writeStored } from "../storage.js";
import { toast } from "../toast.js";
import { nameOf } from "../format.js";
import { factsOf } from "./facts.js";
import { clearStage, showOnStage } from "./stage.js";
import { onSwipe } from "./swipe.js";

const dialog = byId("viewer");
const ALONE = { photos: [], ended: true };
let sequence = ALONE;
let id = "";
let results = "";
let leaving = false;

const position = () => sequence.photos.findIndex((photo) => photo.id === id);

export function openViewer(photoId, from) {
  sequence = from;
  go({ photo: photoId }, { step: "viewer" });
}

/** After a reload the viewer is open before the results are back. They give it its arrows. */
export function offerSequence(offered) {
  if (sequence === ALONE) sequence = offered;
  if (id) showArrows();
}

export function startViewer() {
  byId("close-viewer").onclick = close;
  dialog.oncancel = (event) => {
    event.preventDefault();
    close();
  };
  dialog.onclose = () => !dialog.open && close(); // A browser may close it without controller.
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("viewer-more").onclick = () => steer("like", id);
  byId("viewer-less").onclick = () => steer("unlike", id);
  byId("toggle-facts").onclick = toggleFacts;
  showFacts(matchMedia("(min-width: 900px)").matches && readStored("facts", true));
  onSwipe(byId("stage"), byId("frame"), { left: () => step(1), right: () => step(-1), down: close });
  addEventListener("keydown", (event) => {
    const act = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), i: toggleFacts }[event.key];
    if (!id || !act || !hasNoModifier(event) || byId("sign-in").open) return;
    event.preventDefault();
    act();
  });
  onAddress(follow);
}

function follow(state) {
  const sameResults = keyOf(state) === results;
  results = keyOf(state);
  leaving = false;
  if (state.photo === id) return;
  const last = id;
  id = state.photo;
  if (id) return load(id);
  dialog.close();
  clearStage();
  if (sameResults) sequence.focus?.(last);
  else byId("search-title").focus({ preventScroll: true }); // A new search is replacing the tiles.
}

async function load(asked) {
  try {
    const photo = sequence.photos[position()] ?? (await get(`/v1/photos/${encodeURIComponent(asked)}`));
    if (id === asked) show(photo);
  } catch (problem) {
    if (id !== asked || problem.status === 401) return;
    toast(problem.status === 404 ? "That photo is no longer in the library." : problem.message);
    go({ photo: "" }, { replace: true });
  }
}

function show(photo) {
  const download = byId("download");
  byId("viewer-title").textContent = download.download = nameOf(photo.path);
  download.href = `/v1/photos/${photo.id}/file`;
  download.hidden = !photo.online;
  fill(byId("facts"), factsOf(photo));
  showOnStage(photo, position() < 0 ? null : sequence.photos[position() + 1]);
  if (!dialog.open) dialog.showModal();
  showArrows();
}

function showArrows() {
  const at = position();
  const isLast = at === sequence.photos.length - 1 && sequence.ended;
  for (const [name, hidden] of [["previous", at <= 0], ["next", at < 0 || isLast]]) {
    if (hidden && document.activeElement === byId(name)) byId("close-viewer").focus();
    byId(name).hidden = hidden;
  }
}

async function step(by) {
  const [from, at] = [id, position()];
  if (at < 0) return;
  if (at + by >= sequence.photos.length && !sequence.ended) await sequence.more();
  const photo = sequence.photos[at + by];
  if (photo && id === from) go({ photo: photo.id }, { replace: true });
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
