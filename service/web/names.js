// What to call a photo and its folder. The library keeps its own files under hashes, which mean
// nothing to a reader.

const UPLOAD = /[\\/]originals[\\/][0-9a-f]{2}[\\/][0-9a-f]{64}[\\/][^\\/]+$/;
const ITEM_PICTURE = /[\\/]items[\\/][0-9a-f]{2}[\\/][0-9a-f]{64}\.[^\\/]+$/;

// Only on Windows does a backslash separate.
const lastSeparator = (path) => path.lastIndexOf(path.startsWith("/") ? "/" : "\\");
export const nameOf = (path) => path.slice(lastSeparator(path) + 1) || path;
export const folderOf = (path) => path.slice(0, Math.max(1, lastSeparator(path)));

export const isUpload = (path) => UPLOAD.test(path);
export const isUsersFile = (path) => !isUpload(path) && !ITEM_PICTURE.test(path);

/** A file's name; for an item's picture, the item's title or else its key. */
export function titleOf(photo, path = photo.path) {
  if (!ITEM_PICTURE.test(path)) return nameOf(path);
  const [item] = photo.items;
  const title = Object.entries(item?.metadata ?? {}).find(([field, value]) => /^(title|name)$/i.test(field) && value);
  return String(title?.[1] ?? item?.key ?? "An item's picture");
}

export function locationOf(path) {
  if (isUsersFile(path)) return lastSeparator(path) < 0 ? "" : folderOf(path);
  return isUpload(path) ? "Uploads" : "Items";
}
