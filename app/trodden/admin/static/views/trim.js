// Choosing a stretch of an activity: to make a segment of it, or to grant it as an effort.
import * as api from "../lib/api.js";
import { GREY } from "../lib/colours.js";
import { field, form, input, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { alongM, distanceM, indexOfLeast, lineString } from "../lib/geometry.js";
import { back, card, facts, header, muted, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { go } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { activityName, loadActivity } from "../parts/activity.js";
import { pinEnds } from "../parts/lines.js";
import { OLD_LINE } from "../parts/verdicts.js";

export const under = "/activities";
export const routes = {
  "/activities/:id/trim": makeSegment,
  "/activities/:id/grant/:segmentId": grantEffort,
};

const VISIBILITIES = [["public", "Public"], ["private", "Private"]];
// The close approaches to each end of a segment that are paired up. A ride of many laps has many.
const APPROACHES = 30;
// A detour is often why it missed, so length only tells one lap from several.
const EXCESS_WEIGHT = 0.02;

async function makeSegment({ id }) {
  const loaded = await loadActivity(id);
  const top = header("Make a segment", { above: backTo(loaded.activity) });
  if (loaded.line === null) return [top, noPositions()];
  const stretch = stretchOf(loaded, [0, loaded.line.length - 1]);
  stretch.map.fit(lineString(loaded.line));
  const { visibility: value } = loaded.activity;
  const fields = [
    field("Name", input("name", { required: true })),
    // A segment shows where its activity went, so it is as private as that unless someone says.
    field("Visibility", select("visibility", VISIBILITIES, { value })),
  ];
  const create = async (details) => {
    const segment = await api.post("/v1/segments", { ...details, ...stretch.chosen() });
    go(`/segments/${segment.id}`);
  };
  const details = card("Segment", form(fields, "Create segment", create));
  return [top, withMap(stretch.map, stretch.card, details)];
}

async function grantEffort({ id, segmentId }) {
  const path = `/v1/segments/${segmentId}`;
  const [loaded, segment, miss] = await Promise.all([
    loadActivity(id),
    api.get(path),
    api.get(`${path}/explain`, { activity_id: id }),
  ]);
  const top = header(`Grant an effort on ${segment.name}`, { above: backTo(loaded.activity) });
  if (loaded.line === null) return [top, noPositions()];
  const range = likelyPass(loaded.line, segment.geometry.coordinates);
  const stretch = stretchOf(loaded, range);
  stretch.map.lines("segment", segment, { ...OLD_LINE, label: "Segment" });
  stretch.map.fit([segment, lineString(loaded.line.slice(range[0], range[1] + 1))]);
  const grant = async () => {
    await api.post(`${path}/efforts`, stretch.chosen());
    notify("Granted. It counts whatever the matcher says, until it is withdrawn.");
    go(`/activities/${id}`);
  };
  const why = card("What the matcher found", h("p", null, miss.detail), form([], "Grant", grant));
  return [top, withMap(stretch.map, stretch.card, why)];
}

const backTo = (activity) => back(activityName(activity), `/activities/${activity.id}`);
const noPositions = () => empty("It has no positions", "Choose an activity that was tracked.");

/** The pair of fixes, in order, that lies nearest to a segment's ends and is about as long. */
function likelyPass(line, segment) {
  const along = alongM(line);
  const lengthM = alongM(segment).at(-1);
  const approaches = (place) => {
    const gaps = line.map((fix) => distanceM(fix, place));
    return gaps.map((gapM, index) => ({ gapM, index }))
      .filter(({ gapM, index }) => !(gaps[index - 1] <= gapM) && !(gaps[index + 1] < gapM))
      .sort((a, b) => a.gapM - b.gapM).slice(0, APPROACHES);
  };
  const finishes = approaches(segment.at(-1));
  const pairs = approaches(segment[0]).flatMap((start) =>
    finishes.filter(({ index }) => index > start.index).map((finish) => {
      const excessM = Math.abs(along[finish.index] - along[start.index] - lengthM);
      const cost = start.gapM + finish.gapM + EXCESS_WEIGHT * excessM;
      return { range: [start.index, finish.index], cost };
    })
  );
  return pairs.sort((a, b) => a.cost - b.cost)[0]?.range ?? [0, line.length - 1];
}

/** A map and a card with two sliders, which choose the fixes in `range`. */
function stretchOf({ activity, streams, line }, range) {
  const along = streams.along_m;
  const map = new MapView("The chosen stretch");
  map.lines("track", lineString(line), { colour: GREY, width: 2, label: "Whole track" });
  const pins = pinEnds(map, line);
  const summary = h("div");
  const sliders = ["Start", "Finish"].map((name, end) => {
    const oninput = (event) => move(end, event.target.valueAsNumber);
    return input(name, { type: "range", min: 0, max: line.length - 1, oninput });
  });
  const draw = () => {
    const [first, last] = range;
    const style = { width: 5, casing: true, label: "Chosen" };
    map.lines("stretch", lineString(line.slice(first, last + 1)), style);
    range.forEach((index, end) => {
      pins[end].moveTo(line[index]);
      sliders[end].value = index;
      sliders[end].ariaValueText = format.distance(along[index]);
    });
    const elapsed_s = streams.t_s[first] === null ? null : streams.t_s[last] - streams.t_s[first];
    const values = {
      From: format.distance(along[first]),
      Length: format.distance(along[last] - along[first]),
      Time: format.duration(elapsed_s),
    };
    fill(summary, facts(values));
  };
  const move = (end, index) => {
    range[end] = end === 0 ? Math.min(index, range[1] - 1) : Math.max(index, range[0] + 1);
    draw();
  };
  pins.forEach((pin, end) =>
    pin.with((marker) => {
      const drop = () => move(end, nearestFix(line, marker.getLngLat().toArray()));
      marker.setDraggable(true).on("dragend", drop);
    })
  );
  draw();
  const hint = muted("Drag the ends on the map, or use the sliders. An arrow key moves one fix.");
  return {
    map,
    card: card("Stretch", hint, sliders.map((slider) => field(slider.name, slider)), summary),
    chosen: () => ({ activity_id: activity.id, start_index: range[0], end_index: range[1] }),
  };
}

const nearestFix = (line, place) => indexOfLeast(line.map((fix) => distanceM(fix, place)));
