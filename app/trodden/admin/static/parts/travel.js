// Travel by mode and by hour, of an area or of one person.
import { barChart, lineChart } from "../lib/chart.js";
import * as format from "../lib/format.js";
import { facts } from "../lib/layout.js";
import { COLOURS } from "./legs.js";

const HOURS = [...Array(24).keys()];

export const split = (travel) => [
  facts({
    Distance: format.distance(travel.distance_m),
    Time: format.duration(travel.duration_s),
    "CO₂e": `${format.number(travel.co2e_kg, 1)} kg`,
  }),
  barChart(
    travel.modes.map(({ mode, distance_share: value }) => (
      { label: format.words(mode), value, text: format.percent(value), colour: COLOURS[mode] }
    )),
    1,
  ),
];

export function byHour(travel) {
  const legsAt = (mode, hour) =>
    travel.hours.find((each) => each.hour === hour)?.modes.find((each) => each.mode === mode)
      ?.legs ?? (travel.withheld_hours.includes(mode) ? null : 0);
  const series = travel.modes.map(({ mode }) => (
    {
      name: format.words(mode),
      x: HOURS,
      y: HOURS.map((hour) => legsAt(mode, hour)),
      colour: COLOURS[mode],
    }
  ));
  return lineChart({
    title: "Legs",
    series,
    includeY: [0],
    formatX: (hour) => `${Math.round(hour)}:00`,
  });
}
