// Trades the token for a cookie that scripts cannot read. The token itself is kept nowhere.

import { request } from "./api.js";
import { byId } from "./dom.js";
import { onStatus } from "./status.js";
import { readStored, writeStored } from "./storage.js";
import { toast } from "./toast.js";

const dialog = byId("sign-in");
const WRONG = "That is not this server's token. Check it and try again.";
const otherTabs = new BroadcastChannel("likeness.session");

export function startSession() {
  otherTabs.onmessage = ({ data: method }) => (method === "DELETE" || dialog.open) && location.reload();
  onStatus((_, problem) => !problem && dialog.open && location.reload()); // Signed in while this tab slept.
  const ask = () => dialog.open || dialog.showModal();
  addEventListener("token-needed", ask);
  dialog.onclose = ask; // Nothing behind it works, and not every browser knows `closedby`.
  byId("sign-in-form").onsubmit = signIn;
  byId("sign-out").hidden = !readStored("signed-in", false);
  byId("sign-out").onclick = () => changeSession("DELETE").catch((problem) => toast(problem.message));
}

async function signIn(event) {
  event.preventDefault();
  const field = byId("token");
  const token = field.value.trim();
  byId("sign-in-problem").textContent = "";
  // A header is bytes, and the server compares them as UTF-8.
  const encoded = String.fromCharCode(...new TextEncoder().encode(token));
  try {
    await changeSession("POST", { Authorization: `Bearer ${encoded}` });
  } catch (problem) {
    byId("sign-in-problem").textContent = problem.status === 401 ? WRONG : problem.message;
    field.focus();
    field.select();
  }
}

async function changeSession(method, headers) {
  await request(method, "/v1/session", { headers });
  writeStored("signed-in", method === "POST");
  otherTabs.postMessage(method);
  location.reload();
}
