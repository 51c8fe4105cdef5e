// The statistics of the original and the candidates side by side, and the choice among them.
import { swatch } from "../lib/colours.js";
import { onKey } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { metres, number, percent } from "../lib/format.js";
import { badge } from "../lib/layout.js";

const SMALLEST_P = 0.001;

const interval = (range) => range?.map((end) => number(end, 1)).join("…") ?? "–";
const pValue = (p) => p !== null && p < SMALLEST_P ? `<${number(SMALLEST_P, 3)}` : number(p, 3);

// A label, what it means, and its value in a validation.
const STATISTICS = [
  ["Passes timed", "Test passes that get an effort", (v) => `${v.matched}/${v.passes}`],
  ["Mean offset", "From the line to the test passes", (v) => metres(v.mean_offset_m)],
  ["95% within", "The offset's 95th percentile", (v) => metres(v.p95_offset_m)],
  ["Hausdorff", "The widest gap, for the median pass", (v) => metres(v.hausdorff_m)],
  ["Fréchet", "The widest gap, taking both in order", (v) => metres(v.frechet_m)],
  ["Progress", "How much of the line the passes cover", (v) => percent(v.progress)],
  ["Jump quality", "Falls as passes leave and return", (v) => percent(v.jump_quality)],
  ["Length", "Of the line", (v) => metres(v.length_m, 0)],
  ["Gain", "The error it takes out, where it differs", (v) => metres(v.gain_m)],
  ["95% interval", "Of the gain, in metres", (v) => interval(v.gain_ci95_m)],
  ["p-value", "Not corrected for the number of candidates", (v) => pValue(v.p_value)],
];

/** The keys 1, 2, ... choose a candidate too. */
export function comparison({ original, candidates, best }, chosen, onChoose) {
  const lines = [original, ...candidates];
  const cell = (tag, { method }, ...content) =>
    h(tag, { class: "numeric", "data-method": method }, content);
  const mark = (method) =>
    element.querySelectorAll("[data-method]").forEach((each) => {
      each.classList.toggle("chosen", each.dataset.method === method);
    });
  const heading = ({ method, style }, index) => {
    const onchange = () => {
      mark(method);
      onChoose(method);
    };
    const radio = index > 0 &&
      h("input", { type: "radio", name: "method", checked: method === chosen, onchange });
    if (radio) onKey(String(index), () => radio.click());
    const mention = method === best && badge("Best", "good");
    return h("label", { title: style.about }, mention, radio, style.label, swatch(style));
  };
  const head = h("tr", null, h("td"), lines.map((each, i) => cell("th", each, heading(each, i))));
  const rows = STATISTICS.map(([label, title, value]) => {
    const values = lines.map((each) => cell("td", each, value(each.validation)));
    return h("tr", null, h("th", { scope: "row", title }, label), values);
  });
  const grid = h("table", null, h("thead", null, head), h("tbody", null, rows));
  const element = h("div", { class: "table comparison" }, grid);
  mark(chosen);
  return [element, glossary(candidates)];
}

function glossary(candidates) {
  const methods = candidates.map(({ style }) => [style.label, style.about]);
  const terms = [...methods, ...STATISTICS].map(([term, meaning]) => [
    h("dt", null, term),
    h("dd", null, meaning),
  ]);
  const summary = h("summary", null, "What the columns and rows mean");
  return h("details", { class: "glossary" }, summary, h("dl", null, terms));
}
