// Asks before something that cannot be undone.

import { byId } from "./dom.js";

/** Resolves to whether the user agreed. */
export function confirmAction(question, consequence, label) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = question;
  byId("confirm-detail").textContent = consequence;
  byId("confirm-yes").textContent = label;
  byId("confirm-yes").onclick = () => dialog.close("yes");
  byId("confirm-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
