// What the library is busy with, and whether it needs attention, as seen from every view.

import { byId, fill } from "../dom.js";
import { icon } from "../icons.js";
import { onStatus } from "../status.js";
import { count } from "../format.js";

const WORK = { scan: "Indexing", upload: "Indexing uploads", grouping: "Finding duplicates" };

export function describeJob({ kind, state, done, total }) {
  const work = WORK[kind] ?? "Working";
  if (state === "queued") return `${work}: waiting`;
  return total ? `${work}: ${done.toLocaleString()} of ${total.toLocaleString()}` : `${work}…`;
}

export function startActivity() {
  onStatus((status, problem) => {
    if (problem) return;
    const offline = status.folders.filter((folder) => !folder.online).length;
    const job = status.jobs.find(({ state }) => state === "running") ?? status.jobs[0];
    byId("attention").hidden = !offline && !status.failed_files;
    byId("activity").hidden = !job && !offline;
    fill(byId("activity"), job
      ? [icon("clock"), describeJob(job)]
      : [icon("alert"), `${count(offline, "folder is", "folders are")} offline`]);
  });
}
