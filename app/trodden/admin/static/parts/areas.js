// Views that show one area at a time.
import { GREY } from "../lib/colours.js";
import { field, filters, select, valuesOf } from "../lib/controls.js";
import { card } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { deferred, empty } from "../lib/states.js";

/** A choice among `areas` beside more `fields`, and under it what `show(area, values)` gives. */
export function byArea(areas, fields, show) {
  if (areas.length === 0) return card(null, empty("No areas", "Add one with POST /v1/areas."));
  const choice = field("Area", select("area", areas.map(({ id, name }) => [id, name])));
  const chosen = filters([choice, fields], () => shown.reload());
  const shown = deferred(() => {
    const { area, ...values } = valuesOf(chosen);
    return show(areas.find(({ id }) => `${id}` === area) ?? areas[0], values);
  });
  return [card(null, chosen), shown];
}

export function areaMap({ geometry }) {
  const map = new MapView();
  map.lines("outline", geometry, { colour: GREY, width: 2, dash: [3, 2], label: "Area" });
  map.fit(geometry);
  return map;
}
