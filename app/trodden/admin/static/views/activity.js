// One activity: its raw and matched track, its efforts, and why other segments did not match.
import * as api from "../lib/api.js";
import { BLUE, GREEN, INK, ORANGE, VERMILION } from "../lib/colours.js";
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { features } from "../lib/features.js";
import * as format from "../lib/format.js";
import { apiBox, lineString } from "../lib/geometry.js";
import { back, badge, card, facts, header, link, muted, row, withMap } from "../lib/layout.js";
import { boundsOf, MapView } from "../lib/map.js";
import { go, refresh } from "../lib/router.js";
import { deferred, empty } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { plain } from "../lib/wording.js";
import { activityName, changeActivities, loadActivity } from "../parts/activity.js";
import { athleteLink } from "../parts/athletes.js";
import { rulingColumn, timeColumn } from "../parts/efforts.js";
import { elevationChart, pinEnds } from "../parts/lines.js";

export const under = "/activities";
export const routes = { "/activities/:id": activityView };

const { button, field, input } = controls;
const STYLES = {
  road: { label: "Matched to roads", colour: BLUE, width: 6, opacity: 0.55 },
  off_road: { label: "Off the road", colour: ORANGE, width: 6, dash: [1, 0.6] },
  raw: { label: "Raw track", colour: INK, width: 1.8 },
  effort: { colour: GREEN, width: 6, casing: true },
  missed: { label: "Segment", colour: VERMILION, width: 4, dash: [2, 1.2] },
};
// Each is explained by a request of its own.
const EXPLAINED_AT_ONCE = 10;

async function activityView({ id }) {
  const { activity, streams, line } = await loadActivity(id);
  const map = new MapView("The activity's track");
  const panels = (await features()).filter((module) => module.activityPanel)
    .map(({ activityPanel }) => deferred(() => activityPanel(activity, { map, streams })));
  const top = header(activityName(activity), {
    above: back("Activities", "/activities"),
    about: [athleteLink(activity.athlete), ` · ${format.dateTime(activity.start_time)}`],
    actions: actions(activity, line),
  });
  if (line === null) {
    return [top, card(null, about(activity), muted("It has no positions.")), panels];
  }

  // The layers for the match come first, so that the raw track lies on top of them.
  for (const kind of ["off_road", "road"]) map.lines(kind, [], { ...STYLES[kind], label: null });
  map.lines("raw", lineString(line), STYLES.raw);
  pinEnds(map, line);
  map.fit(lineString(line));
  const matched = deferred(() => match(id, line, map), "Matching it to the roads…");
  return [
    top,
    withMap(
      map,
      card(null, about(activity), elevationChart(map, line, streams.along_m), matched),
      card("Efforts", efforts(activity, line, map)),
      card("Segments that it did not match", misses(activity, map)),
      panels,
    ),
  ];
}

const about = (activity) => [
  facts({
    Sport: format.words(activity.sport),
    Vehicle: (activity.sport === "drive" || activity.vehicle !== activity.athlete) &&
      activity.vehicle,
    Distance: format.distance(activity.distance_m),
    Time: format.duration(activity.elapsed_s),
    Moving: format.duration(activity.moving_s),
    Ascent: format.metres(activity.ascent_m, 0),
    Descent: format.metres(activity.descent_m, 0),
    Fixes: format.number(activity.fix_count),
    Visibility: format.words(activity.visibility),
  }),
  activity.warnings.map((warning) => h("p", null, badge("Warning", "warn"), " ", plain(warning))),
];

function actions(activity, line) {
  const { id, name } = activity;
  const path = `/v1/activities/${id}`;
  const remove = () => api.remove(path).then(() => go("/activities"));
  const loss = "Its file and its efforts are deleted too.";
  return [
    controls.dangerButton("Delete", "Delete this activity?", loss, remove),
    controls.renameButton(name, (name) => api.patch(path, { name }).then(refresh)),
    button(
      "Sport, vehicle, visibility",
      async () => await changeActivities([activity]) && refresh(),
    ),
    line && [
      button("Export GPX", () => api.download(`${path}/export`, {}, `activity-${id}.gpx`)),
      button("Make a segment", () => go(`/activities/${id}/trim`), { kind: "primary" }),
    ],
  ];
}

