// Hides photos, restores them, and deletes uploads. No file in a user's folders is touched.

import { inParallel, request } from "./api.js";
import { confirmAction } from "./confirm.js";
import { count } from "./format.js";
import { isUpload, isUsersFile } from "./names.js";
import { libraryChanged } from "./revision.js";
import { toast } from "./toast.js";

const listeners = [];

/** A listener gets the Set of ids that were just hidden or deleted. */
export const onRemoved = (listener) => listeners.push(listener);

export const canDelete = (photo) => photo.paths.some(isUpload);

export async function hidePhotos(photos) {
  const [hidden, failure] = await applyTo(photos, (id) => request("POST", `/v1/photos/${id}/hide`));
  notifyRemoved(hidden);
  const done = `${count(hidden.length, "photo")} hidden. The library lists hidden photos.`;
  toast(hidden.length ? done + failure : failure, hidden.length && (() => restorePhotos(hidden)));
}

export async function restorePhotos(photos) {
  const [restored, failure] = await applyTo(photos, (id) => request("POST", `/v1/photos/${id}/restore`));
  toast(`${count(restored.length, "photo")} restored.${failure}`);
}

/** Of these photos, deletes those that were uploaded. */
export async function deleteUploads(photos) {
  const uploads = photos.filter(canDelete);
  const others = photos.length - uploads.length;
  const consequences = [
    "The library's own file is removed. This cannot be undone.",
    uploads.some((photo) => photo.paths.some(isUsersFile)) && "The same photo in your folders stays.",
    others && `${count(others, "other photo was", "other photos were")} not uploaded, and will stay.`,
  ];
  const question = `Delete ${count(uploads.length, "uploaded photo")}?`;
  if (!(await confirmAction(question, consequences.filter(Boolean).join(" "), "Delete"))) return;
  const [deleted, failure] = await applyTo(uploads, (id) => request("DELETE", `/v1/photos/${id}`));
  notifyRemoved(deleted.filter((photo) => photo.paths.every(isUpload)));
  toast(`${count(deleted.length, "photo")} deleted.${failure}`);
}

/** Gives the photos for which the request worked, and a sentence about the others. */
async function applyTo(photos, send) {
  const problems = await inParallel(photos, ({ id }) => send(id).then(() => null, (problem) => problem));
  const failed = problems.filter(Boolean);
  libraryChanged();
  return [
    photos.filter((_, index) => !problems[index]),
    failed.length ? ` That failed for ${count(failed.length, "photo")}: ${failed[0].message}` : "",
  ];
}

function notifyRemoved(photos) {
  const ids = new Set(photos.map(({ id }) => id));
  for (const listener of listeners) listener(ids);
}
