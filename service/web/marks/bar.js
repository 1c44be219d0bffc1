// The bar that shows precision while results are marked, and exports the marks.

import { current, go, onAddress } from "../address.js";
import { byId, element, fill, setText } from "../dom.js";
import { icon } from "../icons.js";
import { isSentence } from "../search/query.js";
import { toast } from "../toast.js";
import { count } from "../format.js";
import { showMark } from "./buttons.js";
import { allMarks, markOf, onMarks, replaceMarks } from "./store.js";
import { tableOf } from "./table.js";

let ranking = [];

// A table's row is a caption and a file, and its reader refuses a caption of dots and slashes.
const canMark = (state) => isSentence(state) && /[^./\0\s]/.test(state.q);

export function showPrecision(photos) {
  ranking = photos;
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
  const total = allMarks().length;
  fill(byId("export-marks"), icon("download"), `Export ${count(total, "mark")}`);
  byId("export-marks").disabled = byId("clear-marks").disabled = total === 0;
}

function download() {
  const href = URL.createObjectURL(new Blob([tableOf(allMarks())], { type: "text/csv" }));
  element("a", { href, download: "marks.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
