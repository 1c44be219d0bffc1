// Polls the library's status: often while it is busy, seldom when not, and never in a hidden tab.

import { get } from "./api.js";

const BUSY_DELAY_MS = 1000;
const IDLE_DELAY_MS = 3000;

const listeners = [];
const INDEXING_JOBS = ["scan", "upload", "items"];
let timer, controller;
let unreachable = false;

/** The last answer, or null before the first. */
export let status = null;

export const isIndexing = () => Boolean(status?.jobs.some(({ kind }) => INDEXING_JOBS.includes(kind)));

/** How many files a stopped scan has left, unless another is at work on them. */
export const unindexedFiles = () => (status?.jobs.some(({ kind }) => kind === "scan") ? 0 : status?.unindexed_files);

/** A listener gets the status, and the Problem if it could not be refreshed. */
export const onStatus = (listener) => listeners.push(listener);

export async function refreshStatus() {
  clearTimeout(timer);
  controller?.abort();
  if (document.hidden) return;
  const { signal } = (controller = new AbortController());
  let problem = null;
  try {
    status = await get("/v1/status", {}, signal);
  } catch (error) {
    problem = error;
  }
  if (signal.aborted || problem?.status === 401) return;
  timer = setTimeout(refreshStatus, !problem && status.jobs.length ? BUSY_DELAY_MS : IDLE_DELAY_MS);
  if (unreachable && !problem) dispatchEvent(new Event("reconnected"));
  unreachable = Boolean(problem);
  for (const listener of listeners) listener(status, problem);
}

export function followStatus() {
  document.addEventListener("visibilitychange", refreshStatus);
  addEventListener("online", refreshStatus);
  refreshStatus();
}
