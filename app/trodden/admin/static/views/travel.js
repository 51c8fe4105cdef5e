import * as api from "../lib/api.js";
import { dateFields, timeZoneButton } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { lineString } from "../lib/geometry.js";
import { card, header, link, muted, withMap } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";
import { areaMap, byArea } from "../parts/areas.js";
import { showLegs } from "../parts/legs.js";
import { byHour, split } from "../parts/travel.js";

export const menu = { title: "Travel", path: "/travel", order: 60 };
export const routes = { "/travel": city };

async function city() {
  const actions = [link("One person", "/travel/person"), link("Model and stops", "/mode-models")];
  const title = header("Travel", { about: "How people move in an area.", actions });
  return [title, byArea(await api.all("/v1/areas"), [dateFields(), timeZoneButton()], areaTravel)];
}

async function areaTravel(area, period) {
  const timezone = format.TIME_ZONE;
  const travel = await api.get(`/v1/areas/${area.id}/travel`, { ...period, timezone });
  const few = `fewer than ${travel.fewest_people} people`;
  const hidden = `Modes that ${few} used are withheld, from the totals and shares too.`;
  if (travel.modes.length === 0) {
    const why = travel.withheld ? ["Too little travel", hidden] : ["No travel", "Try other dates."];
    return card(null, empty(...why));
  }
  const gaps = `A gap is an hour that is withheld, or that had ${few}.`;
  const map = areaMap(area);
  const lines = travel.flows.map((flow) =>
    lineString([flow.origin, flow.destination].map(({ lon, lat }) => [lon, lat]))
  );
  map.lines("flows", lines, { label: "Flows" });
  return withMap(
    map,
    card("Modal split", split(travel), travel.withheld && muted(hidden)),
    card("By hour", byHour(travel), travel.withheld_hours.length > 0 && muted(gaps)),
    travel.flows.length > 0 && card("Flows", flows(travel.flows)),
  );
}

function flows(found) {
  const place = ({ name, lon, lat }) => name ?? `${lat.toFixed(3)}, ${lon.toFixed(3)}`;
  return table([
    { title: "From", cell: (flow) => place(flow.origin) },
    { title: "To", cell: (flow) => place(flow.destination) },
    { title: "Trips", cell: (flow) => format.number(flow.trips), numeric: true },
    { title: "By", cell: (flow) => Object.keys(flow.modes).map(format.words).join(", ") },
  ], found);
}

export async function activityPanel(activity, { map }) {
  // A ride or a run is one known mode, and its line belongs to its efforts.
  if (activity.sport !== "other" && !activity.sport_inferred) return null;
  const legs = await api.all(`/v1/activities/${activity.id}/legs`);
  return legs.length > 0 ? card("Legs", showLegs(legs, map)) : null;
}
