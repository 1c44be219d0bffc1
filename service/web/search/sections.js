// Where the grid is divided: by month in a listing, and where a search's matches end.

import { month } from "../format.js";

export function byMonth(photos) {
  const sections = [];
  for (const photo of photos) {
    const key = photo.taken_at?.slice(0, 7) ?? "";
    if (sections.at(-1)?.key !== key) {
      sections.push({ key, title: key ? month(photo.taken_at) : "No date", shares: true, photos: [] });
    }
    sections.at(-1).photos.push(photo);
  }
  return sections;
}

export function byMatch(photos) {
  const line = photos.findIndex((photo) => photo.match === false);
  if (line < 0) return [{ photos }];
  const title = line ? "Less likely" : "No clear match. These come closest.";
  return [{ photos: photos.slice(0, line) }, { title, ruled: true, photos: photos.slice(line) }];
}
