// Numbers and dates as people write them.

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

/** A year, a month or a day, given as 2019, 2019-07 or 2019-07-14. */
export const period = (text) => ({ 7: month, 10: day })[text.length]?.(text) ?? text;

/** As much of a photo's date as is known, in the form that `period` and the filters take. */
export const takenPeriod = (photo) => photo.taken_at?.slice(0, { year: 4, month: 7 }[photo.taken_precision] ?? 10) ?? "";
export const takenOn = (photo) => period(takenPeriod(photo));
export const hasTimeOfDay = (photo) => !["year", "month", "day"].includes(photo.taken_precision);

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

/** Seconds as a player shows them: 0:07, 12:34 or 1:02:03. */
export function clockTime(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, number)) / 3));
  const amount = (number / 1000 ** power).toLocaleString([], { maximumSignificantDigits: 3 });
  return `${amount} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export const sizeOf = (photo) => (photo.width && photo.height ? `${photo.width} × ${photo.height}` : "");
export const joinWithDots = (...parts) => parts.flat().filter(Boolean).join(" · ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
