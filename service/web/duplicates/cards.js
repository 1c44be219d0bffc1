// The card of a group of duplicates, and that of a dismissed pair.

import { element } from "../dom.js";
import { bytes, capitalised, count, day, joinWithDots, sizeOf, takenOn } from "../format.js";
import { locationOf, titleOf } from "../names.js";
import { action } from "../notice.js";
import { thumbnail } from "../thumbnail.js";
import { photoLink } from "../viewer/link.js";
import { compare } from "./comparison.js";

const KINDS = { exact: "Identical files", copy: "Copies of one picture", similar: "Similar shots" };
const VERDICTS = { keep: ["good", "Suggested keeper"], redundant: ["warn", "Redundant"], leave: ["", "Not redundant"] };

const quiet = (text) => element("span", { class: "quiet" }, text);

export function groupCard({ kind, photos, files, redundant_bytes: redundantBytes }, dismiss) {
  const [keeper] = photos;
  const members = files.map((file) => {
    const photo = photos.find(({ id }) => id === file.id);
    const [tone, verdict] = VERDICTS[file.action];
    const date = photo.taken_at ? `Taken ${takenOn(photo)}` : `Saved ${day(file.modified_at)}`;
    return member(photo, file.path, photos, element("span", { class: `badge ${tone}` }, verdict),
      quiet(joinWithDots(bytes(file.bytes), sizeOf(photo), photo.format, date)),
      photo.differences.length > 0 && quiet(capitalised(photo.differences.join(", "))),
      element("span", { class: "reason" }, file.reason),
      photo !== keeper && element("div", { class: "tools" },
        action("Compare", () => compare(keeper.id, photo.id), ""),
        action("Not a duplicate", () => dismiss(keeper.id, photo.id), "")));
  });
  const saving = redundantBytes > 0 && `${bytes(redundantBytes)} redundant`;
  return card(KINDS[kind], element("p", { class: "quiet" }, joinWithDots(count(files.length, "file"), saving)), members);
}

export function dismissedCard({ photos }, takeBack) {
  const ids = photos.map(({ id }) => id);
  const tools = element("div", { class: "tools" },
    action("Compare", () => compare(...ids), ""), action("Take back", () => takeBack(...ids), ""));
  return card("Not duplicates", tools, photos.map((photo) =>
    member(photo, photo.path, photos, null, quiet(joinWithDots(sizeOf(photo), photo.format, takenOn(photo))))));
}

const card = (title, aside, members) =>
  element("article", { class: "card group" },
    element("div", { class: "toolbar" }, element("h2", {}, title), aside),
    element("div", { class: "members" }, members));

const member = (photo, path, photos, badge, ...details) =>
  element("div", { class: "member" },
    photoLink({ ...photo, path }, { photos, ended: true }, thumbnail(photo.thumbnail_url)),
    badge, element("strong", {}, titleOf(photo, path)), quiet(locationOf(path)), ...details);
