import * as api from "../lib/api.js";
import { lineChart } from "../lib/chart.js";
import { GREY } from "../lib/colours.js";
import { askText, button, field, filters, input, select, valuesOf } from "../lib/controls.js";
import { addStyles, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { follow } from "../lib/jobs.js";
import { card, columns, header, link } from "../lib/layout.js";
import { deferred, empty, notify } from "../lib/states.js";
import { fitted, sketchPad } from "../parts/sketch.js";

export const menu = { title: "Shapes", path: "/shapes", order: 80 };
export const routes = { "/shapes": shapes };

addStyles(new URL("../styles/shapes.css", import.meta.url));

const MATCHES = 12;
const WEEK_MS = 7 * 86_400_000;
// `scale` turns the API's unit into the one shown, and `path` is where a match has its own view.
const SOURCES = {
  segment_elevation: { title: "Segments' elevation", unit: "m", scale: 1, path: "/segments" },
  activity_elevation: { title: "Activities' elevation", unit: "m", scale: 1, path: "/activities" },
  activity_speed: { title: "Activities' speed", unit: "km/h", scale: 3.6, path: "/activities" },
  activity_pace: { title: "Activities' pace", unit: "min/km", scale: 1 / 60, path: "/activities" },
  weekly_distance: { title: "Athletes' weekly distance", unit: "km", scale: 1 / 1000 },
};
const MEASURES = [
  ["dtw", "DTW: timing may differ"],
  ["euclidean", "Euclidean: point by point"],
  ["frechet", "Fréchet: the worst gap"],
  ["pearson", "Pearson: correlation"],
  ["spearman", "Spearman: order of values"],
];

async function shapes() {
  const lists = ["standard-archetypes", "archetypes"].map((kind) => api.all(`/v1/shapes/${kind}`));
  const known = (await Promise.all(lists)).flat();
  const chooser = select("archetype", known.map(({ name }, index) => [index, format.words(name)]));
  const pad = sketchPad("The shape that is sought. Drag across it to draw.", () => {
    chooser.selectedIndex = -1;
    results.reload();
  });
  const choose = () => pad.show(known[chooser.value].shape);
  chooser.addEventListener("change", () => (choose(), results.reload()));
  chooser.value = known.findIndex(({ name }) => name === "rise");
  choose();

  const save = async () => {
    const name = await askText("Save this shape", "Name", "Save");
    if (name === null) return;
    const saved = await api.post("/v1/shapes/archetypes", { name, shape: pad.values() });
    chooser.add(h("option", { value: known.push(saved) - 1, selected: true }, saved.name));
    notify(`Saved as ${saved.name}.`);
  };
  const options = searchOptions(() => results.reload());
  const results = deferred(() => matches(pad.values(), valuesOf(options)), "Searching…");
  const tools = h("div", { class: "fields" }, field("Start from", chooser), button("Save", save));
  return [
    header("Shapes", { about: "Draw a shape, and see what follows it at any level and size." }),
    columns(card("Shape", pad, tools), card("Search", options)),
    results,
  ];
}

function searchOptions(onChange) {
  const amount = { type: "number", min: 0, step: "any" };
  const stretch = field("", input("stretch", { ...amount, placeholder: "The whole series" }));
  const range = field("", input("range", { ...amount, placeholder: "0" }));
  const sources = Object.entries(SOURCES).map(([kind, { title }]) => [kind, title]);
  const form = filters([
    field("Among", select("source", sources)),
    field("Athlete", input("athlete", { placeholder: "Everyone" })),
    field("Measure", select("measure", MEASURES)),
    stretch,
    range,
  ], () => (showUnits(), onChange()));
  const showUnits = () => {
    const { path, unit } = SOURCES[valuesOf(form).source] ?? SOURCES.segment_elevation;
    stretch.firstChild.textContent = `Best stretch of (${path ? "km" : "weeks"})`;
    range.firstChild.textContent = `Varying by at least (${unit})`;
  };
  showUnits();
  form.classList.add("shape-options");
  return form;
}

async function matches(shape, { source: kind = "segment_elevation", ...chosen }) {
  const source = SOURCES[kind];
  const stretch = Number(chosen.stretch);
  let answer = await api.post("/v1/shapes/search", {
    shape,
    source: { kind, athlete: chosen.athlete || null },
    measure: chosen.measure,
    k: MATCHES,
    min_range: Number(chosen.range) / source.scale,
    ...(stretch && (source.path ? { stretch_m: stretch * 1000 } : { stretch })),
  });
  if (answer.state) answer = await resultOf(answer);
  if (answer.items.length === 0) {
    return empty("Nothing to compare with", "Upload activities, or widen the search.");
  }
  const cards = answer.items.map((match) => matchCard(match, shape, source));
  return h("div", { class: "shape-matches" }, cards);
}

async function resultOf({ id }) {
  const { result, error } = await follow(id);
  if (result) return result;
  throw new api.ApiError(422, error?.code, error?.detail ?? "The search was cancelled.");
}

function matchCard(match, shape, { unit, scale, path }) {
  const y = match.values.map((value) => value * scale);
  const [first, last] = path ? [match.start_m, match.end_m] : weeksOf(match);
  const x = fitted([0, 1], y.length, first, last);
  const drawn = fitted(shape, y.length, Math.min(...y), Math.max(...y));
  const chart = lineChart({
    title: `Distance ${format.number(match.distance, 2)}`,
    height: 120,
    series: [{ name: `Found (${unit})`, x, y }, {
      name: "Drawn",
      x,
      y: drawn,
      colour: GREY,
      dash: [2, 2],
    }],
    formatX: path ? format.distance : (week) => format.date(week * WEEK_MS),
  });
  const name = path ? link(match.name ?? `Activity ${match.id}`, `${path}/${match.id}`) : match.id;
  return card(name, chart);
}

const weeksOf = (match) => [match.start_week, match.end_week].map((day) => new Date(day) / WEEK_MS);
