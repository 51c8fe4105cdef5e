import * as api from "../lib/api.js";
import { barChart, lineChart } from "../lib/chart.js";
import { SERIES, VERMILION } from "../lib/colours.js";
import { field, filters, select, valuesOf } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { point } from "../lib/geometry.js";
import { back, card, columns, facts, header, link, muted } from "../lib/layout.js";
import { deferred, empty } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { plain } from "../lib/wording.js";
import { athleteNamed, athletePath } from "../parts/athletes.js";
import { ACCELERATION, gallery, heatmap } from "../parts/heatmap.js";

export const menu = { title: "Drivers", path: "/drivers", order: 70 };
export const routes = { "/drivers": drivers, "/drivers/profile": driver };

const TRAITS = ["city_impatience", "highway_aggression", "local_conditions"];
const RANKINGS = [["fuel_saving_l", "Litres"], ["fuel_saving_percent", "Share of their fuel"]];
const CHARTED_MONTHS = 12;

const saving = ({ fuel_saving_percent: percent, fuel_saving_l: litres }) =>
  percent === null ? "–" : `${format.number(percent, 1)}% · ${format.number(litres, 1)} l`;

const SUMMARY = [
  { title: "Persona", cell: (each) => each.persona?.name ?? "–" },
  { title: "Trips", cell: (each) => format.number(each.trips), numeric: true },
  { title: "Distance", cell: (each) => format.distance(each.distance_m), numeric: true },
  ...TRAITS.map((trait) => ({
    title: format.words(trait),
    cell: (each) => format.number(each.traits[trait], 2),
    numeric: true,
  })),
  { title: "Hard brakes", cell: (each) => format.number(each.hard_brakes), numeric: true },
  { title: "Could save", cell: saving, numeric: true },
];

const driverLink = (athlete, text = athlete) => link(text, "/drivers/profile", { athlete });

function drivers() {
  const chosen = filters(field("Rank by", select("by", RANKINGS)), () => list.reload());
  const list = pagedTable({
    path: "/v1/drivers",
    query: () => valuesOf(chosen),
    columns: [{ title: "Driver", cell: (each) => driverLink(each.athlete) }, ...SUMMARY],
    ifEmpty: () => empty("No drivers", "Upload activities with the sport “drive”."),
  });
  const about = "Those who would save most fuel by driving smoothly come first.";
  const actions = [link("Vehicles", "/vehicles"), link("Fleet model", "/driver-models")];
  return [header("Drivers", { about, actions }), card(null, chosen, list), deferred(leftOut)];
}

async function leftOut() {
  const path = "/v1/refused-drives";
  if ((await api.get(path, { limit: 1 })).items.length === 0) return null;
  const cause = ({ activity_id, detail }) => [
    link("The latest", `/activities/${activity_id}`),
    `: ${plain(detail)}`,
  ];
  const columns = [
    { title: "Driver", cell: (each) => driverLink(each.athlete) },
    { title: "Drives", cell: (each) => format.number(each.total), numeric: true },
    { title: "Why", cell: cause, wide: true },
  ];
  return card(
    "Drives that count in no profile",
    pagedTable({ path, columns, ifEmpty: () => null }),
  );
}

/** Gives the profile, or the reason why these drives have none. */
const profileAt = (path) =>
  api.get(path).catch((error) => {
    if (error.status !== 422 && error.code !== "no_drives") throw error;
    return { refusal: empty("No profile", error.message) };
  });

async function driver({ athlete: typed }) {
  const athlete = await athleteNamed(typed);
  if (athlete === null) return drivers();
  const path = `${athletePath(athlete)}/driver-profile`;
  const profile = await profileAt(path);
  const title = header(athlete, {
    above: back("Drivers", "/drivers"),
    about: profile.persona && `${profile.persona.name}. ${profile.persona.advice}`,
    actions: [
      link("Their drives", "/activities", { athlete, sport: "drive" }),
      link("Their vehicles", "/vehicles", { athlete }),
    ],
  });
  if (profile.refusal) return [title, card(null, profile.refusal)];
  return [
    title,
    card(null, totals(profile)),
    columns(card("Traits", traits(profile)), card("Factors", deferred(() => factors(profile)))),
    card("Time by speed and acceleration", histograms(profile)),
    card("By month", deferred(async () => history(await api.all(`${path}/months`)))),
  ];
}

