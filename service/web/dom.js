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

/** Screen readers repeat a live region that is rewritten, even with the same words. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Whether a click or key is the page's, and not a shortcut of the browser's. */
export const hasNoModifier = (event) => !(event.ctrlKey || event.metaKey || event.altKey);