async function match(id, line, map) {
  const noRoads = muted(link("Import a network", "/networks"), " here to see the matched track.");
  const bbox = apiBox(boundsOf(lineString(line))).join();
  if ((await api.get("/v1/networks", { bbox, limit: 1 })).items.length === 0) return noRoads;
  const found = await api.get(`/v1/activities/${id}/match`).catch((error) => {
    if (error.code !== "no_network") throw error;
  });
  if (found === undefined) return noRoads;
  for (const kind of new Set(found.parts.map((part) => part.kind))) {
    map.lines(kind, found.parts.filter((part) => part.kind === kind), STYLES[kind]);
  }
  const edges = found.parts.flatMap((part) => part.edges);
  const onRoads = format.distance(edges.reduce((sum, edge) => sum + edge.length_m, 0));
  const noise = format.metres(found.noise_m);
  return muted(`Matched to ${onRoads} of roads, by ${found.profile}. GPS noise is about ${noise}.`);
}

function efforts({ efforts, sport }, line, map) {
  if (efforts.length === 0) {
    const advice = sport === "other" && " If it has a sport, set that above.";
    return empty("No efforts", "It went through no segment of its sport.", advice);
  }
  const highlight = (shapes) => map.lines("effort", shapes, STYLES.effort);
  const rowOf = ({ start_index, end_index }) => {
    const show = () => highlight(lineString(line.slice(start_index, end_index + 1)));
    return { onpointerenter: show, onfocusin: show, onpointerleave: () => highlight([]) };
  };
  const columns = [{ title: "Segment", cell: segmentLink }, timeColumn, rulingColumn(refresh)];
  return h("div", { class: "scrolling" }, table(columns, efforts, rowOf));
}

const segmentLink = (each) => link(each.segment_name, `/segments/${each.segment_id}`);

/** The near misses or, once a name is typed, the account of each segment of that name. */
function misses(activity, map) {
  const name = input("segment", { type: "search", placeholder: "Its name" });
  const search = controls.filters(field("Ask about any segment", name), () => list.reload());
  const fault = map.pin(h("div", { class: "pin fault", title: "Where it went wrong" }, "!"));
  const show = async ({ segment_id, lon, lat }) => {
    const segment = await api.get(`/v1/segments/${segment_id}`);
    map.lines("missed", segment, STYLES.missed);
    fault.moveTo(lon === null ? null : [lon, lat]);
    map.fit(segment);
    map.element.scrollIntoView({ block: "nearest" });
  };
  const choices = (miss) => {
    const small = { kind: "small" };
    const grant = () => go(`/activities/${activity.id}/grant/${miss.segment_id}`);
    const grantable = !miss.matched && !["other_sport", "no_times"].includes(miss.reason);
    const change = async () => await changeActivities([activity]) && refresh();
    return row(
      button("Show", () => show(miss), small),
      grantable && button("Grant", grant, small),
      miss.reason === "other_sport" && button("Change sport", change, small),
    );
  };
  const account = (miss) => [segmentLink(miss), h("div", { class: "muted" }, plain(miss.detail))];
  const columns = [
    { title: "Segment and cause", cell: account },
    { title: "Covered", cell: (miss) => format.percent(miss.progress), numeric: true },
    { title: "Actions", cell: choices, numeric: true },
  ];
  const named = () =>
    pagedTable({
      path: "/v1/segments",
      query: () => ({ name: name.value, limit: EXPLAINED_AT_ONCE }),
      detail: ({ id }) => api.get(`/v1/segments/${id}/explain`, { activity_id: activity.id }),
      columns,
      ifEmpty: () => empty("No segment has that name", "Try less of it."),
    });
  const near = async () => {
    const found = await api.all(`/v1/activities/${activity.id}/near-misses`);
    const advice = "If a segment is missing, ask about it by name.";
    return found.length > 0 ? table(columns, found) : empty("No near misses", advice);
  };
  const list = deferred(() => name.value ? named() : near());
  return [search, list];
}
