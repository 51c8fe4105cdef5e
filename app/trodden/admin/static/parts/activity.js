// An activity with its fixes.
import * as api from "../lib/api.js";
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
