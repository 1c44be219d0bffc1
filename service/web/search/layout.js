// Packs photos into rows that fill the width. Arithmetic only: it touches no element.

const GAP = 4;
const HEADING = 52;
const SECTION_GAP = 24;
const LEAST_SECTION_WIDTH = 140; // Room for a month's name.

const ratioOf = ({ width, height }) => (width && height ? Math.min(3, Math.max(0.5, width / height)) : 1);

/**
 * Gives a box for each photo, in order, and one for each titled section.
 * Until `ended`, an unfinished last row is held back, so that nothing placed ever moves.
 */
export function layOut(sections, width, ended) {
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
    if (section.shares && natural <= width) {
      if (!whole) break;
      const room = Math.max(natural, LEAST_SECTION_WIDTH);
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
    for (const row of rowsOf(ratios, width, target)) {
      if (row.full || whole) place(row.ratios, 0, bottom, row.height);
    }
  }
  return { boxes, headings, height: bottom };
}

const sum = (numbers) => numbers.reduce((total, it) => total + it, 0);

function* rowsOf(ratios, width, target) {
  const heightOf = (row) => (width - GAP * (row.length - 1)) / sum(row);
  let row = [];
  for (const ratio of ratios) {
    const longer = [...row, ratio];
    // A row ends where its height comes nearest the target, as a proportion.
    if (row.length && heightOf(row) * heightOf(longer) < target ** 2) {
      yield { ratios: row, height: heightOf(row), full: true };
      row = [ratio];
    } else row = longer;
  }
  if (row.length) yield { ratios: row, height: heightOf(row) < target * 1.25 ? heightOf(row) : target, full: false };
}
