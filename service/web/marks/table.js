// Marks as the table that `likeness evaluate` and `likeness train` read.

const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read UTF-8.

export function tableOf(marks) {
  const rows = marks.map((mark) => `${cell(fileOf(mark))},${cell(mark.caption)},${Number(mark.right)},${mark.id}`);
  return `${BYTE_ORDER_MARK}${["file,caption,relevance,id", ...rows].join("\r\n")}\r\n`;
}

/** A reader takes a backslash for a separator and trims a cell, so such files go by their ids. */
const fileOf = ({ id, path }) => (/^\/.*\\|\r|\s$/s.test(path) ? id : path);

/** In quotation marks, a sentence that starts like a formula means the same and is not one. */
function cell(text) {
  const trimmed = text.trim();
  const safe = /^[=+\-@＝＋－＠]/.test(trimmed) ? `'${trimmed}'` : trimmed;
  return `"${safe.replaceAll('"', '""')}"`;
}
