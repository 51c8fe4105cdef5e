// Legs as a timeline, a table and lines on a map. A click on any of them corrects the leg.
import * as api from "../lib/api.js";
import { BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, swatch, VERMILION } from "../lib/colours.js";
import { ask, button, field, select } from "../lib/controls.js";
import { addStyles, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, muted, stack } from "../lib/layout.js";
import { notifyFailure } from "../lib/states.js";
import { table } from "../lib/tables.js";

addStyles(new URL("../styles/modes.css", import.meta.url));

export const COLOURS = {
  walk: GREEN,
  bike: PURPLE,
  car: VERMILION,
  bus: ORANGE,
  train: BLUE,
  flight: INK,
  ferry: SKY,
  unknown: GREY,
};
const MODES = Object.keys(COLOURS);

const { clock } = format;
const styleOf = (mode) => ({ colour: COLOURS[mode], width: 4, label: format.words(mode) });

/** `onChange()` follows each correction. */
export function showLegs(legs, map, onChange = () => {}) {
  const element = stack();
  const draw = () => {
    fill(element, legs[0].start_time && timeline(legs, correct), legTable(legs, correct, takeBack));
    for (const mode of MODES) {
      const lines = legs.filter((leg) => leg.mode === mode).map(({ id, geometry }) => ({
        geometry,
        properties: { id },
      }));
      map.lines(`legs-${mode}`, lines, styleOf(mode));
    }
  };

  async function correct(leg) {
    const choice = field(
      "Mode",
      select("mode", MODES.map((mode) => [mode, format.words(mode)]), { value: leg.mode }),
    );
    const answer = await ask(`The leg at ${clock(leg.start_time)}`, [choice, votes(leg)], "Save");
    if (answer === null) return;
    await api.put(`/v1/legs/${leg.id}/label`, answer).then(
      (saved) => Object.assign(leg, saved),
      notifyFailure,
    );
    onChange(draw());
  }

  async function takeBack(leg) {
    await api.remove(`/v1/legs/${leg.id}/label`);
    Object.assign(leg, await api.get(`/v1/legs/${leg.id}`));
    onChange(draw());
  }

  draw();
  map.with((canvas) =>
    canvas.on("click", MODES.map((mode) => `legs-${mode}`), ({ features: [{ properties }] }) => {
      correct(legs.find((leg) => leg.id === properties.id));
    })
  );
  return element;
}

function timeline(legs, correct) {
  const [first, last] = [legs[0].start_time, legs.at(-1).end_time];
  const share = (from, to) =>
    `${100 * (new Date(to) - new Date(from)) / (new Date(last) - new Date(first))}%`;
  const bars = legs.map((leg) => {
    const title = `${format.words(leg.mode)} at ${clock(leg.start_time)}`;
    const [left, width] = [share(first, leg.start_time), share(leg.start_time, leg.end_time)];
    const style = { left, width, background: COLOURS[leg.mode] };
    return h("button", {
      type: "button",
      title,
      "aria-label": title,
      style,
      onclick: () => correct(leg),
    });
  });
  return [
    h("div", { class: "timeline", role: "group", "aria-label": "Timeline" }, bars),
    h("div", { class: "timeline-ends" }, muted(clock(first)), muted(clock(last))),
  ];
}

const legTable = (legs, correct, takeBack) =>
  table([
    { title: "Start", cell: (leg) => clock(leg.start_time) },
    { title: "Mode", cell: (leg) => [swatch(styleOf(leg.mode)), ` ${format.words(leg.mode)}`] },
    { title: "Time", cell: (leg) => format.duration(leg.duration_s), numeric: true },
    { title: "Distance", cell: (leg) => format.distance(leg.distance_m), numeric: true },
    {
      title: "Sure",
      cell: (leg) => leg.corrected ? badge("Corrected", "info") : format.percent(leg.probability),
      numeric: true,
    },
    {
      title: "",
      cell: (leg) =>
        leg.corrected
          ? button("Take back", () => takeBack(leg), { kind: "small" })
          : button("Correct", () => correct(leg), { kind: "small" }),
    },
  ], legs);

const votes = (leg) =>
  table([
    { title: "Clue", cell: ([name]) => format.words(name) },
    { title: "Speaks for", cell: ([, modes]) => modes.join(", ") },
  ], Object.entries(leg.votes));
