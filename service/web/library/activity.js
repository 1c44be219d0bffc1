// What the library is busy with, and whether it needs attention, as seen from every view.

import { byId, fill } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { onStatus, unindexedFiles } from "../status.js";

const WORK = { scan: "Indexing", upload: "Indexing uploads", items: "Indexing items", analysis: "Analysing photos" };

function timeLeft(seconds) {
  if (!seconds || seconds < 60) return "";
  const minutes = Math.round(seconds / 60);
  return `, about ${minutes < 90 ? count(minutes, "minute") : count(Math.round(minutes / 60), "hour")} left`;
}

export function describeJob({ kind, state, done, total, seconds_left: seconds }) {
  const work = WORK[kind] ?? "Working";
  if (state === "queued") return `${work}: waiting`;
  return total ? `${work}: ${done.toLocaleString()} of ${total.toLocaleString()}${timeLeft(seconds)}` : `${work}…`;
}

/** Sentences about the work that is left and that no job is doing. */
export function describeUnfinished({ jobs, pending }) {
  const unanalysed = jobs.length ? 0 : Math.max(0, ...Object.values(pending));
  return [
    unindexedFiles() && `Indexing was stopped with about ${count(unindexedFiles(), "file")} left, which cannot be found yet.`,
    unanalysed && `${count(unanalysed, "photo is", "photos are")} still to be analysed, for duplicates and finer searches.`,
  ].filter(Boolean);
}

export function startActivity() {
  onStatus((status, problem) => {
    if (problem) return;
    const offline = status.folders.filter((folder) => !folder.online).length + status.offline_directories.length;
    const job = status.jobs.find(({ state }) => state === "running") ?? status.jobs[0];
    const warning = (unindexedFiles() && `Indexing stopped: ${count(unindexedFiles(), "file")} left`)
      || (offline && `${count(offline, "folder is", "folders are")} offline`);
    byId("attention").hidden = !warning && !status.failed_files;
    byId("activity").hidden = !job && !warning;
    fill(byId("activity"), job ? [icon("clock"), describeJob(job)] : [icon("alert"), warning]);
  });
}
