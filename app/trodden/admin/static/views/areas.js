// The districts that coverage and travel are counted in: from a file, or drawn on the map.
import * as api from "../lib/api.js";
import { BLUE, GREY } from "../lib/colours.js";
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { draft, keepDraft } from "../lib/drafts.js";
import * as format from "../lib/format.js";
import { lineString } from "../lib/geometry.js";
import { back, card, header, link, muted, row, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { go, refresh } from "../lib/router.js";
import { deferred, empty, notify, warn } from "../lib/states.js";
import { longTable } from "../lib/tables.js";
import { loadActivity } from "../parts/activity.js";

export const menu = { title: "Areas", path: "/areas", order: 45 };
export const routes = { "/areas": areas, "/areas/new": drawing };

const { button, field, input } = controls;
const PATH = "/v1/areas";
const OUTLINE = { colour: GREY, width: 1.5 };
const small = { kind: "small" };

async function areas() {
  const all = (await api.all(PATH)).sort((a, b) => a.name.localeCompare(b.name));
  const map = await mapOf(all, "The areas");
  const name = input("name", { type: "search" });
  const chosen = controls.filters(field("Search", name), () => list.reload());
  const list = deferred(() => {
    const found = all.filter((each) => each.name.toLowerCase().includes(name.value.toLowerCase()));
    if (found.length > 0) return longTable(columns(map), found);
    return empty("No areas", all.length > 0 ? "Try fewer letters." : "Draw one, or drop a file.");
  });
  const hint = "GeoJSON. Each polygon becomes an area, under its own name.";
  const zone = controls.dropZone("Drop a file of districts, or choose one", hint, addFiles);
  return [
    header("Areas", {
      about: "Coverage and travel are counted within an area. A network brings its own districts.",
      actions: button("Draw an area", () => go("/areas/new"), { kind: "primary" }),
    }),
    withMap(map, card(null, zone), card(null, all.length > 0 && chosen, list)),
  ];
}

/** It opens on the latest areas. With no roads or areas to go by, it shows the latest activity. */
async function mapOf(all, label) {
  const map = new MapView(label);
  map.lines("areas", all, OUTLINE);
  const latest = all.reduce((a, b) => a.id > b.id ? a : b, all[0]);
  map.fit(all.filter((each) => each.created_at === latest.created_at));
  const first = async (path, query) => (await api.get(path, { ...query, limit: 1 })).items[0];
  const bare = !latest && !await first("/v1/networks");
  const activity = bare && await first("/v1/activities", { order: "newest" });
  const line = activity && (await loadActivity(activity.id)).line;
  if (line) {
    map.lines("activity", lineString(line), { ...OUTLINE, label: "The latest activity" });
    map.fit(lineString(line));
  }
  return map;
}

async function addFiles(files) {
  let count = 0;
  for (const file of files) {
    const name = file.name.replace(/\.\w+$/, "");
    await api.upload(`${PATH}/from-file`, file, { name }).then(
      ({ items }) => count += items.length,
      (error) => warn(file.name, `${file.name}: ${error.message}`),
    );
  }
  if (count === 0) return;
  notify(`Read ${format.count(count, "area")}.`);
  refresh();
}

function columns(map) {
  const show = (area) => {
    map.lines("chosen", area, { width: 4, casing: true });
    map.fit(area);
    map.element.scrollIntoView({ block: "nearest" });
  };
  const about = (area) => [
    button(area.name, () => show(area), { ...small, title: "Show on the map" }),
    area.athlete !== null && muted(` of ${area.athlete}`),
  ];
  const views = ({ id: area }) =>
    row(link("Coverage", "/coverage", { area }), link("Travel", "/travel", { area }));
  const actions = ({ id, name }) => {
    const path = `${PATH}/${id}`;
    const remove = () => api.remove(path).then(refresh);
    return row(
      controls.renameButton(name, (name) => api.patch(path, { name }).then(refresh), small),
      controls.dangerButton("Delete", `Delete ${name}?`, "No activity is lost.", remove, small),
    );
  };
  return [
    { title: "Area", cell: about },
    { title: "See", cell: views },
    { title: "Actions", cell: actions, numeric: true },
  ];
}

async function drawing() {
  const map = await mapOf(await api.all(PATH), "The outline. A click adds a corner.");
  const corners = [];
  const pins = [];
  const status = muted();
  const draw = () => {
    keepDraft("area", corners.length > 0 ? corners : null);
    const ring = corners.length > 1 ? lineString([...corners, corners[0]]) : [];
    map.lines("outline", ring, { colour: BLUE, width: 4, casing: true });
    status.textContent = format.count(corners.length, "corner");
    undo.disabled = corners.length === 0;
  };
  const add = (place) => {
    const index = corners.push(place) - 1;
    pins.push(map.pin(h("div", { class: "pin", title: "Corner" }, index + 1), place));
    pins[index].with((marker) =>
      marker.setDraggable(true).on("drag", () => {
        draw(corners[index] = marker.getLngLat().wrap().toArray());
      })
    );
    draw();
  };
  const removeLast = () => draw(corners.pop(), pins.pop().moveTo(null));
  const undo = button("Undo", removeLast, { key: "u" });
  const inSight = async () => {
    const [w, s, e, n] = await map.visibleBox();
    while (corners.length > 0) removeLast();
    [[w, s], [e, s], [e, n], [w, n]].forEach(add);
  };
  const save = async ({ name }) => {
    if (corners.length < 3) return notify("An area needs three corners. Click them on the map.");
    const geometry = { type: "Polygon", coordinates: [[...corners, corners[0]]] };
    await api.post(PATH, { name, geometry });
    keepDraft("area", null);
    notify(`Saved ${name}.`);
    go("/areas");
  };
  (draft("area") ?? []).forEach(add);
  if (corners.length > 2) map.fit(lineString(corners));
  draw();
  map.with((gl) => {
    gl.doubleClickZoom.disable();
    gl.getCanvas().style.cursor = "crosshair";
    gl.on("click", ({ lngLat, originalEvent }) => {
      if (originalEvent.target === gl.getCanvas()) add(lngLat.wrap().toArray());
    });
  });
  const advice = "Click the corners on the map, in order. A corner can then be dragged.";
  const tools = row(undo, button("Take what is in sight", inSight), status);
  const name = controls.form(field("Name", input("name", { required: true })), "Save", save);
  return [
    header("Draw an area", { above: back("Areas", "/areas") }),
    withMap(map, card(null, h("p", null, advice), tools, name)),
  ];
}
