// Why a search has no results, and what to do about it.

import { FILTERS, cleared, search } from "../address.js";
import { byId, element } from "../dom.js";
import { action, notice, problemNotice } from "../notice.js";
import { dateProblem } from "./date_range.js";
import { filtersOf, isListing } from "./query.js";

const startOver = () => action("Show all photos", () => search(cleared()));
const clearFilters = () => action("Clear filters", () => search(cleared(FILTERS)));

/** Each remedy takes away as little of the search as may be at fault. */
export function searchProblemNotice(problem, state, tryAgain) {
  if (problem.status < 400 || problem.status >= 500) return problemNotice(problem, action("Try again", tryAgain));
  const dates = problem.status !== 401 && dateProblem(state);
  if (dates) {
    return notice("calendar", "Check the dates", dates.message,
      action("Clear the dates", () => search(cleared(["taken_from", "taken_to"])), ""),
      action("Change them", () => byId("open-filters").click()));
  }
  if (state.picture) return problemNotice(problem, action("Remove the picture", () => search({ picture: "" })));
  if (problem.status === 404 && state.like.length + state.unlike.length) {
    return notice("photo", "A photo of this search is gone", "It has been edited, hidden or removed.",
      action("Search without the photos", () => search(cleared(["like", "unlike"]))));
  }
  return problemNotice(problem, Object.keys(filtersOf(state)).length ? clearFilters() : startOver());
}

export function emptyNotice(state, status) {
  if (!status) return null;
  if (!status.photos) return firstRun(status);
  if (Object.keys(filtersOf(state)).length) {
    return notice("filters", "No photos pass these filters", "Remove one above, or clear them all.", clearFilters());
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
