import * as api from "../lib/api.js";
import { BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION } from "../lib/colours.js";
import { button, checkbox, dangerButton, field, form, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { point } from "../lib/geometry.js";
import { jobStatus } from "../lib/jobs.js";
import { card, header, link, muted, row, stack, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { plain } from "../lib/wording.js";

export const menu = { title: "Map audit", path: "/map-audit", order: 55 };
export const routes = { "/map-audit": mapAudit };

const PATH = "/v1/map-audits";
const KINDS = {
  missing: { label: "Missing", colour: VERMILION },
  misplaced: { label: "Misplaced", colour: BLUE, dash: [2, 1] },
  disconnected: { label: "Disconnected", colour: GREEN, width: 8 },
  wrong_way: { label: "Wrong way", colour: PURPLE, dash: [1, 1] },
};

async function mapAudit() {
  const [networks, audits] = await Promise.all([
    api.all("/v1/networks"),
    api.get(PATH, { order: "newest", limit: 1 }),
  ]);
  const [audit] = audits.items;
  const done = audit?.state === "done";
  const title = header("Map audit", {
    about: "Where the activities show that the map is wrong. Nothing is sent to OpenStreetMap.",
    actions: done ? actions(audit) : null,
  });
  if (networks.length === 0) {
    return [title, empty("No map to audit", link("Import an extract", "/networks"), " first.")];
  }
  const map = new MapView("Findings");
  const list = done && card(null, summary(audit.result), findings(audit, map));
  return [title, withMap(map, startCard(networks, done ? null : audit, map), list)];
}

function actions({ id }) {
  const save = (label, format) =>
    button(label, () => api.download(`${PATH}/${id}/export`, { format }, `map-audit.${format}`));
  const remove = () => api.remove(`${PATH}/${id}`).then(refresh);
  return [
    save("GeoJSON", "geojson"),
    save("OSM file", "osm"),
    dangerButton("Delete", "Delete this audit?", "Its findings go with it.", remove),
  ];
}

function startCard(networks, unfinished, map) {
  const status = h("div");
  const follow = (job) =>
    fill(status, jobStatus(job, ({ state }) => state === "done" && refresh()));
  const names = networks.map(({ id, name }) => [id, name ?? `Network ${id}`]);
  const profiles = [["", "All"], ["foot", "On foot"], ["bike", "By bike"], ["car", "By car"]];
  const fields = [
    field("Network", select("network", names)),
    field("Activities", select("profile", profiles)),
    checkbox("Only what is in sight", { name: "near" }),
    checkbox("Raw: any fixes, not to publish", { name: "raw" }),
  ];
  const start = async ({ network, profile, near, raw }) => {
    const bbox = near ? await map.visibleBox() : null;
    const body = { network_id: Number(network), profile: profile || null, bbox, raw: Boolean(raw) };
    follow(await api.post(PATH, body));
  };
  if (unfinished) follow(unfinished);
  return card(null, form(fields, "Audit", start), status);
}

function summary({ activities, left_out, raw }) {
  const older = left_out > 0 ? ` ${format.number(left_out)} older ones were left out.` : "";
  const warning = raw ? " This audit is raw, and not safe to publish." : "";
  return h("p", null, muted(`Activities read: ${format.number(activities)}.${older}${warning}`));
}

function findings(audit, map) {
  const path = `${PATH}/${audit.id}/findings`;
  const shown = [];
  let latest;
  const choose = async (finding) => {
    latest = finding;
    map.lines("chosen", [finding.geometry], { colour: ORANGE, width: 10, opacity: 0.5 });
    map.points("start", [point(finding.geometry.coordinates[0])], { colour: ORANGE });
    const tracks = (await api.get(`${path}/${finding.rank}/tracks`)).items;
    if (latest !== finding) return;
    drawTracks(map, tracks);
    map.fit([finding, ...tracks].map(({ geometry }) => geometry));
  };
  // Drawn first, so that the tracks lie under the findings.
  drawTracks(map, []);
  return pagedTable({
    path,
    columns: [
      { title: "Finding", cell: (each) => about(each, choose) },
      { title: "Tracks", cell: (each) => format.number(each.tracks), numeric: true },
      { title: "Athletes", cell: (each) => format.number(each.athletes), numeric: true },
    ],
    onPage: ({ items }) => {
      shown.push(...items);
      for (const [kind, style] of Object.entries(KINDS)) {
        const lines = shown.filter((each) => each.kind === kind).map(({ geometry }) => geometry);
        if (lines.length > 0) map.lines(kind, lines, { width: 4, ...style });
      }
      map.fit(shown.map(({ geometry }) => geometry));
    },
    ifEmpty: () =>
      empty("No findings", plain(audit.result.note ?? "The map agrees with the activities.")),
  });
}

function drawTracks(map, tracks) {
  const style = { colour: GREY, width: 1.5, opacity: 0.7, label: "Its tracks" };
  map.lines("tracks", tracks.map(({ geometry }) => geometry), style);
}

function about(finding, choose) {
  const { rank, kind, length_m, way_ids, reason } = finding;
  const name = `${rank}. ${KINDS[kind].label}, ${format.number(Math.round(length_m))} m`;
  const show = button(name, () => choose(finding), {
    kind: "small",
    title: "Show with its tracks",
  });
  const ways = way_ids.length > 0 && muted(`Way ${way_ids.join(", ")}`);
  return stack(row(show, ways), muted(reason));
}
