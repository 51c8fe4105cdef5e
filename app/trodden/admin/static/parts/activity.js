// An activity with its fixes.
import * as api from "../lib/api.js";
import { ask, field, input, select, sportField } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";

export const activityName = ({ id, name, sport }) => name ?? `${format.words(sport)} ${id}`;

/** `line` has a position for each fix, so the API's indices fit it. It is null with no positions. */
export async function loadActivity(id) {
  const path = `/v1/activities/${id}`;
  const [activity, streams] = await Promise.all([api.get(path), api.get(`${path}/streams`)]);
  const position = (lon, at) => [lon, streams.lat[at], streams.ele_m[at]].filter(Number.isFinite);
  const line = streams.lon.length > 1 && streams.lon[0] !== null ? streams.lon.map(position) : null;
  return { activity, streams, line };
}

const VISIBILITIES = [["", "As it is"], ["private", "Private"], ["public", "Public"]];

/** Asks for another sport, vehicle or visibility, and gives it to each. False if it is cancelled. */
export async function changeActivities(activities) {
  const [only] = activities.length === 1 ? activities : [];
  const about = "Efforts, coverage, legs and driver profiles are worked out again.";
  const what = only ? activityName(only) : `${activities.length} activities`;
  const answer = await ask(`Change ${what}`, [
    sportField("As it is", { value: only?.sport }),
    field("Vehicle", input("vehicle", { placeholder: "As it is", value: only?.vehicle })),
    field("Visibility", select("visibility", VISIBILITIES, { value: only?.visibility })),
    h("p", { class: "muted" }, about),
  ], "Save");
  if (answer === null) return false;
  const changed = Object.entries(answer).filter(([name, to]) => to && to !== only?.[name]);
  for (const { id } of activities) {
    await api.patch(`/v1/activities/${id}`, Object.fromEntries(changed));
  }
  return true;
}
