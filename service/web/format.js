// Numbers, dates and paths as people write them.

const formatter = (options) => new Intl.DateTimeFormat(undefined, { timeZone: "UTC", ...options });
const MONTH = formatter({ month: "long", year: "numeric" });
const DAY = formatter({ dateStyle: "medium" });
const TIME = formatter({ weekday: "long", hour: "numeric", minute: "2-digit" });

// A photo's time has no zone. Read and written as UTC, it is never shifted.
function formatLocal(format, local) {
  const date = new Date(local.length > 10 ? `${local}Z` : local);
  return Number.isNaN(date.getTime()) ? local : format.format(date);
}

export const month = (local) => formatLocal(MONTH, local);
export const day = (local) => formatLocal(DAY, local);
export const time = (local) => formatLocal(TIME, local);

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, number)) / 3));
  const amount = (number / 1000 ** power).toLocaleString([], { maximumSignificantDigits: 3 });
  return `${amount} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

// Only on Windows does a backslash separate.
const lastSeparator = (path) => path.lastIndexOf(path.startsWith("/") ? "/" : "\\");
export const nameOf = (path) => path.slice(lastSeparator(path) + 1) || path;
export const folderOf = (path) => path.slice(0, Math.max(1, lastSeparator(path)));

export const sizeOf = (photo) => (photo.width && photo.height ? `${photo.width} × ${photo.height}` : "");
export const joinWithDots = (...parts) => parts.flat().filter(Boolean).join(" · ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
