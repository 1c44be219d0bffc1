// The files of a drop, with those inside any folders.

// What lies beside photos in a folder. A RAW file often has no type, so names decide.
const NOT_A_PHOTO = /^\.|\.(aae|xmp|json|txt|ini|db|thm|pdf)$/i;

/** Call it while the drop's event is being handled: its items are gone afterwards. */
export async function filesOf(transfer) {
  const found = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(folder) {
  const reader = folder.createReader();
  const files = [];
  for (;;) {
    // A folder is read a hundred entries at a time.
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files.flat();
    files.push(...await Promise.all(entries.filter(({ name }) => !NOT_A_PHOTO.test(name)).map((entry) =>
      entry.isDirectory ? filesUnder(entry) : new Promise((resolve, reject) => entry.file(resolve, reject)))));
  }
}
