import * as api from "../lib/api.js";
import { GREY } from "../lib/colours.js";
import { ask, button, dangerButton, dropZone, renameButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { lineString } from "../lib/geometry.js";
import { badge, card, header, row, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";
import { Uploads } from "../parts/uploads.js";

export const menu = { title: "Networks", path: "/networks", order: 90 };
export const routes = { "/networks": networks };

const uploads = new Uploads("/v1/networks", "/networks", () => badge("Imported", "good"));

const nameOf = ({ id, name }) => name ?? `Network ${id}`;
const outline = ({ bbox: [w, s, e, n] }) => lineString([[w, s], [e, s], [e, n], [w, n], [w, s]]);

async function networks() {
  const all = await api.all("/v1/networks");
  const map = new MapView("The imported roads");
  map.lines("outlines", all.map(outline), { colour: GREY, width: 1.5, dash: [3, 2] });
  if (all.length > 0) map.fit(all.at(-1).bbox);

  const take = async (files) => {
    for (const file of files) {
      const name = file.name.replace(/(\.osm)?(\.\w+)?$/, "") || file.name;
      const effect = h("p", null, "The extract becomes that network's next version.");
      const known = all.some((each) => each.name === name);
      if (!known || await ask(`Replace ${name}?`, effect, "Replace")) uploads.send(file, { name });
    }
  };
  const zone = dropZone("Drop an OpenStreetMap extract, or choose one", ".osm.pbf or .osm", take);
  const about = "The roads that tracks are matched to. They are also the base of every map here.";
  return [
    header("Networks", { about }),
    withMap(map, card("Import", zone, uploads.show(refresh)), card("Imported", list(all, map))),
  ];
}

function list(all, map) {
  if (all.length === 0) return empty("No networks yet", "Import an extract of your region above.");
  const small = { kind: "small" };
  const actions = ({ id, name, bbox }) => {
    const path = `/v1/networks/${id}`;
    const remove = () => api.remove(path).then(refresh);
    return row(
      button("Show", () => map.fit(bbox), small),
      renameButton(name, (name) => api.patch(path, { name }).then(refresh), small),
      dangerButton("Delete", "Delete this network?", "Its coverage goes with it.", remove, small),
    );
  };
  const about = (each) => [
    h("strong", null, nameOf(each)),
    h("div", { class: "muted" }, format.date(each.updated_at)),
  ];
  return table([
    { title: "Network", cell: about },
    { title: "Roads", cell: (each) => format.distance(each.length_m), numeric: true },
    { title: "Actions", cell: actions, numeric: true },
  ], all);
}
