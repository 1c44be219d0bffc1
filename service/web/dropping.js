// Files that are dropped, pasted or chosen: to search by, or to add to the library.

import { TERMS, cleared, current, search } from "./address.js";
import { byId } from "./dom.js";
import { filesOf } from "./library/dropped_files.js";
import { upload } from "./library/uploads.js";
import { holdPicture } from "./search/pictures.js";
import { toast } from "./toast.js";
import { viewOf } from "./views.js";

const overlay = byId("drop");
const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");
const inLibrary = () => viewOf(current()) === "library";
const isUpload = (event) => inLibrary() || byId("drop-upload").contains(event.target);

export function startDropping() {
  let depth = 0; // Each element that a drag crosses sends its own enter and leave.
  const move = (step) => (event) => {
    if (!carriesFiles(event)) return;
    depth = Math.max(0, depth + step);
    overlay.hidden = depth === 0;
    byId("drop-search").hidden = inLibrary();
  };
  addEventListener("dragenter", move(1));
  addEventListener("dragleave", move(-1));
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    byId("drop-upload").classList.toggle("aimed", isUpload(event));
    byId("drop-search").classList.toggle("aimed", !isUpload(event));
  });
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    move(-Infinity)(event);
    const use = isUpload(event) ? upload : searchBy;
    filesOf(event.dataTransfer).then(
      (files) => (files.length ? use(files) : toast("There are no photos in that folder.")),
      () => toast("That folder could not be read. Choose its photos instead."));
  });
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Office programs copy text together with a picture of it.
    const isText = types.includes("text/plain") && types.includes("text/html");
    if (!files.length || isText) return;
    event.preventDefault();
    searchBy([...files]);
  });
  offer("choose-picture", "picture-file", searchBy);
  offer("choose-uploads", "upload-files", upload);
}

function offer(button, field, use) {
  byId(button).onclick = () => byId(field).click();
  byId(field).onchange = ({ target }) => {
    use([...target.files]);
    target.value = "";
  };
}

async function searchBy(files) {
  if (!files.length) return;
  try {
    // A new picture is a new search. Words typed after it refine it.
    search({ ...cleared(TERMS), picture: await holdPicture(files[0]) });
    if (files.length > 1) toast("Searching by the first picture. To add them all, drop them on Library.");
  } catch (error) {
    toast(error.message);
  }
}
