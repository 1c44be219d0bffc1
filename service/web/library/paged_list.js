// One of the library view's lists, which grows by "Show more" and follows the library.

import { current, onAddress } from "../address.js";
import { reconcile } from "../dom.js";
import { followLibrary, libraryVersion } from "../revision.js";
import { status } from "../status.js";
import { toast } from "../toast.js";
import { viewOf } from "../views.js";

const PAGE = 50;
const MAX_PAGE = 1000;

/** `card` holds a `ul` and a "Show more" button, and is hidden while the list is empty. */
export function startPagedList(card, fetchPage, makeRow) {
  const [list, more] = [card.querySelector("ul"), card.querySelector(".more")];
  const currentVersion = () => `${libraryVersion()} ${status?.failed_files}`;
  let [wanted, version, rows] = [PAGE, null, new Map()];

  async function load() {
    const entries = [];
    version = currentVersion();
    try {
      // One more than is shown, to learn whether there are more.
      for (let isFull = true; isFull && entries.length <= wanted;) {
        const k = Math.min(MAX_PAGE, wanted + 1 - entries.length);
        const page = await fetchPage({ k, offset: entries.length });
        entries.push(...page);
        isFull = page.length === k;
      }
    } catch (problem) {
      version = null;
      if (!problem.isTransient && problem.status !== 401) toast(problem.message);
      return;
    }
    rows = new Map(entries.slice(0, wanted).map((entry, index) => {
      const key = JSON.stringify(entry);
      const isRepeat = index > 0 && key === JSON.stringify(entries[index - 1]);
      return isRepeat ? [key + index, makeRow(entry)] : [key, rows.get(key) ?? makeRow(entry)];
    }));
    reconcile(list, [...rows.values()]);
    card.hidden = !entries.length;
    more.hidden = entries.length <= wanted;
  }

  const isStale = () => viewOf(current()) === "library" && status && version !== currentVersion();
  more.onclick = () => {
    wanted += PAGE;
    load();
  };
  onAddress(() => isStale() && load());
  followLibrary(isStale, load);
}
