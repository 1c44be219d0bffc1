// Builds elements. Strings become text nodes, so nothing that a user wrote is parsed as markup.

export const byId = (id) => document.getElementById(id);

/** Attributes named `on…` are listeners. False and null attributes and children are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}

/**
 * Makes `nodes` the children of `parent`. Those that are there already keep their focus, and the
 * first of them on the screen keeps its place, whatever `alsoChange` does to the page above.
 */
export function reconcile(parent, nodes, alsoChange) {
  const wanted = new Set(nodes);
  const topOf = (node) => node.getBoundingClientRect().top;
  const anchor = scrollY > 0 && [...parent.children].find((node) => wanted.has(node) && node.getBoundingClientRect().bottom > 0);
  const before = anchor && topOf(anchor);
  for (const node of [...parent.children]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  alsoChange?.();
  if (anchor && before < innerHeight) scrollBy(0, topOf(anchor) - before);
}

export const saveAs = (href, name) => element("a", { href, download: name }).click();

/** Screen readers repeat a live region that is rewritten, even with the same words. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Whether a click or key is the page's, and not a shortcut of the browser's. */
export const hasNoModifier = (event) => !(event.ctrlKey || event.metaKey || event.altKey);
