// Reloads a view when the library has changed since the view was loaded.

import { onStatus, refreshStatus, status } from "./status.js";

const REST_FACTOR = 4; // A reload that took a second is followed by four without one.
let ownChanges = 0;

/** Differs whenever an answer from the library may differ. Null before the first status. */
export const libraryVersion = () =>
  status && JSON.stringify([status.revision, status.pending, status.folders, status.encoder, ownChanges]);

/** Call it after the user has changed the library: every view then reloads without delay. */
export function libraryChanged() {
  ownChanges++;
  return refreshStatus();
}

/**
 * Calls `reload` after each status for which `isStale` holds, one call at a time.
 * While the library is busy it changes every second, so slow reloads are spaced out.
 */
export function followLibrary(isStale, reload) {
  let busy = false;
  let notBefore = 0;
  let seenChanges = ownChanges;
  onStatus(async (_, problem) => {
    const resting = performance.now() < notBefore && seenChanges === ownChanges;
    if (problem || busy || resting || !isStale()) return;
    const began = performance.now();
    [busy, seenChanges] = [true, ownChanges];
    try {
      await reload();
    } finally {
      busy = false;
      notBefore = performance.now() + REST_FACTOR * (performance.now() - began);
    }
  });
}
