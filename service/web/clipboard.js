// Copies an element's text.

import { toast } from "./toast.js";

/** Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere the text is selected. */
export async function copyText(node) {
  try {
    await navigator.clipboard.writeText(node.innerText);
    toast("Copied.");
  } catch {
    getSelection().selectAllChildren(node);
    toast("The text is selected. Copy it with your keyboard or menu.");
  }
}