export async function activityPanel(activity, { map }) {
  if (activity.sport !== "drive") return null;
  const path = `/v1/activities/${activity.id}/driver-profile`;
  const { detail } = await api.get(`${path}/check`);
  if (detail !== null) return card("Driving", empty("No profile", plain(detail)));
  const profile = await api.get(path);
  const places = profile.events
    .filter((event) => event.lon !== null)
    .map(({ lon, lat }) => point([lon, lat]));
  const style = { colour: VERMILION, label: "Hard braking or acceleration" };
  if (places.length) map.points("driving-events", places, style);
  return card(
    "Driving",
    totals(profile),
    traits(profile),
    histograms(profile),
    profile.events.length > 0 && events(profile.events),
    driverLink(activity.athlete, "The driver's profile"),
  );
}

const totals = (profile) => [
  facts({
    Trips: format.number(profile.trips),
    Time: format.duration(profile.duration_s),
    Distance: format.distance(profile.distance_m),
    "Hard brakes": format.number(profile.hard_brakes),
    "Hard accelerations": format.number(profile.hard_accelerations),
    "Smooth driving would save": saving(profile),
  }),
  profile.warnings.map((warning) => h("p", null, muted(plain(warning)))),
];

function traits(profile) {
  const bars = TRAITS.map((trait, index) => {
    const value = profile.traits[trait];
    const text = value === null ? "unknown" : format.number(value, 2);
    return { label: format.words(trait), value: value ?? 0, text, colour: SERIES[index] };
  });
  return barChart(bars, 1);
}

async function factors({ model_id, factors: weights }) {
  if (model_id === null) {
    return empty(
      "No fleet model",
      link("Train one", "/driver-models"),
      " for factors and personas.",
    );
  }
  const { report } = await api.get(`/v1/driver-models/${model_id}`);
  const bars = weights.map((value, index) => ({
    label: report.factors[index].name,
    value,
    text: format.percent(value),
  }));
  return barChart(bars, 1);
}

function histograms({ histogram, model_id }) {
  const { raw, denoised } = histogram;
  const edges = [histogram.speed_edges_mps, histogram.acceleration_edges_mps2];
  const most = Math.max(...raw.flat(), ...denoised.flat());
  return gallery(
    heatmap("As recorded", raw, edges, ACCELERATION, { most }),
    heatmap(model_id === null ? "Smoothed" : "Denoised", denoised, edges, ACCELERATION, { most }),
  );
}

function history(months) {
  if (months.length === 0) return empty("No months", "None of these drives has a date.");
  const x = months.map(({ month }) =>
    12 * Number(month.slice(0, -3)) + Number(month.slice(-2)) - 1
  );
  const formatX = (count) => {
    const whole = Math.round(count);
    return `${Math.floor(whole / 12)}-${String(whole % 12 + 1).padStart(2, "0")}`;
  };
  const series = TRAITS.map((trait, index) => ({
    name: format.words(trait),
    x,
    y: months.map((each) => each.traits[trait]),
    dash: [undefined, [3, 2], [1, 1.5]][index],
  }));
  return [
    // With fewer, the table is short and the axis would name a month twice.
    months.length >= CHARTED_MONTHS &&
    lineChart({ title: "Traits", series, includeY: [0, 1], formatX }),
    table([{ title: "Month", cell: (each) => each.month }, ...SUMMARY], months),
  ];
}

const events = (found) =>
  table([
    { title: "Event", cell: (event) => format.words(event.kind) },
    { title: "After", cell: (event) => format.duration(event.offset_s), numeric: true },
    { title: "From", cell: (event) => format.speed(event.from_mps), numeric: true },
    { title: "To", cell: (event) => format.speed(event.to_mps), numeric: true },
    { title: "Peak", cell: (event) => `${format.number(event.peak_mps2, 1)} m/s²`, numeric: true },
  ], found);
