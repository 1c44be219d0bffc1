// What this browser remembers. Where it refuses to, values last until the page closes.

const unsaved = new Map();

export function readStored(key, otherwise) {
  try {
    return unsaved.get(key) ?? JSON.parse(localStorage.getItem(`likeness.${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** Returns whether the value will outlast a reload. */
export function writeStored(key, value) {
  try {
    localStorage.setItem(`likeness.${key}`, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
  return !unsaved.has(key);
}
