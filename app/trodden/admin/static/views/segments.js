import * as api from "../lib/api.js";
import { INK } from "../lib/colours.js";
import { button, field, filters, input, select, sportField, valuesOf } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { badge, card, caution, header, link, muted, row, withMap } from "../lib/layout.js";
import { address, go, remember } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { aroundFirst, POOR_FIT_M, segmentMap } from "../parts/segment_map.js";

export const menu = { title: "Segments", path: "/segments", order: 10 };
export const routes = { "/segments": segments };

const ORDERS = [["worst_fit", "Worst fit first"], ["newest", "Newest"], ["oldest", "Oldest"]];
const COLUMNS = [
  { title: "Name", cell: ({ id, name }) => link(name, `/segments/${id}`) },
  { title: "Sport", cell: ({ sport }) => format.words(sport) },
  { title: "Length", cell: ({ length_m }) => format.distance(length_m), numeric: true },
  { title: "Off by", cell: misfit, numeric: true },
];

function misfit({ misfit_m }) {
  if (misfit_m === null) return muted("–");
  return misfit_m < POOR_FIT_M ? format.metres(misfit_m) : badge(format.metres(misfit_m), "bad");
}

function segments() {
  const map = segmentMap((id) => go(`/segments/${id}`));
  const highlight = (shapes) => () =>
    map.lines("pointed", shapes, { colour: INK, width: 4, casing: true });
  const chosen = filters([
    field("Search", input("name", { type: "search", placeholder: "Name" })),
    sportField("Any"),
    field("Order", select("order", ORDERS)),
  ], () => list.reload());
  const area = () => address().query.bbox;
  const list = pagedTable({
    path: "/v1/segments",
    query: () => ({ ...valuesOf(chosen), bbox: area() }),
    columns: COLUMNS,
    rowOf: (segment) => ({ onpointerenter: highlight(segment), onfocusin: highlight(segment) }),
    onPage: ({ items }) => {
      everywhere.hidden = !area();
      unmeasured.hidden = items.every((each) => each.misfit_m !== null);
      map.fit(aroundFirst(items));
    },
    ifEmpty: () => nothingFound(Boolean(area() || valuesOf(chosen).name || valuesOf(chosen).sport)),
  });
  list.addEventListener("pointerleave", highlight([]));
  const search = (box) => {
    remember({ bbox: box?.map((edge) => edge.toFixed(5)).join() });
    return list.reload();
  };
  const small = { kind: "small" };
  const everywhere = button("Search everywhere", () => search(null), { ...small, hidden: true });
  const here = button("Search the map's area", async () => search(await map.visibleBox()), small);
  const measure = async () => go(`/batches/${(await api.post("/v1/batch-repairs", {})).id}`);
  const unmeasured = caution(
    "A dash is a line that has not been measured, or has too few passes. Measuring changes none. ",
    button("Measure all", measure, small),
  );
  unmeasured.hidden = true;
  return [
    header("Segments", {
      about: "“Off by” is how far a line strays from its passes, as its last repair measured it.",
      actions: button("New segment", () => go("/activities", { purpose: "trim" })),
    }),
    withMap(map, card(null, chosen, row(here, everywhere), unmeasured, list)),
  ];
}

function nothingFound(filtered) {
  if (filtered) return empty("No segment matches", "Try fewer letters, any sport, or everywhere.");
  const upload = link("Upload an activity", "/activities");
  return empty("No segments yet", upload, ", open it, and choose “Make a segment”.");
}
