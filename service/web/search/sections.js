// Where the grid is divided: by month in a listing, and where a search's matches end.

import { period, takenPeriod } from "../format.js";

export function byMonth(photos) {
  const sections = [];
  for (const photo of photos) {
    const key = takenPeriod(photo).slice(0, 7);
    if (sections.at(-1)?.key !== key) {
      sections.push({ key, title: key ? period(key) : "No date", shares: true, photos: [] });
    }
    sections.at(-1).photos.push(photo);
  }
  return sections;
}

/** With no match, the server's `notice` says why in place of a heading. */
export function byMatch(photos, notice) {
  const line = photos.findIndex((photo) => photo.match === false);
  if (line < 0 || (line === 0 && notice)) return [{ photos }];
  const title = !line ? "No clear match. These come closest."
    : photos[line].fits === false ? "Less likely, or from elsewhere" : "Less likely";
  return [{ photos: photos.slice(0, line) }, { title, ruled: true, photos: photos.slice(line) }];
}
