// Two pictures side by side, at one scale and scrolled together.

import { current, go, lastStep, onAddress } from "../address.js";
import { get } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { joinWithDots, sizeOf, takenOn } from "../format.js";
import { titleOf } from "../names.js";
import { toast } from "../toast.js";

const SHOWN_AS_THEY_ARE = ["JPEG", "PNG", "WEBP"]; // Encoding them again would blur the very differences.
const dialog = byId("comparison");
const panes = () => [...dialog.querySelectorAll(".pane")];
let shown = "";
let fullWidth = 0;

export const compare = (one, other) => go({ compare: `${one},${other}` }, { step: "comparison" });

export function startComparison() {
  byId("close-comparison").onclick = () => dialog.close();
  dialog.onclose = () => {
    if (dialog.open || !current().compare) return;
    if (lastStep() === "comparison") history.back();
    else go({ compare: "" }, { replace: true });
  };
  byId("toggle-zoom").onclick = () => zoom(!isZoomed());
  onAddress((state) => {
    if (state.compare === shown) return;
    shown = state.compare;
    if (shown) open(shown);
    else dialog.close();
  });
}

async function open(pair) {
  try {
    const photos = await Promise.all(pair.split(",", 2).map((id) => get(`/v1/photos/${encodeURIComponent(id)}`)));
    if (pair !== shown) return;
    fullWidth = Math.max(...photos.map((photo) => photo.width ?? 0));
    fill(byId("compared"), photos.map(figure));
    if (!dialog.open) dialog.showModal();
    zoom(false);
  } catch (problem) {
    if (pair !== shown || problem.status === 401) return;
    go({ compare: "" }, { replace: true });
    toast(problem.status === 404 ? "One of those photos is no longer in the library." : problem.message);
  }
}

function figure(photo) {
  const title = titleOf(photo);
  const details = element("span", { class: "quiet" }, joinWithDots(sizeOf(photo), photo.format, takenOn(photo)));
  const src = `/v1/photos/${photo.id}/${SHOWN_AS_THEY_ARE.includes(photo.format) ? "file" : "full-size"}`;
  const image = element("img", { alt: title, draggable: "false", src });
  image.onerror = () => {
    image.onerror = null;
    image.src = photo.thumbnail_url;
    details.textContent = "The file cannot be read just now, so this is its thumbnail.";
  };
  const pane = element("div", { class: "pane", tabindex: 0, role: "group", "aria-label": title }, image);
  followPointer(pane, image);
  return element("figure", {}, element("figcaption", {}, element("strong", { class: "name" }, title), details), pane);
}

/** A click zooms in on that spot or out again, and a drag pans. */
function followPointer(pane, image) {
  let dragged = 0;
  pane.onpointerdown = () => (dragged = 0);
  pane.onpointermove = ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons !== 1 || pointerType !== "mouse") return;
    dragged += Math.abs(movementX) + Math.abs(movementY);
    pane.scrollBy(-movementX, -movementY);
  };
  pane.onclick = ({ clientX, clientY }) => {
    if (dragged > 4) return;
    const { left, top, width, height } = image.getBoundingClientRect();
    zoom(!isZoomed(), [(clientX - left) / width, (clientY - top) / height]);
  };
  pane.onscroll = () => {
    // A pane that was only following must not lead in turn.
    if (pane.dataset.followedTo === `${pane.scrollLeft},${pane.scrollTop}`) return;
    delete pane.dataset.followedTo;
    const centre = [
      (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth,
      (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight,
    ];
    for (const other of panes()) if (other !== pane) centreOn(other, centre);
  };
}

const isZoomed = () => dialog.classList.contains("zoomed");

/** Both are drawn as wide as the larger is, so that the same detail has the same size. */
function zoom(zoomed, centre = [0.5, 0.5]) {
  dialog.classList.toggle("zoomed", zoomed);
  byId("toggle-zoom").setAttribute("aria-pressed", zoomed);
  for (const pane of panes()) {
    pane.firstChild.style.width = zoomed && fullWidth ? `${fullWidth}px` : "";
    centreOn(pane, centre);
  }
}

function centreOn(pane, [x, y]) {
  pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
  pane.dataset.followedTo = `${pane.scrollLeft},${pane.scrollTop}`;
}
