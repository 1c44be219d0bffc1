// Checks the two date filters, each a year, a month or a day.

import { period } from "../format.js";

const EXAMPLES = "Write a year, a month or a day, as in 2019, 2019-07 or 2019-07-14.";

function isValid(text) {
  const day = `${text}-01-01`.slice(0, 10);
  const date = new Date(day);
  return /^(?!0000)\d{4}(-\d\d){0,2}$/.test(text) && !Number.isNaN(date.getTime()) && date.toISOString().startsWith(day);
}

/** `{field, message}` if something is wrong, or else null. */
export function dateProblem({ taken_from: from, taken_to: to }) {
  if (from && !isValid(from)) return { field: "taken_from", message: EXAMPLES };
  if (to && !isValid(to)) return { field: "taken_to", message: EXAMPLES };
  // July 2019 is not after 2019, so the two are compared as far as both go.
  if (!from || !to || from.slice(0, to.length) <= to.slice(0, from.length)) return null;
  return { field: "taken_to", message: `“Until” (${period(to)}) is before “From” (${period(from)}).` };
}
