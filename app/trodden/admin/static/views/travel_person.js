// One person's travel: their modal split and trips, and then a day at a time.
import * as api from "../lib/api.js";
import * as controls from "../lib/controls.js";
import { fill } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { back, card, columns, header, link, muted, row, stack, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { go } from "../lib/router.js";
import { deferred, empty } from "../lib/states.js";
import { longTable, table } from "../lib/tables.js";
import { athleteField, athleteNamed, athletePath } from "../parts/athletes.js";
import { showLegs } from "../parts/legs.js";
import { byHour, split } from "../parts/travel.js";

export const under = "/travel";
export const routes = { "/travel/person": person, "/travel/day": day };

const { button, field, filters, input, timeZoneButton, valuesOf } = controls;
const MOST_LEGS = 500;
const DAY_MS = 86_400_000;

const legsOf = (athlete, query) =>
  api.get(`${athletePath(athlete)}/legs`, { timezone: format.TIME_ZONE, ...query });

/** Whoever was named or, failing that, last uploaded something with a date. */
async function traveller(typed) {
  const latest = () =>
    api.get("/v1/activities", { since: "1990-01-01", order: "newest", limit: 1 });
  return await athleteNamed(typed) ?? (await latest()).items[0]?.athlete;
}

const noTravel = (advice) => card(null, empty("No travel", advice));

function person() {
  const fields = [athleteField("The latest"), controls.dateFields(), timeZoneButton()];
  const chosen = filters(fields, () => shown.reload());
  const shown = deferred(() => travelOf(valuesOf(chosen)), "Finding the trips…");
  const title = header("One person's travel", { above: back("Travel", "/travel") });
  return [title, card(null, chosen), shown];
}

async function travelOf({ athlete: typed, ...dates }) {
  const athlete = await traveller(typed);
  if (athlete === undefined) return noTravel("Upload a location history, or some activities.");
  const period = { ...dates, timezone: format.TIME_ZONE };
  const travel = await api.get(`${athletePath(athlete)}/travel`, period);
  if (travel.modes.length === 0) return noTravel(`${athlete} has none in this period.`);
  const { items, next } = await legsOf(athlete, { ...dates, order: "newest", limit: MOST_LEGS });
  // The earliest may be cut short by the limit.
  const trips = tripsOf(items.toReversed()).slice(next === null ? 0 : 1).reverse();
  const when = ([{ start_time, activity_id }]) =>
    start_time === null
      ? link("No date", `/activities/${activity_id}`)
      : link(format.dateTime(start_time), "/travel/day", {
        athlete,
        day: format.isoDate(start_time),
      });
  return [
    columns(
      card(`Modal split of ${athlete}`, split(travel)),
      travel.hours.some((hour) => hour.modes.length > 0) && card("By hour", byHour(travel)),
    ),
    card(
      format.count(travel.trips, "trip"),
      longTable([{ title: "Start", cell: when }, ...TRIP_COLUMNS], trips),
      next !== null &&
        muted(`The latest ${trips.length} are listed. Choose dates for earlier ones.`),
    ),
  ];
}

/** A trip is the legs between two stays. */
const tripsOf = (
  legs,
) => [...Map.groupBy(legs, (leg) => `${leg.activity_id} ${leg.trip}`).values()];
const total = (legs, name) => legs.reduce((sum, leg) => sum + leg[name], 0);
const TRIP_COLUMNS = [
  { title: "By", cell: (legs) => legs.map((leg) => format.words(leg.mode)).join(" › ") },
  { title: "Time", cell: (legs) => format.duration(total(legs, "duration_s")), numeric: true },
  { title: "Distance", cell: (legs) => format.distance(total(legs, "distance_m")), numeric: true },
];

function day() {
  const date = input("day", { type: "date" });
  const fields = [athleteField("The latest"), field("Day", date), timeZoneButton()];
  const chosen = filters(fields, () => shown.reload());
  const shown = deferred(async () => {
    const athlete = await traveller(valuesOf(chosen).athlete);
    date.value ||= athlete && await dayWithTravel(athlete, { order: "newest" }) || "";
    if (!athlete || !date.value) return noTravel("Name somebody who has recorded some.");
    return dayOf(athlete, date.value);
  });
  const about = "Click a leg to correct its mode.";
  const title = header("A person's day", { above: back("Travel", "/travel"), about });
  return [title, card(null, chosen), shown];
}

async function dayWithTravel(athlete, query) {
  const [leg] = (await legsOf(athlete, { ...query, limit: 1 })).items;
  return leg?.start_time ? format.isoDate(leg.start_time) : null;
}

async function dayOf(athlete, day) {
  const shifted = (days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
  const today = { since: day, until: day, timezone: format.TIME_ZONE };
  const legs = await api.all(`${athletePath(athlete)}/legs`, today);
  const earlier = await dayWithTravel(athlete, { until: shifted(-1), order: "newest" });
  const later = await dayWithTravel(athlete, { since: shifted(1) });
  const step = (label, key, to) =>
    button(label, () => go("/travel/day", { athlete, day: to }), { key, disabled: to === null });
  const steps = row(
    step("Earlier day", "k", earlier),
    step("Later day", "j", later),
    link("All their trips", "/travel/person", { athlete }),
  );
  if (legs.length === 0) return [steps, noTravel(`${athlete} has none on ${format.day(day)}.`)];
  const map = new MapView();
  const show = (these) => map.fit(these.map((leg) => leg.geometry));
  show(legs);
  const start = (trip) =>
    button(format.clock(trip[0].start_time), () => show(trip), { kind: "small" });
  const trips = stack();
  const draw = () =>
    fill(trips, table([{ title: "Start", cell: start }, ...TRIP_COLUMNS], tripsOf(legs)));
  draw();
  return [
    steps,
    withMap(map, card(`Trips of ${athlete}`, trips), card("Legs", showLegs(legs, map, draw))),
  ];
}
