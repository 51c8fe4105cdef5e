import * as api from "../lib/api.js";
import { lineChart } from "../lib/chart.js";
import { BLUE, VERMILION } from "../lib/colours.js";
import { button, field, filters, input, select, valuesOf } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { card, caution, facts, header, link, muted, row, withMap } from "../lib/layout.js";
import { deferred, empty } from "../lib/states.js";
import { longTable, pagedTable } from "../lib/tables.js";
import { areaMap, byArea } from "../parts/areas.js";
import { athleteField, athleteNamed, athletePath } from "../parts/athletes.js";

export const menu = { title: "Coverage", path: "/coverage", order: 50 };
export const routes = { "/coverage": coverage };

const PROFILES = { foot: "On foot", bike: "By bike", car: "By car" };
const COUNTED = [["all", "All activities"], ["public", "What athletes see"]];
const STREETS = [["left", "Left to do"], ["done", "Done"], ["begun", "Done or begun"]];
const LISTED = 10;
// A district's boundary runs a little beyond the outermost street of its own extract.
const WHOLE_SHARE = 0.9;

const percent = (each) => format.percent(each.percent / 100, 1);
const mostCovered = (found) => found.reduce((a, b) => b.percent > a.percent ? b : a, found[0]);

async function coverage() {
  const title = header("Coverage", { about: "Which streets of an area an athlete has done." });
  const [areas, networks] = await Promise.all([api.all("/v1/areas"), api.all("/v1/networks")]);
  if (networks.length === 0) {
    return [title, card(null, empty("No network", link("Import an extract", "/networks")))];
  }
  const fields = [
    athleteField("The leader"),
    field("Means", select("profile", [["", "Whichever covers most"], ...Object.entries(PROFILES)])),
    field("Ranking counts", select("counted", COUNTED)),
  ];
  const show = (area, values) =>
    areaCoverage(area, values).catch((error) => {
      if (error.code !== "no_network") throw error;
      return beyondNetworks(area);
    });
  return [title, byArea(areas, fields, show)];
}

const beyondNetworks = ({ name }) =>
  card(
    null,
    empty(`No streets of ${name} are known`, link("Import an extract", "/networks"), " of it."),
  );

async function areaCoverage(area, { athlete: typed, profile, counted }) {
  const profiles = profile ? [profile] : Object.keys(PROFILES);
  const raw = counted !== "public";
  const athlete = await athleteNamed(typed) ?? await leader(area, profiles, raw);
  const map = areaMap(area);
  if (athlete === undefined) {
    const advice = raw ? "No such activity follows a street here." : "No public activity does.";
    return withMap(map, card(null, empty("Nobody has covered any of it", advice)));
  }
  const path = `${athletePath(athlete)}/coverage`;
  const summaries = await Promise.all(
    profiles.map((profile) => api.get(path, { area_id: area.id, profile })),
  );
  if (summaries.every((each) => each.total_m === 0)) return beyondNetworks(area);
  const summary = mostCovered(summaries.filter((each) => each.total_m > 0));
  const at = (changes) => ({
    area: area.id,
    athlete,
    profile: summary.profile,
    counted,
    ...changes,
  });
  const others = summaries.filter((each) => each !== summary && each.percent > 0).map((each) =>
    link(`${PROFILES[each.profile]}: ${percent(each)}`, "/coverage", at({ profile: each.profile }))
  );
  return withMap(
    map,
    summary.mapped_share < WHOLE_SHARE &&
      caution("The area reaches beyond the imported network. Only streets within it count."),
    await athleteCards(map, athlete, area, summary, others),
    card("Ranking", ranking(area, summary.profile, raw, at)),
  );
}

async function leader({ id }, profiles, raw) {
  const firsts = await Promise.all(
    profiles.map((profile) => api.get(`/v1/areas/${id}/ranking`, { profile, raw, limit: 1 })),
  );
  return mostCovered(firsts.flatMap((page) => page.items))?.athlete;
}

async function athleteCards(map, athlete, area, summary, others) {
  const path = `${athletePath(athlete)}/coverage`;
  const query = { area_id: area.id, profile: summary.profile };
  const [{ features }, days] = await Promise.all([
    api.get(`${path}/lines`, query),
    api.all(`${path}/progress`, { ...query, timezone: format.TIME_ZONE }),
  ]);
  const inState = (state) => features.filter(({ properties }) => properties.state === state);
  const missing = { colour: VERMILION, width: 2, dash: [2, 1], label: "Missing" };
  map.lines("missing", inState("missing"), missing);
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
  const title = `${athlete}, ${PROFILES[summary.profile].toLowerCase()}`;
  const also = others.length > 0 && row(muted("Also"), others);
  return [
    card(title, totals, also, days.length > 1 && progress(days), downloads),
    card("Streets", streets(map, summary.streets, features)),
  ];
}

const progress = (days) =>
  lineChart({
    title: "Progress, %",
    series: [{
      name: "Covered",
      x: days.map(({ date }) => Date.parse(date)),
      y: days.map((day) => day.percent),
    }],
    includeY: [0],
    formatX: format.day,
    formatY: (value) => format.percent(value / 100),
  });

function streets(map, all, features) {
  const left = (street) => street.total_m - street.covered_m;
  const tests = {
    left: (each) => left(each) >= 1,
    done: (each) => left(each) < 1 && each.covered_m > 0,
    begun: (each) => each.covered_m > 0,
  };
  const show = ({ name }) => {
    map.fit(features.filter(({ properties }) => properties.name === name));
    map.element.scrollIntoView({ block: "nearest" });
  };
  const nameOf = ({ name }) => name ?? "Unnamed ways";
  const columns = [
    { title: "Street", cell: (each) => button(nameOf(each), () => show(each), { kind: "small" }) },
    { title: "Done", cell: (each) => format.distance(each.covered_m), numeric: true },
    { title: "Missing", cell: (each) => format.distance(left(each)), numeric: true },
  ];
  const lists = STREETS.map(([key, label]) => [key, `${label} (${all.filter(tests[key]).length})`]);
  const chosen = filters([
    field("List", select("streets", lists)),
    field("Street", input("street", { type: "search" })),
  ], () => list.reload());
  const list = deferred(() => {
    const { streets = "left", street } = valuesOf(chosen);
    const size = streets === "left" ? left : (each) => each.covered_m;
    const found = all.filter(tests[streets])
      .filter((each) => nameOf(each).toLowerCase().includes(street.toLowerCase()))
      .sort((a, b) => size(b) - size(a));
    return found.length > 0 ? longTable(columns, found, LISTED) : muted("No such street.");
  });
  return [chosen, list];
}

const ranking = ({ id }, profile, raw, at) => [
  pagedTable({
    path: `/v1/areas/${id}/ranking`,
    query: () => ({ profile, raw, limit: LISTED }),
    columns: [
      { title: "Rank", cell: (each) => each.rank, numeric: true },
      { title: "Athlete", cell: ({ athlete }) => link(athlete, "/coverage", at({ athlete })) },
      { title: "Covered", cell: percent, numeric: true },
    ],
    ifEmpty: () => muted("Nobody is ranked."),
  }),
  muted(
    raw
      ? "Private activities and privacy zones count here, so this is not for publishing."
      : "Public activities count, outside privacy zones.",
  ),
];
