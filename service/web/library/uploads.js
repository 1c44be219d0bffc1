// Sends photos to the library in batches, and follows them until they can be searched.

import { cleared, go } from "../address.js";
import { get, postWithProgress, request } from "../api.js";
import { byId, element } from "../dom.js";
import { count } from "../format.js";
import { action } from "../notice.js";
import { refreshStatus } from "../status.js";
import { readStored, writeStored } from "../storage.js";
import { row } from "./row.js";
import { outcomeRows } from "./upload_outcome.js";

const MAX_FILE_BYTES = 256 * 2 ** 20;
// Small batches, so that a lost connection costs little and indexing starts early.
const BATCH_FILES = 100;
const BATCH_BYTES = 256 * 2 ** 20;
const JOB_DELAY_MS = 500;
const REMEMBERED_MS = 3600_000; // For this long, a reload shows the last upload again.

const warnOfLeaving = (event) => event.preventDefault();
const isOpen = (job) => job.state === "queued" || job.state === "running";
const running = new Set(); // Each upload is `{jobIds, unsent, controller}`.
let sending = 0;

export async function upload(files) {
  if (!files.length) return;
  go({ ...cleared(), view: "library" });
  const state = { jobIds: [], unsent: [], controller: new AbortController() };
  const bar = element("progress", { max: files.length, value: 0, "aria-label": "Upload" });
  const stop = action("Stop", () => stopUpload(state), "plain");
  const line = row("upload", `Uploading ${count(files.length, "file")}`, "Keep this page open.", bar, stop);
  byId("uploads").prepend(line);
  running.add(state);
  if (sending++ === 0) addEventListener("beforeunload", warnOfLeaving);
  await send(files, state, bar);
  if (--sending === 0) removeEventListener("beforeunload", warnOfLeaving);
  await follow(state, line);
}

export function showLastUpload() {
  const { jobIds, unsent, at } = readStored("last-upload", {});
  if (!(Date.now() - at < REMEMBERED_MS)) return;
  const state = { jobIds, unsent, controller: new AbortController() };
  running.add(state);
  follow(state, byId("uploads").appendChild(element("li")));
}

/** An upload is several jobs, and stopping one of them stops them all. Says if it was one. */
export function stopUploadWith(jobId) {
  const state = [...running].find(({ jobIds }) => jobIds.includes(jobId));
  if (state) stopUpload(state);
  return Boolean(state);
}

async function stopUpload({ jobIds, controller }) {
  controller.abort();
  // The last first, so that none starts in place of a stopped one. One that has ended refuses.
  for (const id of jobIds.toReversed()) await request("POST", `/v1/jobs/${id}/cancel`).catch(() => {});
  refreshStatus();
}

async function send(files, state, bar) {
  const { jobIds, unsent, controller: { signal } } = state;
  const skip = (some, outcome) => unsent.push(...some.map(({ name }) => ({ name, ...outcome })));
  const fits = (file) => file.size <= MAX_FILE_BYTES;
  skip(files.filter((file) => !fits(file)), { state: "failed", reason: "It is over the limit of 256 MiB." });
  for (const batch of batchesOf(files.filter(fits))) {
    const form = new FormData();
    for (const file of batch) form.append("files", file);
    const sent = bar.value;
    try {
      const job = await postWithProgress("/v1/photos", form, (share) => (bar.value = sent + share * batch.length), signal);
      jobIds.push(job.id);
      if (signal.aborted) stopUpload(state);
    } catch (problem) {
      skip(batch, signal.aborted ? { state: "cancelled" } : { state: "failed", reason: problem.message });
    }
    writeStored("last-upload", { jobIds, unsent, at: Date.now() });
    refreshStatus();
  }
}

async function follow(state, line) {
  const waiting = row("clock", "Indexing the upload", "You can leave this page now.");
  line.replaceWith(waiting);
  const jobs = [];
  for (const id of state.jobIds) jobs.push(await finished(id));
  running.delete(state);
  waiting.replaceWith(...outcomeRows(jobs.filter(Boolean), state.unsent));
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

/** The job once it has ended, or null if the server does not know it. */
async function finished(id) {
  for (;;) {
    const job = document.hidden ? undefined : await get(`/v1/jobs/${id}`).catch((problem) => (problem.isTransient ? undefined : null));
    if (job === null || (job && !isOpen(job))) return job?.kind === "upload" ? job : null;
    await new Promise((resolve) => setTimeout(resolve, JOB_DELAY_MS));
  }
}
