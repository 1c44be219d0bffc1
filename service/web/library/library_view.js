// The library view: its jobs, its folders, and the files that it could not read.

import { onAddress } from "../address.js";
import { get, request } from "../api.js";
import { byId, element, fill, setText } from "../dom.js";
import { action, problemNotice, showNotice } from "../notice.js";
import { onStatus, refreshStatus, status } from "../status.js";
import { toast } from "../toast.js";
import { viewOf } from "../views.js";
import { count, folderOf, joinWithDots, nameOf, capitalised } from "../format.js";
import { describeJob } from "./activity.js";
import { row } from "./row.js";

const FAILURES_PAGE = 50;
const MAX_JOBS = 5;
const jobRows = new Map();
let open = false;
let drawnFolders, drawnFailures;

export function startLibrary() {
  byId("rescan").onclick = () => postAndReport("/v1/scans", "Looking for new and changed photos.");
  byId("more-failures").onclick = () => loadFailures(byId("failures").children.length);
  onAddress((state) => {
    const wasOpen = open;
    open = viewOf(state) === "library";
    if (!open || wasOpen) return;
    drawnFailures = null;
    if (status) draw();
  });
  onStatus((_, problem) => {
    showNotice(byId("library-notice"), problem && problemNotice(problem, action("Try again", refreshStatus)));
    if (open && !problem) draw();
  });
}

async function postAndReport(path, confirmation) {
  toast(await request("POST", path).then(() => confirmation, (problem) => problem.message));
  refreshStatus();
}

function draw() {
  const { photos, files, folders, failed_files: failed } = status;
  setText(byId("library-summary"), joinWithDots(count(photos, "photo"), count(files, "file")));
  setText(byId("encoder"), `Encoder: ${status.encoder}`);
  drawJobs(status.jobs.slice(0, MAX_JOBS));
  byId("rescan").hidden = !folders.length;
  if (drawnFolders !== JSON.stringify(folders)) fill(byId("folders"), folders.map(folderRow));
  drawnFolders = JSON.stringify(folders);
  byId("failures-card").hidden = !failed;
  setText(byId("failures-title"), `${count(failed, "file")} could not be read`);
  if (failed && failed !== drawnFailures) loadFailures(0);
  drawnFailures = failed;
}

function folderRow({ path, online }) {
  const advice = "Connect its disk, then scan again. Its photos can still be searched.";
  return row("folder", nameOf(path), online ? path : [path, advice],
    element("span", { class: online ? "badge good" : "badge warn" }, online ? "Online" : "Offline"));
}

/** Rows are updated in place, so that "Stop" keeps the focus while its job moves on. */
function drawJobs(jobs) {
  byId("jobs-card").hidden = !jobs.length;
  for (const [id, line] of jobRows) {
    if (jobs.some((job) => job.id === id)) continue;
    line.remove();
    jobRows.delete(id);
  }
  for (const job of jobs) {
    if (!jobRows.has(job.id)) {
      const stop = action("Stop", () => postAndReport(`/v1/jobs/${job.id}/cancel`, "Stopped. What was finished stays."), "plain");
      const bar = element("progress", { value: 0, "aria-label": "Progress" });
      jobRows.set(job.id, byId("jobs").appendChild(row("clock", "", [], bar, stop)));
    }
    const line = jobRows.get(job.id);
    setText(line.querySelector("strong"), describeJob(job));
    line.querySelector("progress").value = job.total ? job.done / job.total : 0;
  }
}

async function loadFailures(offset) {
  try {
    const { failed } = await get("/v1/failures", { k: FAILURES_PAGE, offset });
    const list = byId("failures");
    fill(list, [...list.children].slice(0, offset),
      failed.map(({ path, reason }) => row("alert", nameOf(path), [capitalised(reason), folderOf(path)])));
    byId("more-failures").hidden = list.children.length >= status.failed_files;
  } catch (problem) {
    drawnFailures = null;
    toast(problem.message);
  }
}
