// Sends photos to the library in batches, and follows them until they can be searched.

import { cleared, go } from "../address.js";
import { get, postWithProgress } from "../api.js";
import { byId, element } from "../dom.js";
import { refreshStatus } from "../status.js";
import { count, nameOf, capitalised } from "../format.js";
import { row } from "./row.js";

const MAX_FILE_BYTES = 256 * 2 ** 20;
// Small batches, so that a lost connection costs little and indexing starts early.
const BATCH_FILES = 100;
const BATCH_BYTES = 256 * 2 ** 20;
const JOB_DELAY_MS = 500;

const warnOfLeaving = (event) => event.preventDefault();
let sending = 0;

export async function upload(files) {
  if (!files.length) return;
  go({ ...cleared(), view: "library" });
  const bar = element("progress", { max: files.length, value: 0, "aria-label": "Upload" });
  const line = row("upload", `Uploading ${count(files.length, "file")}`, "Keep this page open.", bar);
  byId("uploads").prepend(line);

  const fits = (file) => file.size <= MAX_FILE_BYTES;
  const outcome = { added: 0, failed: [] };
  const fail = (some, reason) => outcome.failed.push(...some.map(({ name }) => ({ name, reason })));
  fail(files.filter((file) => !fits(file)), "It is over the limit of 256 MiB.");

  const jobs = [];
  if (sending++ === 0) addEventListener("beforeunload", warnOfLeaving);
  for (const batch of batchesOf(files.filter(fits))) {
    const form = new FormData();
    for (const file of batch) form.append("files", file);
    const sent = bar.value;
    try {
      jobs.push(await postWithProgress("/v1/photos", form, (part) => (bar.value = sent + part * batch.length)));
    } catch (problem) {
      fail(batch, problem.message);
    }
    refreshStatus();
  }
  if (--sending === 0) removeEventListener("beforeunload", warnOfLeaving);

  const waiting = row("clock", `Indexing ${count(files.length - outcome.failed.length, "file")}`, "You can leave this page now.");
  line.replaceWith(waiting);
  for (const started of jobs) {
    const job = await finished(started);
    if (job.state === "done") {
      outcome.added += job.files.length - job.failed.length;
      outcome.failed.push(...job.failed.map(({ path, reason }) => ({ name: nameOf(path), reason })));
    } else fail(job.files, job.error ?? "Indexing was stopped, perhaps before it reached this file.");
  }
  waiting.replaceWith(...rowsOf(outcome));
  refreshStatus();
}

function* batchesOf(files) {
  let batch = [];
  let size = 0;
  for (const file of files) {
    if (batch.length === BATCH_FILES || size + file.size > BATCH_BYTES) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(file);
    size += file.size;
  }
  if (batch.length) yield batch;
}

async function finished(job) {
  while (job.state === "queued" || job.state === "running") {
    await new Promise((resolve) => setTimeout(resolve, JOB_DELAY_MS));
    if (document.hidden) continue;
    job = await get(`/v1/jobs/${job.id}`).catch((problem) =>
      problem.isTransient ? job : { ...job, state: "failed", error: problem.message });
  }
  return job;
}

const rowsOf = ({ added, failed }) => [
  ...(added ? [row("check", `${count(added, "photo")} added`, "Ready to search.")] : []),
  ...failed.map(({ name, reason }) => row("alert", `${name} was not added`, capitalised(reason))),
];
