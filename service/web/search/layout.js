// Packs photos into rows that fill the width. Arithmetic only: it touches no element.

export const HEADING = 52;
const GAP = 4;
const MAX_STRETCH = 1.45;
const SECTION_GAP = 24;
const MIN_SECTION_WIDTH = 140; // Room for a month's name.

const ratioOf = ({ width, height }) => (width && height ? Math.min(3, Math.max(0.5, width / height)) : 1);

/**
 * Gives a box for each photo, in order, and one for each titled section.
 * Until `ended`, the last two rows are held back, so that nothing placed ever moves.
 * A photo whose id is in `rowStarts` starts a row, so that no change above it moves those below.
 */
export function layOut(wholeSections, width, ended, rowStarts) {
  const sections = wholeSections.flatMap((section) => splitAt(section, rowStarts));
  const target = Math.min(230, 84 + width / 10);
  const boxes = [];
  const headings = [];
  let bottom = 0;
  let shelf = null; // The room left beside a short section.

  const place = (ratios, left, top, height) => {
    for (const ratio of ratios) {
      const right = left + ratio * height;
      boxes.push({ left: Math.round(left), top, width: Math.round(right) - Math.round(left), height: Math.round(height) });
      left = right + GAP;
    }
    bottom = Math.max(bottom, top + Math.round(height) + GAP);
  };

  for (const section of sections) {
    const ratios = section.photos.map(ratioOf);
    const whole = ended || section !== sections.at(-1);
    const natural = sum(ratios) * target + GAP * (ratios.length - 1);
    if (rowStarts.has(section.photos[0]?.id)) shelf = null;
    if (section.shares && natural <= width) {
      if (!whole) break;
      const room = Math.max(natural, MIN_SECTION_WIDTH);
      if (!shelf || shelf.left + room > width) shelf = { left: 0, top: bottom };
      headings.push({ ...shelf, width: room, height: HEADING, section });
      place(ratios, shelf.left, shelf.top + HEADING, target);
      shelf.left += room + SECTION_GAP;
      continue;
    }
    shelf = null;
    if (section.title) {
      headings.push({ left: 0, top: bottom, width, height: HEADING, section });
      bottom += HEADING;
    }
    const rows = rowsOf(ratios, width, target);
    for (const row of whole ? balanceLastRows(rows, width, target) : rows.slice(0, -2)) {
      const height = heightOf(row, width);
      const isShort = row === rows.at(-1) && height > target * MAX_STRETCH;
      place(row, 0, bottom, isShort ? target * (rows.length === 1 ? MAX_STRETCH : 1) : height);
    }
  }
  return { boxes, headings, height: bottom };
}

function splitAt(section, rowStarts) {
  const parts = [{ ...section, photos: [] }];
  for (const photo of section.photos) {
    if (rowStarts.has(photo.id) && parts.at(-1).photos.length) parts.push({ photos: [] });
    parts.at(-1).photos.push(photo);
  }
  return parts;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const heightOf = (row, width) => (width - GAP * (row.length - 1)) / sum(row);

/** A row ends where its height comes nearest the target, as a proportion. */
function rowsOf(ratios, width, target) {
  const rows = [];
  for (const ratio of ratios) {
    const row = rows.at(-1);
    if (row && heightOf(row, width) * heightOf([...row, ratio], width) >= target ** 2) row.push(ratio);
    else rows.push([ratio]);
  }
  return rows;
}

/** Shares out the photos of the last two rows, if that fills them, so that none is left alone. */
function balanceLastRows(rows, width, target) {
  const tail = rows.slice(-2).flat();
  const splits = tail.map((_, at) => (at ? [tail.slice(0, at), tail.slice(at)] : [tail]));
  const distortion = (split) => Math.max(...split.map((row) => Math.abs(Math.log(heightOf(row, width) / target))));
  const [best] = splits.sort((a, b) => distortion(a) - distortion(b));
  return best && distortion(best) <= Math.log(MAX_STRETCH) ? [...rows.slice(0, -2), ...best] : rows;
}
