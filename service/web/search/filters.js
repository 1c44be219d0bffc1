// The filters' form. Its suggestions are fetched when it opens, as they can take a second.

import { current, onAddress, search } from "../address.js";
import { get } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { status } from "../status.js";
import { count } from "../format.js";
import { dateProblem } from "./date_range.js";
import { isListing } from "./query.js";

const MAX_SUGGESTED = 500;
const dialog = byId("filters");
const form = byId("filters-form");
const fields = [...form.elements].filter((field) => field.name);
let facets = { cameras: [], places: [], formats: [] };

export function startFilters() {
  byId("open-filters").onclick = () => open();
  byId("add-without").onclick = () => open(form.elements.without);
  byId("close-filters").onclick = () => dialog.close();
  byId("reset-filters").onclick = () => {
    for (const field of fields) field.value = "";
    showDateProblem(null);
  };
  dialog.onpointerdown = ({ target }) => target === dialog && dialog.close();
  form.onsubmit = apply;
  form.oninput = () => showDateProblem(null);
  onAddress((state, revisited) => {
    byId("add-without").hidden = isListing(state);
    if (revisited) dialog.close();
  });
}

async function open(first) {
  const state = current();
  suggest(state.format);
  for (const field of fields) field.value = [state[field.name]].flat().join(", ");
  dialog.showModal();
  showDateProblem(dateProblem(state));
  if (first) {
    if (first.value) first.value += ", "; // What is typed next is a phrase of its own.
    first.focus();
    first.setSelectionRange(first.value.length, first.value.length);
  }
  facets = await get("/v1/facets").catch(() => facets); // The form works without them.
  suggest(form.elements.format.value);
}

function suggest(format) {
  const options = (all) => all.slice(0, MAX_SUGGESTED).map(({ name, photos }) =>
    element("option", { value: name }, count(photos, "photo")));
  fill(byId("places"), options(facets.places));
  fill(byId("cameras"), options(facets.cameras));
  fill(byId("folder-paths"), status?.folders.map(({ path }) => element("option", { value: path })));
  const formats = new Set(["", ...facets.formats.map(({ name }) => name), format]);
  fill(form.elements.format, [...formats].map((value) =>
    element("option", { value, selected: value === format }, value || "Any")));
}

function showDateProblem(problem) {
  byId("date-problem").textContent = problem?.message ?? "";
  for (const name of ["taken_from", "taken_to"]) form.elements[name].setAttribute("aria-invalid", name === problem?.field);
  if (problem) form.elements[problem.field].focus();
}

function apply(event) {
  event.preventDefault();
  const values = Object.fromEntries(fields.map((field) => [field.name, field.value.trim()]));
  showDateProblem(dateProblem(values));
  if (dateProblem(values)) return;
  dialog.close();
  search({
    ...values,
    without: values.without.split(",").map((phrase) => phrase.trim()),
    near: values.near.replace(/\s/g, ""),
    radius_km: values.near && values.radius_km,
  });
}
