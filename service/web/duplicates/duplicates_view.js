// The library's duplicates, a group at a time, kept up to date with the library.

import { go, onAddress } from "../address.js";
import { get, queryString, request } from "../api.js";
import { copyText } from "../clipboard.js";
import { byId, element, fill, reconcile, setText } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { nameOf } from "../names.js";
import { action, notice, problemNotice, showNotice } from "../notice.js";
import { followLibrary, libraryChanged, libraryVersion } from "../revision.js";
import { onStatus, refreshStatus, status } from "../status.js";
import { toast } from "../toast.js";
import { offerSequence } from "../viewer/viewer.js";
import { viewOf } from "../views.js";
import { dismissedCard, groupCard } from "./cards.js";

const PAGE = 20;
const MAX_PAGE = 1000;
const RECHECK_MS = 20_000; // The report checks the disk, whose changes a scan may be slow to see.
const DISMISSED = "dismissed";

const list = byId("groups");
let kind = null; // Null while another view is shown.
let report = null; // `{entries, hasMore, pending, offline, version, loadedAt}`
let cards = new Map(); // By the JSON of their group or pair, so that an unchanged one is not redrawn.
let controller;
let loading = false;

export function startDuplicates() {
  for (const button of byId("kinds").children) button.onclick = () => go({ kind: button.value });
  byId("more-groups").onclick = async () => {
    const known = report.entries.length;
    await load(known + PAGE, report.entries);
    list.children[known]?.querySelector("a").focus();
  };
  byId("copy-set-aside").onclick = () => copyText(byId("set-aside-command"));
  onAddress(follow);
  onStatus(() => report && describe());
  followLibrary(isStale, reload);
}

function follow(state) {
  const asked = viewOf(state) === "duplicates" ? state.kind : null;
  if (asked === kind) return;
  kind = asked;
  controller?.abort();
  [report, loading] = [null, false];
  for (const node of [list, byId("duplicates-gaps")]) fill(node);
  byId("more-groups").hidden = byId("set-aside").hidden = true;
  if (kind === null) return;
  for (const button of byId("kinds").children) button.setAttribute("aria-pressed", button.value === kind);
  byId("export-duplicates").hidden = kind === DISMISSED;
  byId("export-duplicates").href = `/v1/duplicates.csv${queryString({ kind })}`;
  showNotice(byId("duplicates-notice"), element("p", { class: "notice quiet late" }, "Checking the files…"));
  reload();
}

const isStale = () =>
  kind !== null && !loading && (report?.version !== libraryVersion() || performance.now() - report.loadedAt > RECHECK_MS);

const reload = () => load(Math.max(PAGE, report?.entries.length ?? 0), []);

/** Fetches entries after the `known` ones, until there are `wanted`. */
async function load(wanted, known) {
  controller?.abort();
  const { signal } = (controller = new AbortController());
  const loaded = { entries: [...known], hasMore: true, version: known.length ? report.version : libraryVersion() };
  loading = true;
  try {
    while (loaded.hasMore && loaded.entries.length < wanted) {
      const page = { offset: loaded.entries.length, k: Math.min(MAX_PAGE, wanted - loaded.entries.length) };
      const answer = await (kind === DISMISSED
        ? get("/v1/duplicates/dismissals", page, signal)
        : get("/v1/duplicates", { kind, ...page }, signal));
      loaded.entries.push(...(answer.groups ?? answer.dismissals));
      Object.assign(loaded, { hasMore: answer.next_offset !== null, pending: answer.pending ?? 0, offline: answer.offline ?? [] });
    }
    report = { ...loaded, loadedAt: performance.now() };
    draw();
  } catch (problem) {
    if (!signal.aborted) showNotice(byId("duplicates-notice"), problemNotice(problem, action("Try again", reload)));
  } finally {
    if (!signal.aborted) loading = false;
  }
}

function draw() {
  const makeCard = (entry) => (kind === DISMISSED ? dismissedCard(entry, takeBack) : groupCard(entry, dismiss));
  cards = new Map(report.entries.map((entry) => {
    const key = JSON.stringify(entry);
    return [key, cards.get(key) ?? makeCard(entry)];
  }));
  reconcile(list, [...cards.values()], describe);
  byId("more-groups").hidden = !report.hasMore;
  for (const { photos } of report.entries) offerSequence({ photos, ended: true });
}

function describe() {
  const { entries, pending, offline } = report;
  byId("set-aside").hidden = !status || !entries.some((group) => group.redundant_paths?.length);
  if (status) setText(byId("set-aside-command"), setAsideCommand(status.library));
  const gaps = [offline.length && offlineGap(offline), pending && pendingGap(pending)].filter(Boolean);
  showNotice(byId("duplicates-gaps"), gaps.length ? element("div", {}, gaps) : null);
  showNotice(byId("duplicates-notice"), entries.length || gaps.length ? null : emptyNotice());
}

function setAsideCommand(library) {
  const quoted = /^[\w./-]+$/.test(library) ? library : `'${library.replaceAll("'", "'\\''")}'`;
  return `likeness duplicates --set-aside ~/likeness-duplicates${kind && ` --kind ${kind}`} --library ${quoted}`;
}

const gap = (symbol, text, ...tools) => element("p", { class: "gap" }, icon(symbol), element("span", {}, text), ...tools);

const offlineGap = (folders) => gap("alert",
  `${folders.map(nameOf).join(", ")} ${folders.length > 1 ? "are" : "is"} offline. Groups with files there are left out.`);

function pendingGap(pending) {
  if (!status || status.jobs.length) return gap("clock", `Still comparing ${count(pending, "photo")}. More may appear.`);
  const resume = () => request("POST", "/v1/scans").then(refreshStatus, (problem) => toast(problem.message));
  return gap("info", `${count(pending, "photo has", "photos have")} not been compared, so groups may be missing.`,
    action("Compare now", resume, "plain"));
}

function emptyNotice() {
  if (kind === DISMISSED) return notice("check", "Nothing is dismissed", "Pairs that you call “Not a duplicate” are listed here.");
  return notice("check", kind ? "None of this kind" : "No duplicates", "New photos are compared as they arrive.");
}

const dismiss = (one, other) => change(
  request("POST", "/v1/duplicates/dismissals", { json: { photos: [one, other] } }),
  "These two will not be grouped again.", () => takeBack(one, other));

const takeBack = (one, other) => change(
  request("DELETE", `/v1/duplicates/dismissals/${one}/${other}`), "These two can be grouped again.");

async function change(requested, confirmation, undo) {
  const index = [...list.children].findIndex((card) => card.matches(":focus-within"));
  try {
    await requested;
  } catch (problem) {
    return toast(problem.message);
  }
  toast(confirmation, undo);
  libraryChanged();
  if (kind === null) return;
  await reload();
  if (index < 0 || list.matches(":focus-within")) return;
  const near = list.children[Math.min(index, list.children.length - 1)];
  (near?.querySelector("a") ?? byId("duplicates-title")).focus({ preventScroll: true });
}
