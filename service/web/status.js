// Polls the library's status: often while it is busy, seldom when not, and never in a hidden tab.

import { get } from "./api.js";

const BUSY_DELAY_MS = 1000;
const IDLE_DELAY_MS = 5000;

const listeners = [];
let timer, controller;

/** The last answer, or null before the first. */
export let status = null;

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
  for (const listener of listeners) listener(status, problem);
}

export function followStatus() {
  document.addEventListener("visibilitychange", refreshStatus);
  refreshStatus();
}
