// The line beside the search view's title.

import { count } from "../format.js";
import { isIndexing } from "../status.js";
import { filtersOf, isListing } from "./query.js";

export function summaryOf(feed, status) {
  if (isListing(feed.state)) return listingSummary(feed, status);
  const { photos, ended, answer } = feed;
  if (photos[0].match === null) return "Closest first";
  const matches = photos.filter((photo) => photo.match).length;
  if (matches === photos.length && !ended) return `${matches.toLocaleString()} or more matches`;
  const found = matches ? count(matches, "match", "matches") : answer.notice ? "Nothing fits all of it" : "No clear match";
  return isIndexing() ? `${found} so far. Still indexing.` : found;
}

function listingSummary({ state, photos, started, ended }, status) {
  if (state.unlike.length || state.without.length) return "Describe what you do want, too";
  if (started && ended) return count(photos.length, state.media || "photo");
  if (status && !Object.keys(filtersOf(state)).length) return count(status.photos, "photo");
  return state.order ? "Oldest first" : "Newest first";
}
