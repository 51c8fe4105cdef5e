import * as api from "../lib/api.js";
import { lineChart } from "../lib/chart.js";
import { GREY } from "../lib/colours.js";
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { card, columns, header, link } from "../lib/layout.js";
import { refresh, remember } from "../lib/router.js";
import { deferred, empty, notify } from "../lib/states.js";
import { askAbout, seriesLink, shapeQuery, sourceFields, sourceOf } from "../parts/series.js";
import { fitted, sketchPad } from "../parts/sketch.js";

export const menu = { title: "Shapes", path: "/shapes", order: 80 };
export const routes = { "/shapes": shapes };

const { button, field, input, select, valuesOf } = controls;
const SAVED = "/v1/shapes/archetypes";
const MATCHES = 12;
const WEEK_MS = 7 * 86_400_000;
const MEASURES = [
  ["dtw", "DTW: timing may differ"],
  ["euclidean", "Euclidean: point by point"],
  ["frechet", "Fréchet: the worst gap"],
  ["pearson", "Pearson: correlation"],
  ["spearman", "Spearman: order of values"],
];

/** The shape lives in the address: as `drawn` values, or as the one that it starts `from`. */
async function shapes({ drawn = "", from = "rise" }) {
  const [standard, saved] = await Promise.all([
    api.all("/v1/shapes/standard-archetypes"),
    api.all(SAVED),
  ]);
  const known = new Map([
    ...standard.map((each) => [each.name, { ...each, label: format.words(each.name) }]),
    ...saved.map((each) => [`${each.id}`, { ...each, label: each.name }]),
  ]);
  const points = /^\d+(-\d+)+$/.test(drawn) ? drawn.split("-").map(Number) : null;
  const start = points ? undefined : known.get(from) ?? known.get("rise");
  const names = [["", "Drawn"], ...[...known].map(([key, { label }]) => [key, label])];
  const chooser = select("from", names, { value: start ? start.id ?? start.name : "" });
  chooser.options[0].disabled = true;
  const startFrom = (key) => refresh(remember({ from: key, drawn: null }));
  chooser.addEventListener("change", () => startFrom(chooser.value));
  const pad = sketchPad("The shape that is sought. Drag across it to draw.", () => {
    remember({ drawn: shapeQuery(pad.values()), from: null });
    chooser.value = "";
    changes.forEach((each) => each.remove());
    results.reload();
  });
  pad.show(points ?? start.shape);

  const save = async () => {
    const name = await controls.askText("Save this shape", "Name", "Save");
    if (name === null) return;
    startFrom((await api.post(SAVED, { name, shape: pad.values() })).id);
    notify(`Saved as ${name}.`);
  };
  const changes = start?.id === undefined ? [] : changesOf(start);
  const options = searchOptions(() => results.reload());
  const results = deferred(() => matches(pad.values(), valuesOf(options)), "Searching…");
  const tools = [field("Start from", chooser), button("Save", save), changes];
  return [
    header("Shapes", {
      about: "Draw a shape, and see what follows it at any level and size.",
      actions: link("Sort into groups", "/shapes/groups"),
    }),
    columns(card("Shape", pad, h("div", { class: "fields" }, tools)), card("Search", options)),
    results,
  ];
}

function changesOf({ id, name }) {
  const path = `${SAVED}/${id}`;
  const remove = () => api.remove(path).then(refresh);
  return [
    controls.renameButton(name, (name) => api.patch(path, { name }).then(refresh)),
    controls.dangerButton("Delete", `Delete ${name}?`, "Nobody can search by it then.", remove),
  ];
}

function searchOptions(onChange) {
  const amount = { type: "number", min: 0, step: "any" };
  const stretch = field("", input("stretch", { ...amount, placeholder: "The whole series" }));
  const range = field("", input("range", { ...amount, placeholder: "0" }));
  const form = controls.filters([
    sourceFields(),
    field("Measure", select("measure", MEASURES)),
    stretch,
    range,
  ], () => (showUnits(), onChange()));
  const showUnits = () => {
    const { path, unit } = sourceOf(valuesOf(form));
    stretch.firstChild.textContent = `Best stretch of (${path ? "km" : "weeks"})`;
    range.firstChild.textContent = `Varying by at least (${unit})`;
  };
  showUnits();
  form.classList.add("shape-options");
  return form;
}

async function matches(shape, chosen) {
  const source = sourceOf(chosen);
  const stretch = Number(chosen.stretch);
  const answer = await askAbout(chosen, "search", {
    shape,
    measure: chosen.measure,
    k: MATCHES,
    min_range: Number(chosen.range) / source.scale,
    ...(stretch && (source.path ? { stretch_m: stretch * 1000 } : { stretch })),
  });
  if (answer.items.length === 0) {
    const needs = !source.path && " An athlete needs activities over four weeks or more.";
    return empty("Nothing to compare with", "Upload activities, or widen the search.", needs);
  }
  const cards = answer.items.map((match) => matchCard(match, shape, source));
  return h("div", { class: "shape-matches" }, cards);
}

function matchCard(match, shape, { unit, scale, path }) {
  const y = match.values.map((value) => value * scale);
  const [first, last] = path ? [match.start_m, match.end_m] : weeksOf(match);
  const x = fitted([0, 1], y.length, first, last);
  const drawn = fitted(shape, y.length, Math.min(...y), Math.max(...y));
  const chart = lineChart({
    title: `Differs by ${format.number(match.distance, 2)}`,
    height: 120,
    series: [{ name: `Found (${unit})`, x, y }, {
      name: "Drawn",
      x,
      y: drawn,
      colour: GREY,
      dash: [2, 2],
    }],
    formatX: path ? format.distance : (week) => format.day(week * WEEK_MS),
  });
  return card(seriesLink({ path }, match.id, match.name), chart);
}

const weeksOf = (match) => [match.start_week, match.end_week].map((day) => new Date(day) / WEEK_MS);
