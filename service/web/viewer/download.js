// The viewer's link to the original. A browser says nothing when a download fails, so it is tried first.

import { request } from "../api.js";
import { byId, hasNoModifier, saveAs } from "../dom.js";
import { isUsersFile, nameOf } from "../names.js";
import { toast } from "../toast.js";

const link = byId("download");
const originalUrl = (photo) => `/v1/photos/${photo.id}/file`;

/** Rejects with a message that is fit to show, if the photo's file cannot be had just now. */
export async function checkOriginal(photo) {
  try {
    await request("GET", originalUrl(photo), { cache: "no-store", headers: { Range: "bytes=0-0" } });
  } catch (problem) {
    if (problem.status !== 404 || !isUsersFile(photo.path)) throw problem;
    throw new Error(`${nameOf(photo.path)} was moved, changed or disconnected. Try again once it has been scanned.`);
  }
}

export function offerDownload(photo) {
  link.href = originalUrl(photo);
  link.download = nameOf(photo.path);
  link.hidden = !photo.online;
  link.onclick = (event) => {
    if (!hasNoModifier(event)) return;
    event.preventDefault();
    checkOriginal(photo).then(() => saveAs(originalUrl(photo), nameOf(photo.path)), (problem) => toast(problem.message));
  };
}
