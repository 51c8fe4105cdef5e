// A new version of a segment, by dragging its line or its ends, or by numbers.
import * as api from "../lib/api.js";
import { GREY } from "../lib/colours.js";
import { button, dangerButton, field, form, input, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { draft, keepDraft } from "../lib/drafts.js";
import * as format from "../lib/format.js";
import { alongM, lineString, pointAt, stepM } from "../lib/geometry.js";
import { back, card, caution, header, muted, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { go } from "../lib/router.js";
import { deferred, empty, notify } from "../lib/states.js";
import { effortChanges } from "../parts/efforts.js";
import { alongUnder, pinEnds } from "../parts/lines.js";
import { bend, cut, extend } from "../parts/reshape.js";
import { OLD_LINE } from "../parts/verdicts.js";

export const under = "/segments";
export const routes = { "/segments/:id/edit": edit };

const REACHES_M = [10, 25, 50, 100, 250, 1000];
// The line's direction at a place is taken over this much, so that noise does not turn it.
const HEADING_M = 5;

async function edit({ id }) {
  const path = `/v1/segments/${id}`;
  const [segment, tracks] = await Promise.all([api.get(path), api.all(`${path}/tracks`)]);
  const name = `segment ${id}`;
  const kept = draft(name);
  const history = [segment.geometry.coordinates, ...kept ? [kept.line] : []];
  const since = kept?.version !== segment.version && " The segment has had a new version since.";
  const resumed = kept && caution("These are your unsaved changes from before.", since);
  const line = () => history.at(-1);
  const map = new MapView("The line, which can be dragged");
  const draw = (shape) =>
    map.lines("edited", lineString(shape), { width: 5, casing: true, label: "Edited" });
  const passes = new Set(tracks.map((each) => each.activity_id)).size;
  map.lines("passes", tracks, {
    colour: GREY,
    width: 1,
    opacity: 0.35,
    label: `Activities (${passes})`,
  });
  draw(line());
  map.lines("original", segment, { ...OLD_LINE, label: `Version ${segment.version}` });
  map.fit(segment);
  const ends = pinEnds(map, line());

  const body = () => ({ geometry: lineString(line()), version: segment.version });
  const preview = deferred(async () => {
    if (history.length === 1) return empty("No change yet", "Drag the line, or one of its ends.");
    const length = muted(`The line is now ${format.distance(alongM(line()).at(-1))} long.`);
    return [length, effortChanges(await api.post(`${path}/preview`, body()))];
  });
  const update = () => {
    draw(line());
    ends[0].moveTo(line()[0]);
    ends[1].moveTo(line().at(-1));
    const changed = history.length > 1;
    keepDraft(name, changed ? { version: segment.version, line: line() } : null);
    save.disabled = undo.disabled = discard.disabled = !changed;
    if (!changed) resumed?.remove();
    preview.reload();
  };
  const commit = (changed) => update(history.push(changed));
  const undo = button("Undo", () => update(history.pop()), { key: "u", disabled: !kept });
  const loss = "The line goes back to the version in use.";
  const reset = () => update(history.splice(1));
  const discard = dangerButton("Discard", "Discard your changes?", loss, reset, {
    disabled: !kept,
  });
  const save = button("Save as a new version", async () => {
    const { version } = await api.post(`${path}/versions`, body());
    keepDraft(name, null);
    notify(`Saved as version ${version}.`);
    go(`/segments/${id}`);
  }, { kind: "primary", disabled: !kept });

  const reach = select("reach", REACHES_M.map((m) => [m, `${format.distance(m)} each way`]), {
    value: 50,
  });
  const editor = { line, draw, commit, reachM: () => Number(reach.value) };
  map.with((gl) => {
    dragLine(gl, editor);
    ends.forEach((end, index) => end.with((marker) => dragEnd(gl, marker, index === 0, editor)));
  });
  const advice = "Drag the line to bend it. Drag an end along the line to shorten it, or away " +
    "from it to extend it.";
  return [
    header("Edit the line", {
      above: back(segment.name, `/segments/${id}`),
      about: "Unsaved changes wait here for as long as this tab is open.",
      actions: [discard, undo, save],
    }),
    resumed,
    withMap(
      map,
      card("By dragging", h("p", null, advice), field("A bend reaches", reach)),
      card("By numbers", byNumbers(editor)),
      card("The leaderboard with this line", preview),
    ),
  ];
}

function dragLine(gl, { line, draw, commit, reachM }) {
  const grabbedAt = ({ lngLat }) => alongUnder(gl, line(), alongM(line()), lngLat);
  const begin = (moves, ends) => (start) => {
    const atM = start.originalEvent.target === gl.getCanvas() ? grabbedAt(start) : null;
    if (atM === null || start.points?.length > 1) return;
    start.preventDefault();
    let bent = null;
    const move = gl.on(moves, ({ lngLat }) => {
      bent = bend(line(), atM, stepM(start.lngLat.toArray(), lngLat.toArray()), reachM());
      draw(bent);
    });
    // On the window, since the pointer may be let go beyond the map.
    addEventListener(ends, () => {
      move.unsubscribe();
      if (bent !== null) commit(bent);
    }, { once: true });
  };
  gl.on("mousedown", begin("mousemove", "mouseup"));
  gl.on("touchstart", begin("touchmove", "touchend"));
  gl.on("mousemove", (event) => {
    gl.getCanvas().style.cursor = grabbedAt(event) === null ? "" : "move";
  });
}

function dragEnd(gl, marker, isStart, { line, draw, commit }) {
  const changed = () => {
    const along = alongM(line());
    const atM = alongUnder(gl, line(), along, marker.getLngLat(), isStart ? 0 : along.at(-1));
    const onLine = atM !== null && 0 < atM && atM < along.at(-1);
    if (!onLine) return extend(line(), isStart, marker.getLngLat().wrap().toArray());
    return isStart ? cut(line(), atM, along.at(-1)) : cut(line(), 0, atM);
  };
  marker.setDraggable(true);
  marker.on("drag", () => draw(changed()));
  marker.on("dragend", () => commit(changed()));
}

function byNumbers({ line, commit, reachM }) {
  const metres = (label, name, more) =>
    field(label, input(name, { type: "number", step: "any", required: true, ...more }));
  const unsigned = { min: 0, value: 0 };
  const shorten = ({ start, finish }) => {
    const endM = alongM(line()).at(-1) - finish;
    if (endM <= start) return notify("That would leave nothing of the line.");
    commit(cut(line(), Number(start), endM));
  };
  const shift = ({ at, left }) => {
    const along = alongM(line());
    if (at >= along.at(-1)) return notify(`The line ends at ${format.metres(along.at(-1))}.`);
    const around = [-HEADING_M, HEADING_M].map((m) => pointAt(line(), along, Number(at) + m));
    const [east, north] = stepM(...around);
    const scale = left / (Math.hypot(east, north) || 1);
    commit(bend(line(), Number(at), [-north * scale, east * scale], reachM()));
  };
  const cuts = [
    metres("Off the start (m)", "start", unsigned),
    metres("Off the finish (m)", "finish", unsigned),
  ];
  const shifts = [metres("At (m along)", "at", { min: 1 }), metres("To the left (m)", "left")];
  return [form(cuts, "Shorten", shorten, ""), form(shifts, "Bend", shift, "")];
}
