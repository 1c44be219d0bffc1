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
  info: `${RING}M12 11v5.5M12 7.5v.01`,
  left: "M14.5 6l-6 6 6 6",
  less: `${RING}M8 12h8`,
  more: `${RING}M8 12h8M12 8v8`,
  photo: "M4 5h16v14H4zM4 16l4.5-4.5L16 19M13.5 16.5l2.5-2.5 4 4M15.5 9v.01",
  pin: "M12 21c4-4 6.5-7.5 6.5-11a6.5 6.5 0 0 0-13 0c0 3.5 2.5 7 6.5 11M12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  refresh: "M19.5 13.5a7.5 7.5 0 1 1-1.5-6.2M19 3.5v4.5h-4.5",
  right: "M9.5 6l6 6-6 6",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  tag: "M4 4h7.5l9 9-7.5 7.5-9-9zM8.5 8.5v.01",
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
