// Pictures to search by. They stay in this tab's memory, and the URL holds only a key.

const MAX_BYTES = 45 * 2 ** 20; // In base64, this just fits a request.
const MAX_HELD = 5;
const held = new Map();

export const heldPicture = (key) => held.get(key);

export async function holdPicture(file) {
  if (file.size > MAX_BYTES) {
    throw new Error(`${file.name} is too large to search by. Use a version under 45 MB.`);
  }
  const dataUrl = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}. Choose a picture's file.`));
    reader.readAsDataURL(file);
  });
  const key = Date.now().toString(36) + held.size;
  held.set(key, { file, dataUrl, objectUrl: URL.createObjectURL(file) });
  if (held.size > MAX_HELD) {
    const [[oldest, picture]] = held;
    URL.revokeObjectURL(picture.objectUrl);
    held.delete(oldest);
  }
  return key;
}
