// Empty and error states: why there is no content, and what to do next.

import { UNREACHABLE } from "./api.js";
import { element, fill } from "./dom.js";
import { icon } from "./icons.js";

export const action = (label, onclick, kind = "primary") =>
  element("button", { class: kind, onclick }, label);

export function notice(symbol, title, advice, ...actions) {
  return element("div", { class: "notice" },
    element("span", { class: "symbol" }, icon(symbol)),
    element("h2", {}, title),
    element("p", { class: "quiet" }, advice),
    element("div", { class: "tools" }, ...actions));
}

export function problemNotice(problem, ...actions) {
  if (problem.status === 401) return null; // The sign-in says it.
  if (problem.status === 503) {
    return notice("clock", "Getting ready", `${problem.message} This page will carry on by itself.`);
  }
  const title = problem.status === UNREACHABLE ? "No connection" : "That did not work";
  return notice("alert", title, problem.message, ...actions);
}

/** A retry that changes nothing must not move the focus or be read out again. */
export function showNotice(box, node) {
  if (box.textContent !== (node?.textContent ?? "")) fill(box, node);
}
