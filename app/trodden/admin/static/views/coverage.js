import * as api from "../lib/api.js";
import { lineChart } from "../lib/chart.js";
import { BLUE, PURPLE, VERMILION } from "../lib/colours.js";
import { button, field, input, select } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { card, facts, header, link, muted, row, withMap } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";
import { areaMap, byArea } from "../parts/areas.js";

export const menu = { title: "Coverage", path: "/coverage", order: 50 };
export const routes = { "/coverage": coverage };

const PROFILES = [["", "Automatic"], ["foot", "On foot"], ["bike", "By bike"], ["car", "By car"]];
const LISTED = 10;

const percent = (each) => format.percent(each.percent / 100, 1);

async function coverage() {
  const title = header("Coverage", { about: "Which streets of an area an athlete has done." });
  const [areas, networks] = await Promise.all([api.all("/v1/areas"), api.all("/v1/networks")]);
  if (networks.length === 0) {
    return [title, card(null, empty("No network", link("Import an extract", "/networks")))];
  }
  const fields = [
    field("Athlete", input("athlete", { placeholder: "The leader" })),
    field("Profile", select("profile", PROFILES)),
  ];
  return [title, byArea(areas, fields, areaCoverage)];
}

async function areaCoverage(area, { athlete: named, profile }) {
  const [leaders, paths] = await Promise.all([
    api.get(`/v1/areas/${area.id}/ranking`, { profile, limit: LISTED }),
    api.all(`/v1/areas/${area.id}/suggested-paths`),
  ]);
  const map = areaMap(area);
  const athlete = named || leaders.items[0]?.athlete;
  const own = athlete
    ? await athleteCards(map, athlete, { area_id: area.id, profile })
    : card(null, empty("Name an athlete", "Nobody has a public activity in this area."));
  return withMap(
    map,
    own,
    leaders.items.length > 0 && card("Ranking", ranking(leaders.items, area.id)),
    paths.length > 0 && card("Paths missing from the map", suggestions(map, paths)),
  );
}

async function athleteCards(map, athlete, query) {
  const path = `/v1/athletes/${encodeURIComponent(athlete)}/coverage`;
  const [summary, { features }, days] = await Promise.all([
    api.get(path, query),
    api.get(`${path}/lines`, query),
    api.all(`${path}/progress`, { ...query, timezone: format.TIME_ZONE }),
  ]);
  const inState = (state) => features.filter(({ properties }) => properties.state === state);
  const gaps = inState("missing");
  map.lines("missing", gaps, { colour: VERMILION, width: 2, dash: [2, 1], label: "Missing" });
  map.lines("done", inState("done"), { colour: BLUE, width: 4, label: "Done" });
  const save = (state, type) =>
    api.download(`${path}/lines`, { ...query, state, format: type }, `coverage.${type}`);
  const totals = facts({
    Covered: percent(summary),
    Done: format.distance(summary.covered_m),
    Missing: format.distance(summary.total_m - summary.covered_m),
  });
  const downloads = row(
    button("Missing streets as GPX", () => save("missing", "gpx"), { kind: "small" }),
    button("All as GeoJSON", () => save(null, "geojson"), { kind: "small" }),
  );
  const how = Object.fromEntries(PROFILES)[summary.profile].toLowerCase();
  return [
    card(`${athlete}, ${how}`, totals, days.length > 1 && progress(days), downloads),
    gaps.length > 0 && card("Most left to do", streets(map, summary.streets, gaps)),
  ];
}

const progress = (days) =>
  lineChart({
    title: "Progress, %",
    series: [{
      name: "Covered",
      x: days.map(({ date }) => new Date(`${date}T12:00`).getTime()),
      y: days.map((day) => day.percent),
    }],
    includeY: [0],
    formatX: format.date,
    formatY: (value) => format.percent(value / 100),
  });

function streets(map, all, gaps) {
  const left = (street) => street.total_m - street.covered_m;
  const show = ({ name }) => map.fit(gaps.filter(({ properties }) => properties.name === name));
  return table([
    {
      title: "Street",
      cell: (each) => button(each.name ?? "Unnamed ways", () => show(each), { kind: "small" }),
    },
    { title: "Done", cell: (each) => format.percent(each.covered_m / each.total_m), numeric: true },
    { title: "Missing", cell: (each) => format.distance(left(each)), numeric: true },
  ], all.filter((each) => left(each) >= 1).sort((a, b) => left(b) - left(a)).slice(0, LISTED));
}

const ranking = (leaders, area) => [
  table([
    { title: "Rank", cell: (each) => each.rank, numeric: true },
    {
      title: "Athlete",
      cell: ({ athlete, profile }) => link(athlete, "/coverage", { area, athlete, profile }),
    },
    { title: "Covered", cell: percent, numeric: true },
  ], leaders),
  muted("Public activities count, outside privacy zones."),
];

function suggestions(map, paths) {
  const style = { colour: PURPLE, width: 4, dash: [1, 1], label: "Suggested paths" };
  map.lines("paths", paths.map((each) => each.geometry), style);
  const show = (each) => button("Show", () => map.fit(each.geometry), { kind: "small" });
  return table([
    { title: "Athletes", cell: (each) => each.athlete_count, numeric: true },
    { title: "Length", cell: (each) => format.distance(each.length_m), numeric: true },
    { title: "On the map", cell: show, numeric: true },
  ], paths.slice(0, LISTED));
}
