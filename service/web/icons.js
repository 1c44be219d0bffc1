// Line icons on a 24-unit square.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  back: "M19 12H5M11 6l-6 6 6 6",
  calendar: "M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4",
  camera: "M3.5 8h4l1.5-3h6l1.5 3h4v11h-17zM12 10a3.2 3.2 0 1 0 0 6.4 3.2 3.2 0 0 0 0-6.4",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  copies: "M8.5 8.5H20V20H8.5zM15.5 5V4H4v11.5h1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  filters: "M4 7h16M7 12h10M10 17h4",
  folder: "M3.5 5.5h6l2 2.5h9v11h-17z",
  hide: "M3 12c2-4 5-6 9-6s7 2 9 6c-2 4-5 6-9 6s-7-2-9-6M12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M4.5 19.5l15-15",
  info: `${RING}M12 11v5.5M12 7.5v.01`,
  left: "M14.5 6l-6 6 6 6",
  less: `${RING}M8 12h8`,
  more: `${RING}M8 12h8M12 8v8`,
  person: "M12 4.5a3.6 3.6 0 1 0 0 7.2 3.6 3.6 0 0 0 0-7.2M5 20c.6-3.4 3.4-5 7-5s6.4 1.6 7 5",
  photo: "M4 5h16v14H4zM4 16l4.5-4.5L16 19M13.5 16.5l2.5-2.5 4 4M15.5 9v.01",
  pin: "M12 21c4-4 6.5-7.5 6.5-11a6.5 6.5 0 0 0-13 0c0 3.5 2.5 7 6.5 11M12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  play: "M8 5.5v13l10.5-6.5z",
  refresh: "M19.5 13.5a7.5 7.5 0 1 1-1.5-6.2M19 3.5v4.5h-4.5",
  right: "M9.5 6l6 6-6 6",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  select: `${RING}M8 12.3l2.8 2.8 5.2-5.6`,
  sort: "M8 19V5M4.5 8.5L8 5l3.5 3.5M16 5v14M12.5 15.5L16 19l3.5-3.5",
  tag: "M4 4h7.5l9 9-7.5 7.5-9-9zM8.5 8.5v.01",
  text: "M5 6h14M5 10h14M5 14h14M5 18h8",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13M10.2 11v5.5M13.8 11v5.5",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function drawIcons() {
  for (const node of document.querySelectorAll("[data-icon]")) node.prepend(icon(node.dataset.icon));
}
