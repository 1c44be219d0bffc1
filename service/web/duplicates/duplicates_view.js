// The library's duplicates, a group at a time, side by side.

import { current, go, onAddress } from "../address.js";
import { get, queryString, request } from "../api.js";
import { byId, element, fill, setText } from "../dom.js";
import { action, notice, problemNotice, showNotice } from "../notice.js";
import { thumbnail } from "../thumbnail.js";
import { toast } from "../toast.js";
import { photoLink } from "../viewer/link.js";
import { viewOf } from "../views.js";
import { bytes, count, folderOf, joinWithDots, nameOf, capitalised, sizeOf } from "../format.js";

const PAGE = 20;
const MAX_PAGE = 1000;
const PENDING_DELAY_MS = 3000;
const KINDS = { exact: "Identical files", copy: "Copies of one picture", similar: "Similar shots" };

const list = byId("groups");
let kind = null; // Null while another view is shown.
let groups = [];
let controller, timer;

export function startDuplicates() {
  for (const button of byId("kinds").children) button.onclick = () => go({ kind: button.value });
  byId("more-groups").onclick = async () => {
    const known = groups.length;
    await load(known, PAGE);
    list.children[known]?.querySelector("a").focus();
  };
  onAddress((state) => {
    const asked = viewOf(state) === "duplicates" ? state.kind : null;
    if (asked === kind) return;
    kind = asked;
    stop();
    groups = [];
    fill(list);
    byId("more-groups").hidden = true;
    if (kind === null) return;
    for (const button of byId("kinds").children) button.setAttribute("aria-pressed", button.value === kind);
    byId("export-duplicates").href = `/v1/duplicates.csv${queryString({ kind })}`;
    showNotice(byId("duplicates-notice"), element("p", { class: "notice quiet late" }, "Checking the files…"));
    reload();
  });
}

function stop() {
  controller?.abort();
  clearTimeout(timer);
}

async function reload() {
  if (kind !== null) await load(0, Math.min(MAX_PAGE, Math.max(PAGE, groups.length)));
}

async function load(offset, k) {
  stop();
  const { signal } = (controller = new AbortController());
  try {
    show(offset, await get("/v1/duplicates", { kind, k, offset }, signal));
  } catch (problem) {
    if (signal.aborted) return;
    showNotice(byId("duplicates-notice"), problemNotice(problem, action("Try again", reload)));
    if (problem.isTransient) timer = setTimeout(reloadIfUnused, PENDING_DELAY_MS);
  }
}

function show(offset, { groups: page, next_offset: next, pending }) {
  const known = new Map(groups.map((group, at) => [JSON.stringify(group), list.children[at]]));
  groups = [...groups.slice(0, offset), ...page];
  fill(list, groups.map((group) => known.get(JSON.stringify(group)) ?? card(group)));
  byId("more-groups").hidden = next === null;
  setText(byId("duplicates-pending"), pending ? `Still comparing ${count(pending, "photo")}. More may appear.` : "");
  showNotice(byId("duplicates-notice"), groups.length || pending ? null : notice("check",
    kind ? "None of this kind" : "No duplicates", "New photos are compared as they arrive, so look again after adding some."));
  if (pending) timer = setTimeout(reloadIfUnused, PENDING_DELAY_MS);
}

function reloadIfUnused() {
  const inUse = document.hidden || scrollY > 0 || current().photo || list.matches(":focus-within");
  if (inUse) timer = setTimeout(reloadIfUnused, PENDING_DELAY_MS);
  else reload();
}

function card(group) {
  const files = group.photos.flatMap((photo) => photo.paths.map((path) => figure(group, photo, path)));
  const saving = group.redundant_bytes > 0 && `${bytes(group.redundant_bytes)} redundant`;
  return element("article", { class: "card group" },
    element("div", { class: "toolbar" },
      element("h2", {}, KINDS[group.kind]),
      element("p", { class: "quiet" }, joinWithDots(count(files.length, "file"), saving))),
    element("div", { class: "members" }, files));
}

function figure(group, photo, path) {
  const [keeper] = group.photos;
  const [tone, verdict] = path === group.keep_path ? ["good", "Suggested keeper"]
    : group.redundant_paths.includes(path) ? ["warn", "Redundant"] : ["", "Not redundant"];
  return element("div", { class: "member" },
    photoLink({ ...photo, path }, { photos: group.photos, ended: true }, thumbnail(photo.thumbnail_url)),
    element("span", { class: `badge ${tone}` }, verdict),
    element("strong", {}, nameOf(path)),
    element("span", { class: "quiet" }, folderOf(path)),
    element("span", { class: "quiet" }, joinWithDots(sizeOf(photo), photo.format, capitalised(photo.differences.join(", ")))),
    photo !== keeper && action("Not a duplicate", () => dismiss(group, keeper.id, photo.id), ""));
}

async function dismiss(group, one, other) {
  const at = groups.indexOf(group);
  const undo = () =>
    request("DELETE", `/v1/duplicates/dismissals/${one}/${other}`).then(reload, (problem) => toast(problem.message));
  try {
    await request("POST", "/v1/duplicates/dismissals", { json: { photos: [one, other] } });
  } catch (problem) {
    return toast(problem.message);
  }
  toast("These two will not be grouped again.", undo);
  await reload();
  const near = list.children[Math.min(at, groups.length - 1)];
  (near?.querySelector("a") ?? byId("duplicates-title")).focus({ preventScroll: true });
}
