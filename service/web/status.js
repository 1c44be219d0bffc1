// Keeps up with the library: often while it is busy, seldom when not, and never in a hidden tab.

import { get } from "./api.js";

const BUSY_PAUSE = 1000;
const IDLE_PAUSE = 5000;

const listeners = [];
let timer, asking;

/** The last answer, or null before the first. */
export let status = null;

/** A listener gets the status, and the Problem if it could not be renewed. */
export const onStatus = (listener) => listeners.push(listener);

export async function renewStatus() {
  clearTimeout(timer);
  asking?.abort();
  if (document.hidden) return;
  const { signal } = (asking = new AbortController());
  let problem = null;
  try {
    status = await get("/v1/status", {}, signal);
  } catch (error) {
    problem = error;
  }
  if (signal.aborted || problem?.status === 401) return;
  timer = setTimeout(renewStatus, !problem && status.jobs.length ? BUSY_PAUSE : IDLE_PAUSE);
  for (const listener of listeners) listener(status, problem);
}

export function followStatus() {
  document.addEventListener("visibilitychange", renewStatus);
  renewStatus();
}
