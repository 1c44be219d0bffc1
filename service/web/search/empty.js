// Why a search has no results, and what to do about it.

import { FILTERS, cleared, search } from "../address.js";
import { byId, element } from "../dom.js";
import { action, notice } from "../notice.js";
import { filtersOf, isListing } from "./query.js";

export const startOver = (kind) => action("Show all photos", () => search(cleared()), kind);

export function emptyNotice(state, status) {
  if (!status) return null;
  if (!status.photos) return firstRun(status);
  if (Object.keys(filtersOf(state)).length) {
    return notice("filters", "No photos pass these filters", "Remove one above, or clear them all.",
      action("Clear filters", () => search(cleared(FILTERS))));
  }
  return isListing(state) ? null : notice("search", "No other photos", "There is nothing left to rank.", startOver());
}

function firstRun({ jobs, folders, failed_files: failed }) {
  if (jobs.length && folders.length) {
    return notice("clock", "Reading your photos", "They will appear here as they are indexed.");
  }
  const add = action("Upload photos", () => byId("upload-files").click());
  if (failed || folders.some((folder) => !folder.online)) {
    return notice("alert", "No photos could be read", "The library lists what went wrong.",
      action("Open the library", () => search({ ...cleared(), view: "library" }), ""), add);
  }
  return notice("photo", "Add your first photos", [
    "Upload some here, or have Likeness read a folder where it is, by running ",
    element("code", {}, "likeness index ~/Pictures"),
  ], add);
}
