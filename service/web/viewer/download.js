// The viewer's link to the original. A browser says nothing when a download fails, so it is tried first.

import { request } from "../api.js";
import { byId, hasNoModifier, saveAs } from "../dom.js";
import { nameOf } from "../names.js";
import { toast } from "../toast.js";

const link = byId("download");

export function offerDownload(photo) {
  link.href = `/v1/photos/${photo.id}/file`;
  link.download = nameOf(photo.path);
  link.hidden = !photo.online;
  link.onclick = async (event) => {
    if (!hasNoModifier(event)) return;
    event.preventDefault();
    const { href, download: name } = link;
    try {
      await request("GET", href, { cache: "no-store", headers: { Range: "bytes=0-0" } });
      saveAs(href, name);
    } catch (problem) {
      const changed = `${name} was moved, changed or disconnected, so it was not downloaded. Try again once it has been scanned.`;
      toast(problem.status === 404 ? changed : problem.message);
    }
  };
}
