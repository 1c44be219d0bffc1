// Plays a video from its moment. Where the browser cannot, it shows the sampled frames.

import { current } from "../address.js";
import { get, queryString } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { clockTime } from "../format.js";
import { titleOf } from "../names.js";
import { action } from "../notice.js";
import { isListing } from "../search/query.js";
import { thumbnail, thumbnailUrl } from "../thumbnail.js";
import { checkOriginal } from "./download.js";

const frame = byId("frame");
const frameUrl = (video, moment) => thumbnailUrl(video.id) + queryString({ moment });

export function playVideo(video) {
  const player = element("video", {
    id: "player", controls: true, playsinline: true, "aria-label": titleOf(video),
    poster: video.thumbnail_url, src: `/v1/photos/${video.id}/file#t=${video.moment ?? 0}`,
  });
  const giveUp = async () => {
    // A browser reports a file that it could not fetch as one that it cannot play.
    const problem = await checkOriginal(video).then(() => null, (failure) => failure);
    if (player.isConnected) showFrames(video, problem?.message);
  };
  player.onerror = giveUp;
  // With a picture codec that it lacks, a browser plays the sound alone and reports no error.
  player.onloadedmetadata = () => {
    if (!player.videoWidth) giveUp();
    // After a reload, the results that say which moment matched are still on their way.
    else if (video.match !== undefined || isListing(current())) player.play().catch(() => {});
  };
  fill(frame, player);
}

/** Removing the element alone would leave it downloading. */
export function stopVideo() {
  byId("player")?.removeAttribute("src");
  byId("player")?.load();
}

/** `unavailable` says why the file cannot be had, if it cannot. */
export async function showFrames(video, unavailable) {
  stopVideo();
  const large = element("div", { class: "large" }, thumbnail(video.thumbnail_url, "eager"));
  const strip = element("div", { class: "strip", role: "group", "aria-label": "Frames" });
  const message = unavailable ?? ["This browser cannot play this video.", action("Download it", () => byId("download").click())];
  fill(frame, element("div", { id: "frames" }, large, element("p", { role: "status" }, message), strip));
  const { moments = [] } = await get(`/v1/photos/${video.id}`).catch(() => ({}));
  const distance = (moment) => Math.abs(moment - (video.moment ?? 0));
  const nearest = moments.toSorted((a, b) => distance(a) - distance(b))[0];
  fill(strip, moments.map((moment) => {
    const onclick = ({ currentTarget }) => {
      for (const button of strip.children) button.setAttribute("aria-pressed", button === currentTarget);
      fill(large, thumbnail(frameUrl(video, moment), "eager"));
    };
    return element("button", { onclick, "aria-pressed": String(moment === nearest) },
      thumbnail(frameUrl(video, moment)), clockTime(moment));
  }));
  strip.querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest", inline: "center" });
}
