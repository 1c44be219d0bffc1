// The library view: its jobs, its folders, hidden photos, and the files that it could not read.

import { onAddress } from "../address.js";
import { get, request } from "../api.js";
import { confirmAction } from "../confirm.js";
import { byId, element, fill, setText } from "../dom.js";
import { capitalised, count, joinWithDots, takenOn } from "../format.js";
import { locationOf, nameOf, titleOf } from "../names.js";
import { action, problemNotice, showNotice } from "../notice.js";
import { restorePhotos } from "../removal.js";
import { libraryChanged } from "../revision.js";
import { onStatus, refreshStatus, status } from "../status.js";
import { thumbnail } from "../thumbnail.js";
import { toast } from "../toast.js";
import { viewOf } from "../views.js";
import { describeJob, describeUnfinished } from "./activity.js";
import { startPagedList } from "./paged_list.js";
import { row } from "./row.js";
import { showLastUpload, stopUploadWith } from "./uploads.js";

const MAX_JOBS = 5;
const jobRows = new Map();
let open = false;
let drawnFolders;

export function startLibrary() {
  byId("rescan").onclick = () => postAndReport("/v1/scans", "Looking for new and changed photos.");
  byId("resume").onclick = () => postAndReport("/v1/scans", "Carrying on.");
  startPagedList(byId("failures-card"), (page) => get("/v1/failures", page).then(({ failed }) => failed), failureRow);
  startPagedList(byId("analyses-card"), (page) => get("/v1/failures", page).then(({ analyses }) => analyses), analysisRow);
  startPagedList(byId("hidden-card"), (page) => get("/v1/hidden", page).then(({ photos }) => photos), hiddenRow);
  showLastUpload();
  onAddress((state) => {
    open = viewOf(state) === "library";
    if (open && status) draw();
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
  const { photos, files, failed_files: failed } = status;
  const folders = [...status.folders, ...status.offline_directories.map((path) => ({ path, online: false }))];
  setText(byId("library-summary"), joinWithDots(count(photos, "photo"), count(files, "file")));
  setText(byId("encoder"), `Encoder: ${status.encoder}`);
  drawJobs(status.jobs.slice(0, MAX_JOBS));
  byId("unfinished-card").hidden = !describeUnfinished(status).length;
  setText(byId("unfinished"), describeUnfinished(status).join(" "));
  byId("rescan").hidden = !folders.length;
  if (drawnFolders !== JSON.stringify(folders)) fill(byId("folders"), folders.map(folderRow));
  drawnFolders = JSON.stringify(folders);
  setText(byId("failures-title"), `${count(failed, "file")} could not be read`);
}

function folderRow({ path, online }) {
  const advice = "Connect its disk, then scan again. Its photos can still be searched.";
  return row("folder", nameOf(path), online ? path : [path, advice],
    element("span", { class: online ? "badge good" : "badge warn" }, online ? "Online" : "Offline"));
}

function failureRow({ path, reason, upload_id: uploadId }) {
  const remove = async () => {
    if (!(await confirmAction(`Delete ${nameOf(path)}?`, "The uploaded file is removed. This cannot be undone.", "Delete"))) return;
    byId("library-title").focus({ preventScroll: true });
    await request("DELETE", `/v1/photos/${uploadId}`).catch((problem) => toast(problem.message));
    libraryChanged();
  };
  return row("alert", nameOf(path), [capitalised(reason), locationOf(path)], uploadId && action("Delete", remove, "plain"));
}

const analysisRow = ({ analyser, path, reason }) =>
  row("info", nameOf(path), [`${capitalised(analyser)}: ${reason}`, locationOf(path)]);

function hiddenRow(photo) {
  const restore = action("Restore", () => {
    byId("library-title").focus({ preventScroll: true }); // This row is about to go.
    restorePhotos([photo]);
  }, "");
  const line = row("photo", titleOf(photo), joinWithDots(locationOf(photo.path), takenOn(photo)), restore);
  line.firstChild.replaceWith(thumbnail(`/v1/hidden/${photo.id}/thumbnail`));
  return line;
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
      const stop = () => stopUploadWith(job.id) || postAndReport(`/v1/jobs/${job.id}/cancel`, "Stopped. What was finished stays.");
      const bar = element("progress", { value: 0, "aria-label": "Progress" });
      jobRows.set(job.id, byId("jobs").appendChild(row("clock", "", [], bar, action("Stop", stop, "plain"))));
    }
    const line = jobRows.get(job.id);
    setText(line.querySelector("strong"), describeJob(job));
    line.querySelector("progress").value = job.total ? job.done / job.total : 0;
  }
}
