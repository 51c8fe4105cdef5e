import * as api from "../lib/api.js";
import { barChart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { back, card, caution, columns, header, link } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { heatmap, RPM } from "../parts/heatmap.js";

export const under = "/drivers";
export const routes = { "/vehicles": vehicles, "/vehicles/gears": gears };

const perThousandRpm = (gear) => format.number(3600 / gear.rpm_per_mps, 1);
const shift = (point) =>
  point === null ? "–" : [
    `${format.number(point.rpm)} rpm`,
    h("div", { class: "muted" }, format.speed(point.speed_mps)),
  ];

const gearing = ({ gears }) =>
  gears.length > 0 ? `${gears.map(perThousandRpm).join(" · ")} km/h per 1,000 rpm` : "None found";

function vehicles({ athlete }) {
  const list = pagedTable({
    path: "/v1/vehicles",
    query: () => ({ athlete }),
    columns: [
      { title: "Vehicle", cell: ({ vehicle }) => link(vehicle, "/vehicles/gears", { vehicle }) },
      { title: "Transmission", cell: (each) => format.words(each.transmission) },
      { title: "Steady time", cell: (each) => format.duration(each.steady_s), numeric: true },
      { title: "Gears", cell: gearing, wide: true },
    ],
    ifEmpty: () => empty("No vehicles", "Gears need drives with both speed and rpm."),
  });
  const about = athlete && `Driven by ${athlete}.`;
  return [header("Vehicles", { above: back("Drivers", "/drivers"), about }), card(null, list)];
}

async function gears({ vehicle = "" }) {
  const found = await api.get(`/v1/vehicles/${encodeURIComponent(vehicle)}/gears`);
  const about = `Transmission: ${found.transmission}. ${found.reason}`;
  const drives = link("Its drives", "/activities", { vehicle });
  const named = await api.get("/v1/activities", { vehicle, athlete: vehicle, limit: 1 });
  const mixed = `These drives name no vehicle, so all the cars of ${vehicle} count as one. If ` +
    "there are several, select each one's drives under “Its drives”, and name their vehicle.";
  return [
    header(vehicle, { above: back("Vehicles", "/vehicles"), about, actions: drives }),
    named.items.length > 0 && caution(mixed),
    found.gears.length > 0 && card("Gears", gearTable(found.gears)),
    found.histogram &&
    columns(card("Engine", engine(found)), found.factors && card("Factors", factors(found))),
  ];
}

const gearTable = (found) =>
  table([
    { title: "km/h per 1,000 rpm", cell: perThousandRpm, numeric: true },
    { title: "Share of steady time", cell: (gear) => format.percent(gear.share, 1), numeric: true },
    { title: "Shifts up at", cell: (gear) => shift(gear.upshift), numeric: true },
    { title: "Shifts down at", cell: (gear) => shift(gear.downshift), numeric: true },
  ], found);

function engine({ histogram, gears }) {
  const edges = [histogram.speed_edges_mps, histogram.rpm_edges];
  const slopes = gears.map((gear) => gear.rpm_per_mps);
  return heatmap("Time by speed and rpm", histogram.raw, edges, RPM, { slopes });
}

function factors(found) {
  const bars = found.factors.map((value, index) => ({
    label: link(`Vehicle factor ${index + 1}`, "/driver-models"),
    value,
    text: format.percent(value),
  }));
  return barChart(bars, 1);
}
