// Choosing a stretch of an activity: to make a segment of it, or to grant it as an effort.
import * as api from "../lib/api.js";
import { GREY } from "../lib/colours.js";
import { ask, field, form, input, RACED_SPORTS, select, worded } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { alongM, distanceM, lineString, locate, nearestIndex } from "../lib/geometry.js";
import { back, card, caution, facts, header, muted, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { address, go, remember } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { plain } from "../lib/wording.js";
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
// A stretch whose end is further than this from the segment's, or that is shorter by this share,
// was more than a poor recording.
const DOUBTFUL_GAP_M = 100;
const DOUBTFUL_SHORTFALL = 0.2;

async function makeSegment({ id }) {
  const loaded = await loadActivity(id);
  const top = header("Make a segment", { above: backTo(loaded.activity) });
  if (loaded.line === null) return [top, noPositions()];
  const stretch = stretchOf(loaded, [0, loaded.line.length - 1]);
  stretch.map.fit(lineString(loaded.line));
  const { visibility: value, sport } = loaded.activity;
  const sports = [["", "Choose…"], ...worded(RACED_SPORTS)];
  const fields = [
    field("Name", input("name", { required: true })),
    field("Sport", select("sport", sports, { value: sport, required: true })),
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
    const chosen = stretch.chosen();
    const ridden = loaded.line.slice(chosen.start_index, chosen.end_index + 1);
    const doubts = doubtsAbout(ridden, segment.geometry.coordinates).map((each) => caution(each));
    const question = "This stretch does not look like the segment";
    if (doubts.length > 0 && !await ask(question, doubts, "Grant anyway", "danger")) return;
    notify(
      `Granted. ${await standing(await api.post(`${path}/efforts`, chosen), loaded.activity)}`,
    );
    go(`/activities/${id}`);
  };
  const hidden = loaded.activity.visibility === "private" &&
    caution("The activity is private, so its effort will stay off the leaderboard.");
  const found = h("p", null, plain(miss.detail));
  const why = card("What the matcher found", found, hidden, form([], "Grant", grant));
  return [top, withMap(stretch.map, stretch.card, why)];
}

function doubtsAbout(stretch, segment) {
  const gaps = [["starts", "start", 0], ["ends", "finish", -1]].map(([verb, noun, end]) => {
    const gapM = distanceM(stretch.at(end), segment.at(end));
    return gapM > DOUBTFUL_GAP_M && `It ${verb} ${format.distance(gapM)} from the ${noun}.`;
  });
  const [ownM, wholeM] = [stretch, segment].map((line) => alongM(line).at(-1));
  const short = ownM < (1 - DOUBTFUL_SHORTFALL) * wholeM &&
    `It is ${format.distance(ownM)} long, and the segment ${format.distance(wholeM)}.`;
  return [...gaps, short].filter(Boolean);
}

/** Where a new effort stands on its leaderboard, or why it is not on it. */
async function standing({ id, segment_id, athlete, ...effort }, { visibility }) {
  if (visibility === "private") return "It stays off the leaderboard while it is private.";
  if (!effort.public) return "It stays off the leaderboard, because of a privacy zone.";
  const [best] = (await api.get(`/v1/segments/${segment_id}/leaderboard`, { athlete })).items;
  if (best === undefined) return "It will be ranked once the segment has been timed.";
  if (best.id !== id) return `${athlete} already has a better time on the leaderboard.`;
  return `It is number ${best.overall_rank} on the leaderboard.`;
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

/** A map and a card with two sliders, which choose a range of fixes. It lives in the address. */
function stretchOf({ activity, streams, line }, byDefault) {
  const kept = (address().query.fixes ?? "").split("-").map(Number);
  const range = kept[0] < kept[1] && kept.every((index) => line[index]) ? kept : [...byDefault];
  const drawnM = alongM(line);
  const along = streams.along_m;
  const map = new MapView("The chosen stretch");
  map.lines("track", lineString(line), { colour: GREY, width: 2, label: "Whole track" });
  const pins = pinEnds(map, line);
  const summary = h("div");
  const keep = () => remember({ fixes: range.join("-") });
  const sliders = ["Start", "Finish"].map((name, end) => {
    const oninput = (event) => move(end, event.target.valueAsNumber);
    return input(name, { type: "range", min: 0, max: line.length - 1, oninput, onchange: keep });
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
      const drop = () => {
        const place = locate(line, drawnM, marker.getLngLat().toArray(), drawnM[range[end]]);
        keep(move(end, nearestIndex(drawnM, place.alongM)));
      };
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
