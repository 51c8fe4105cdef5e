// A repair laid out for a decision. The repair view and the review queue both show it.
import * as api from "../lib/api.js";
import { GREEN, GREY } from "../lib/colours.js";
import { button, dangerButton, decisionButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { alongM, indexOfLeast, pointAt } from "../lib/geometry.js";
import { follow } from "../lib/jobs.js";
import { back, card, header, link, muted, row, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { address, go, refresh, remember } from "../lib/router.js";
import { deferred, empty, notify, notifyWithUndo } from "../lib/states.js";
import { comparison } from "./comparison.js";
import { effortChanges, reversed } from "./efforts.js";
import { chartsAlong, pinEnds } from "./lines.js";
import { METHODS, outcomeBadge, styled, VERDICTS } from "./verdicts.js";

const PASSES = {
  training: { label: "Training passes", colour: GREY, width: 1, opacity: 0.35 },
  test: { label: "Test passes", colour: GREEN, width: 1.2, opacity: 0.55, dash: [5, 2] },
};
// Close enough to see a metre.
const CLOSE_ZOOM = 17.5;

export function proposeButton(segmentId, label = "Repair") {
  return button(label, async () => {
    const repair = await api.post(`/v1/segments/${segmentId}/repairs`, {});
    go(`/repairs/${repair.id}`);
  }, { kind: "primary" });
}

async function revert(segmentId, version, current_version) {
  await api.post(`/v1/segments/${segmentId}/revert`, { version, current_version });
  notify(`The segment has the line of version ${version} again.`);
  refresh();
}

export function revertButton({ id, version: current }, version, options) {
  const effect = "All efforts are timed again on that line, so the leaderboard may change. " +
    `Version ${current} stays in the list of versions.`;
  const question = `Go back to the line of version ${version}?`;
  return dangerButton("Revert", question, effect, () => revert(id, version, current), options);
}

/** `above` and `actions` add to the header. `onDecided` follows an acceptance or a rejection. */
export async function repairView(id, { above, actions, onDecided = refresh } = {}) {
  const repair = styled(await api.get(`/v1/repairs/${id}`));
  const [segment, passes] = await Promise.all([
    api.get(`/v1/segments/${repair.segment_id}`),
    api.all(`/v1/repairs/${id}/passes`),
  ]);
  const map = layers(repair, passes);
  const choice = repair.candidates.length > 0 ? choosing(repair, segment, map) : null;
  const advice = "Upload more activities that pass here, and try again.";
  return [
    header(segment.name, {
      above: above ?? back("The segment, its leaderboard and versions", `/segments/${segment.id}`),
      actions: [actions, decisions(repair, segment, choice?.chosen, onDecided)],
    }),
    verdict(repair, segment),
    choice?.element ?? withMap(map, card(null, empty("No candidates", advice))),
  ];
}

/** The table, map, charts and efforts, which all follow the `chosen()` candidate. */
function choosing(repair, segment, map) {
  const offered = (method) => repair.candidates.find((each) => each.method === method);
  let chosen = offered(address().query.method) ?? offered(repair.accepted_method) ??
    repair.candidates[0];
  const chart = chartsAlong(map, repair.original.geometry.coordinates);
  const charts = deferred(() => profiles(repair, chosen, chart, map));
  const efforts = deferred(() => changes(repair, segment, chosen), "Timing the efforts…");
  const showChosen = () =>
    repair.candidates.forEach((each) => map.show(each.method, each === chosen));
  const choose = (method) => {
    chosen = offered(method);
    remember({ method });
    showChosen();
    charts.reload();
    efforts.reload();
  };
  showChosen();
  const element = withMap(
    { element: h("div", { class: "stack map-and-charts" }, map.element, card(null, charts)) },
    card("How each line fits the test passes", comparison(repair, chosen.method, choose)),
    card("The leaderboard with this line", efforts),
  );
  return { element, chosen: () => chosen };
}

const isOpen = (repair, segment) =>
  repair.state === "proposed" && segment.version === repair.segment_version;
const isInUse = (repair, segment) =>
  repair.state === "accepted" && segment.version === repair.segment_version + 1;

function verdict(repair, segment) {
  const { headline, tone } = VERDICTS[repair.verdict];
  const status = () => {
    if (isOpen(repair, segment)) return `Proposed ${format.dateTime(repair.created_at)}`;
    if (repair.state === "rejected") return "No batch will change this line";
    if (!isInUse(repair, segment)) return "The segment's line has changed since";
    return `The ${METHODS[repair.accepted_method].label} line is now version ${segment.version}`;
  };
  const decided = repair.state !== "proposed" && outcomeBadge(repair);
  return h(
    "section",
    { class: `card verdict ${tone}` },
    row(h("h2", null, headline), decided, muted(status())),
    h("p", null, repair.reason),
  );
}

function decisions(repair, segment, chosen, onDecided) {
  if (isInUse(repair, segment)) {
    return revertButton(segment, repair.segment_version);
  }
  if (!isOpen(repair, segment) || !chosen) return proposeButton(segment.id, "Repair again");
  const path = `/v1/repairs/${repair.id}`;
  const told = (verb) => link(`${verb} the repair of ${segment.name}`, `/repairs/${repair.id}`);
  // The buttons stay on show while the next view loads.
  const decided = () => {
    buttons.forEach((each) => each.disabled = true);
    return onDecided();
  };
  const accept = async () => {
    await api.post(`${path}/accept`, { method: chosen().method });
    notifyWithUndo(
      told("Accepted"),
      () => revert(segment.id, segment.version, segment.version + 1),
    );
    await decided();
  };
  const reject = async () => {
    await api.post(`${path}/reject`);
    notify(told("Rejected"));
    await decided();
  };
  const buttons = [
    decisionButton("Reject", reject, { key: "r" }),
    // Against the verdict it takes a click, so that a stray key changes no good line.
    repair.best === null
      ? decisionButton("Accept anyway", accept)
      : decisionButton("Accept", accept, { key: "a", kind: "primary" }),
  ];
  return buttons;
}

function layers({ original, candidates }, passes) {
  const map = new MapView("The original line, the candidates and the passes");
  for (const [role, style] of Object.entries(PASSES)) {
    const these = passes.filter((pass) => pass.role === role);
    map.lines(role, these, { ...style, label: `${style.label} (${these.length})` });
  }
  for (const { method, geometry, style } of [original, ...candidates].reverse()) {
    map.lines(method, geometry, style);
  }
  pinEnds(map, original.geometry.coordinates);
  map.fit([original, ...candidates]);
  return map;
}

async function profiles({ id, original }, candidate, chart, map) {
  const { method } = candidate;
  const { along_m: x, offset_m: y } = await api.get(`/v1/repairs/${id}/offsets`, { method });
  const series = ({ style }, values) => ({ ...style, width: 2, name: style.label, ...values });
  const line = original.geometry.coordinates;
  const offsets = chart({
    title: "Offset to the left (m)",
    series: [series(original, { x: [0, x.at(-1)], y: [0, 0] }), series(candidate, { x, y })],
    includeY: [-2, 2],
    height: 130,
  });
  const heights = [original, candidate]
    .filter((each) => each.geometry.coordinates[0].length === 3)
    .map((each) => series(each, elevationOver(x.at(-1), each.geometry.coordinates)));
  const elevation = heights.length > 0 &&
    chart({ title: "Elevation (m)", series: heights, height: 130 });
  const widest = indexOfLeast(y.map((offset) => -Math.abs(offset)));
  const center = pointAt(line, alongM(line), x[widest]).slice(0, 2);
  const zoomIn = () => map.with((gl) => gl.easeTo({ center, zoom: CLOSE_ZOOM }));
  const most = `${format.metres(Math.abs(y[widest]))}, at ${format.distance(x[widest])}`;
  return [
    h("div", { class: "charts" }, offsets, elevation),
    row(
      muted(`It moves by up to ${most}.`),
      button("Zoom there", zoomIn, { kind: "small", key: "z" }),
    ),
  ];
}

/** A line's elevation, stretched to the original's length so that both share one axis. */
function elevationOver(lengthM, line) {
  const along = alongM(line);
  return { x: along.map((m) => m * lengthM / along.at(-1)), y: line.map((each) => each[2]) };
}

async function changes(repair, segment, { method }) {
  if (segment.job_id !== null) await follow(segment.job_id);
  if (isInUse(repair, segment) && method === repair.accepted_method) {
    // What going back would lose is what the repair has won.
    const { geometry } = repair.original;
    const preview = await api.post(`/v1/segments/${segment.id}/preview`, { geometry });
    return [muted("Against the original line."), effortChanges(reversed(preview))];
  }
  const preview = await api.get(`/v1/repairs/${repair.id}/preview`, { method });
  const what = `If the ${METHODS[method].label} line were to replace the one in use.`;
  return [muted(what), effortChanges(preview)];
}
