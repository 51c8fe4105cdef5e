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
import { table } from "../lib/tables.js";
import { activityName, loadActivity } from "../parts/activity.js";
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
const SEGMENTS_EXPLAINED = 5;

async function activityView({ id }) {
  const { activity, streams, line } = await loadActivity(id);
  const map = new MapView("The activity's track");
  const panels = (await features()).filter((module) => module.activityPanel)
    .map(({ activityPanel }) => deferred(() => activityPanel(activity, { map, streams })));
  const top = header(activityName(activity), {
    above: back("Activities", "/activities"),
    about: `${activity.athlete} · ${format.dateTime(activity.start_time)}`,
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
    Distance: format.distance(activity.distance_m),
    Time: format.duration(activity.elapsed_s),
    Moving: format.duration(activity.moving_s),
    Ascent: format.metres(activity.ascent_m, 0),
    Descent: format.metres(activity.descent_m, 0),
    Fixes: format.number(activity.fix_count),
    Visibility: format.words(activity.visibility),
  }),
  activity.warnings.map((warning) => h("p", null, badge("Warning", "warn"), " ", warning)),
];

function actions({ id, name, visibility }, line) {
  const path = `/v1/activities/${id}`;
  const change = (changes) => api.patch(path, changes).then(refresh);
  const other = visibility === "public" ? "private" : "public";
  const remove = () => api.remove(path).then(() => go("/activities"));
  const loss = "Its file and its efforts are deleted too.";
  return [
    controls.dangerButton("Delete", "Delete this activity?", loss, remove),
    controls.renameButton(name, (name) => change({ name })),
    button(`Make ${other}`, () => change({ visibility: other })),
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

function efforts({ efforts }, line, map) {
  if (efforts.length === 0) return empty("No efforts", "It went through no segment of its sport.");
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
    const grant = () => go(`/activities/${activity.id}/grant/${miss.segment_id}`);
    const grantable = !miss.matched && !["other_sport", "no_times"].includes(miss.reason);
    const small = { kind: "small" };
    return row(button("Show", () => show(miss), small), grantable && button("Grant", grant, small));
  };
  const account = (miss) => [segmentLink(miss), h("div", { class: "muted" }, miss.detail)];
  const list = deferred(async () => {
    const found = await explanations(activity.id, name.value);
    if (found.length === 0 && name.value) {
      return empty("No segment has that name", "Try less of it.");
    }
    if (found.length === 0) {
      return empty("No near misses", "If a segment is missing, ask about it by name below.");
    }
    return table([
      { title: "Segment and cause", cell: account },
      { title: "Covered", cell: (miss) => format.percent(miss.progress), numeric: true },
      { title: "Actions", cell: choices, numeric: true },
    ], found);
  });
  return [list, search];
}

async function explanations(activity_id, name) {
  if (!name) return api.all(`/v1/activities/${activity_id}/near-misses`);
  const { items } = await api.get("/v1/segments", { name, limit: SEGMENTS_EXPLAINED });
  return Promise.all(items.map(({ id }) => api.get(`/v1/segments/${id}/explain`, { activity_id })));
}
