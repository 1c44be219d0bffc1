// An id names a file's bytes, so editing a photo gives it a new one. The path leads to it.

import { get } from "./api.js";
import { folderOf, nameOf } from "./names.js";

const MAX_WORDS_LENGTH = 200;

/** Among `photos`, the one that has taken the place of a photo that is gone. */
export const successorAmong = (photos, gone) =>
  photos.find((photo) => photo.id !== gone.id && photo.paths.includes(gone.path));

/** The photo as the library has it now, after any move or edit; or null if it is gone. */
export async function latestVersionOf({ id, path }) {
  try {
    return await get(`/v1/photos/${encodeURIComponent(id)}`);
  } catch (problem) {
    if (problem.status !== 404) throw problem;
  }
  if (!path || !/^([\\/]|\w:)/.test(path)) return null;
  const name = nameOf(path);
  const words = name.length <= MAX_WORDS_LENGTH && /[\p{L}\p{N}]/u.test(name) ? name : null;
  const { results } = await get("/v1/timeline", { folder: folderOf(path), words, k: 1000 });
  const successor = successorAmong(results, { id, path });
  return successor ? get(`/v1/photos/${successor.id}`) : null;
}
