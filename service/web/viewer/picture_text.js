// The lines of text that were read in a picture, and which of them the search matched.

import { copyText } from "../clipboard.js";
import { element } from "../dom.js";
import { action } from "../notice.js";

const SAME_EDGE = 0.01; // As a share of the picture.

const edgesOf = ([left, top, width, height]) => [left, top, left + width, top + height];
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** The indexes of the lines that the result's `region` is drawn round, or that have the words asked for. */
export function matchedLines({ text: lines = [], text_regions: boxes = [], region }, state) {
  const indexes = [...lines.keys()];
  const filterWords = wordsOf(state.text);
  const phrase = wordsOf(state.q).join(" ");
  const hasWords = (words) =>
    filterWords.some((word) => words.includes(word)) || (phrase && ` ${words.join(" ")} `.includes(` ${phrase} `));
  const boxed = region ? linesBoxedBy(edgesOf(region), boxes.map(edgesOf)) : [];
  return indexes.filter((index) => boxed.includes(index) || hasWords(wordsOf(lines[index])));
}

/** None if the region only happens to hold some lines, as one round an object may. */
function linesBoxedBy(region, lines) {
  const [left, top, right, bottom] = region;
  const isInside = (line) =>
    line[0] > left - SAME_EDGE && line[1] > top - SAME_EDGE && line[2] < right + SAME_EDGE && line[3] < bottom + SAME_EDGE;
  const inside = [...lines.keys()].filter((index) => isInside(lines[index]));
  const isTight = region.every((edge, side) => inside.some((index) => Math.abs(lines[index][side] - edge) < SAME_EDGE));
  return isTight ? inside : [];
}

export function textLines(lines, matched) {
  const text = element("div", { id: "picture-text" }, lines.map((line, index) =>
    element("div", { dir: "auto" }, matched.includes(index) ? element("mark", {}, line) : line)));
  return [action("Copy text", () => copyText(text), ""), text];
}
