// The bar that shows precision while results are marked, and exports the marks.

import { current, go, onAddress } from "../address.js";
import { inParallel } from "../api.js";
import { byId, fill, saveAs, setText } from "../dom.js";
import { latestVersionOf } from "../photo_versions.js";
import { icon } from "../icons.js";
import { filtersOf, isSentence } from "../search/query.js";
import { toast } from "../toast.js";
import { count } from "../format.js";
import { showMark } from "./buttons.js";
import { allMarks, followPhotos, markOf, onMarks, replaceMarks } from "./store.js";
import { tableOf } from "./table.js";

let ranking = [];

// A table's row is a caption and a file, and its reader refuses a caption of dots and slashes.
const canMark = (state) => isSentence(state) && /[^./\0\s]/.test(state.q);

export function showPrecision(photos) {
  ranking = photos;
  followEdits(photos);
  draw();
}

export function startMarking() {
  byId("toggle-marking").onclick = () => go({ marking: current().marking ? "" : "on" }, { replace: true });
  byId("depth").onchange = draw;
  byId("export-marks").onclick = download;
  byId("clear-marks").onclick = () => {
    const cleared = allMarks();
    replaceMarks([]);
    byId("toggle-marking").focus();
    toast(`Cleared ${count(cleared.length, "mark")}.`, () => replaceMarks([...cleared, ...allMarks()]));
  };
  onMarks(draw);
  onAddress(draw);
}

function draw() {
  const state = current();
  const on = Boolean(state.marking);
  byId("toggle-marking").hidden = !on && !canMark(state);
  byId("toggle-marking").setAttribute("aria-pressed", on);
  byId("marking").hidden = !on;
  byId("grid").classList.toggle("marking", on && canMark(state));
  if (!on) return;
  for (const pair of document.querySelectorAll(".marks")) showMark(pair, state.q);

  const k = Number(byId("depth").value);
  const marks = ranking.slice(0, k).map((photo) => markOf(state.q, photo.id));
  const [right, wrong, unmarked] = [true, false, undefined].map((kind) => marks.filter((mark) => mark === kind).length);
  byId("precision").hidden = !canMark(state);
  setText(byId("precision-value"), (right / k).toFixed(2));
  setText(byId("marks-summary"), canMark(state)
    ? `${right}\u00a0right, ${wrong}\u00a0wrong, ${unmarked}\u00a0unmarked`
    : "Search by one sentence to mark its results.");
  setText(byId("marks-caveat"), canMark(state) ? caveatOf(state) : "");
  const total = allMarks().length;
  fill(byId("export-marks"), icon("download"), `Export ${count(total, "mark")}`);
  byId("export-marks").disabled = byId("clear-marks").disabled = total === 0;
}

/** A marked path that holds a photo with another id was edited, unless the marked one has only moved. */
async function followEdits(photos) {
  const idAt = new Map(photos.map(({ id, path }) => [path, id]));
  const changed = allMarks().filter(({ id, path }) => idAt.has(path) && idAt.get(path) !== id);
  if (changed.length) await updateMarks(changed).catch(() => {}); // The next results try again.
}

/** Moves these marks to their photos' present ids and paths. Gives the ids of photos that are gone. */
async function updateMarks(marks) {
  const marked = [...new Map(marks.map((mark) => [mark.id, mark])).values()];
  const latest = new Map(await inParallel(marked, async (mark) => [mark.id, await latestVersionOf(mark)]));
  followPhotos(({ id }) => latest.get(id));
  return new Set([...latest.keys()].filter((id) => !latest.get(id)));
}

function caveatOf(state) {
  if (state.literal.length) return "A removed chip changes this figure: “likeness evaluate” reads the whole sentence.";
  const isNarrowed = Object.keys(filtersOf(state)).length || state.plain;
  return isNarrowed ? "Filters change this figure. Give “likeness evaluate” the same ones, or it ranks the whole library." : "";
}

/** Photos may have been renamed, edited or removed since they were marked. */
async function download() {
  const gone = await updateMarks(allMarks()).catch((problem) => toast(problem.message));
  if (!gone) return;
  const exported = allMarks().filter(({ id }) => !gone.has(id));
  const href = URL.createObjectURL(new Blob([tableOf(exported)], { type: "text/csv" }));
  saveAs(href, "marks.csv");
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const leftOut = allMarks().length - exported.length;
  if (leftOut) toast(`${count(leftOut, "mark was", "marks were")} left out, for photos that are no longer in the library.`);
}
