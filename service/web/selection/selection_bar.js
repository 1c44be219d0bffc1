// The bar that counts the selected photos, and downloads, hides or deletes them.

import { request } from "../api.js";
import { byId, saveAs, setText } from "../dom.js";
import { bytes, count } from "../format.js";
import { canDelete, deleteUploads, hidePhotos, onRemoved } from "../removal.js";
import { toast } from "../toast.js";
import { isSelecting, onSelection, selectedPhotos, setSelected } from "./selected.js";

const MAX_NAMED = 3;

export function startSelectionBar() {
  byId("start-selecting").onclick = () => setSelected([], { keepSelecting: !isSelecting() });
  byId("clear-selection").onclick = () => setSelected([]);
  byId("download-selection").onclick = download;
  byId("hide-selection").onclick = () => hidePhotos(selectedPhotos());
  byId("delete-selection").onclick = () => deleteUploads(selectedPhotos());
  onRemoved((ids) => setSelected(selectedPhotos().filter(({ id }) => !ids.has(id))));
  onSelection(draw);
}

function draw() {
  const photos = selectedPhotos();
  if (!isSelecting() && byId("selection").matches(":focus-within")) byId("search-title").focus({ preventScroll: true });
  byId("selection").hidden = !isSelecting();
  byId("start-selecting").setAttribute("aria-pressed", isSelecting());
  setText(byId("selection-count"), `${photos.length.toLocaleString()} selected`);
  byId("download-selection").disabled = byId("hide-selection").disabled = !photos.length;
  byId("delete-selection").hidden = !photos.some(canDelete);
}

/** The browser fetches the ZIP itself, so that it streams to the disk. */
async function download() {
  try {
    const plan = await request("POST", "/v1/downloads", { json: { photos: selectedPhotos().map(({ id }) => id) } });
    saveAs(plan.url, "photos.zip");
    toast(`Downloading ${count(plan.files, "photo")}, ${bytes(plan.bytes)}.${describeLeftOut(plan.left_out)}`);
  } catch (problem) {
    toast(problem.message);
  }
}

function describeLeftOut(leftOut) {
  if (!leftOut.length) return "";
  const names = leftOut.slice(0, MAX_NAMED).map(({ name }) => name).join(", ");
  return ` ${count(leftOut.length, "photo is", "photos are")} offline or gone: ${names}${leftOut.length > MAX_NAMED ? "…" : "."}`;
}
