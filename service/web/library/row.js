// A line of one of the library's lists.

import { element } from "../dom.js";
import { icon } from "../icons.js";

export const row = (symbol, title, detail, ...rest) =>
  element("li", {}, icon(symbol),
    element("p", {}, element("strong", {}, title), [detail].flat().map((line) => element("span", { class: "quiet" }, line))),
    ...rest);
