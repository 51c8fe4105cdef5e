// A table with many tracks in it, and the choice of the columns that tell them apart.
import * as api from "../lib/api.js";
import { ask, field, select, sportField } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { muted } from "../lib/layout.js";
import { table } from "../lib/tables.js";

const HEAD_BYTES = 2 ** 21;
const TEXT_TABLE = /\.(csv|tsv|txt)$/i;
// What a column may name, and the titles that make it the first choice.
const ROLES = {
  athlete: ["Athlete or driver", /driver|user|athlete|rider|person/i],
  vehicle: ["Vehicle", /veh|car|truck|bus|van|taxi|bike|fahrzeug|device|unit|asset|tracker|plate/i],
  trip: ["Trip", /./],
};

/** The start of a text tells its columns, but a packed file must be sent whole. */
export async function columnsOf(file) {
  const sent = TEXT_TABLE.test(file.name) ? file.slice(0, HEAD_BYTES) : file;
  return (await api.upload("/v1/imports/columns", sent)).items;
}

/** The columns of a file that can be seen at a glance to hold several tracks, or else null. */
export async function fleetColumns(file) {
  if (!TEXT_TABLE.test(file.name)) return null;
  const columns = await columnsOf(file);
  return columns.some((each) => each.identifies && each.examples.length > 1) ? columns : null;
}

export const needsColumns = ({ detail }) => detail.includes("split_by");

/** Asks, and gives the columns `{athlete, vehicle, trip}` and the `sport`, or else null. */
export function chooseColumns(file, columns) {
  const labels = columns.filter((each) => each.reading === null);
  const likely = new Set(labels.filter((each) => each.identifies).map(({ name }) => name));
  const fields = Object.entries(ROLES).map(([role, [label, pattern]]) => {
    const value = [...likely].find((name) => pattern.test(name));
    likely.delete(value);
    return field(label, select(role, [["", "None"], ...labels.map(({ name }) => name)], { value }));
  });
  // Only a drive may have speeds and no positions.
  const placed = columns.some((each) => each.reading === "lat" && each.examples.length > 0);
  const driven = !placed && columns.some((each) => each.reading === "speed_mps");
  fields.push(sportField("As in the form", { value: driven ? "drive" : "" }));
  const shown = table([
    { title: "Column", cell: (each) => each.name },
    { title: "Begins", cell: (each) => muted(each.examples.join(", ")), wide: true },
  ], [...labels, ...columns.filter((each) => each.reading !== null)]);
  return ask(`Which columns tell the tracks of ${file.name} apart?`, [
    h("div", { class: "fields" }, fields),
    h("div", { class: "scrolling" }, shown),
  ], "Import");
}

/** An import's options, with the chosen columns. A trip's number must not name its vehicle. */
export const withColumns = (options, { athlete, vehicle, trip, sport }) => ({
  ...options,
  sport: sport || options.sport,
  athlete_column: athlete,
  vehicle_column: vehicle,
  vehicle: options.vehicle || (athlete || vehicle ? null : options.athlete),
  split_by: [...new Set([vehicle, athlete, trip])],
});
