// Shows the view that the URL names, and makes the links between views work without a reload.

import { cleared, go, onAddress } from "./address.js";
import { byId, hasNoModifier } from "./dom.js";

const TITLES = { search: "", duplicates: "Duplicates", library: "Library" };

export const viewOf = (state) => (Object.hasOwn(TITLES, state.view) ? state.view : "search");

export function startViews() {
  for (const link of document.querySelectorAll("[data-view]")) {
    link.onclick = (event) => {
      if (!hasNoModifier(event)) return;
      event.preventDefault();
      go({ ...cleared(), view: link.dataset.view });
      scrollTo(0, 0);
      byId(`${viewOf(link.dataset)}-title`).focus({ preventScroll: true });
    };
  }
  onAddress((state) => {
    const view = viewOf(state);
    for (const name of Object.keys(TITLES)) byId(`${name}-view`).hidden = name !== view;
    for (const link of document.querySelectorAll("nav a")) {
      link.setAttribute("aria-current", viewOf(link.dataset) === view ? "page" : "false");
    }
    document.title = [TITLES[view] || state.q.trim(), "Likeness"].filter(Boolean).join(" – ");
  });
}
