// Views that show one area at a time.
import { GREY } from "../lib/colours.js";
import { field, filters, select, valuesOf } from "../lib/controls.js";
import { card, link } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { address } from "../lib/router.js";
import { deferred, empty } from "../lib/states.js";

/** A choice among `areas` beside more `fields`, and under it what `show(area, values)` gives. */
export function byArea(areas, fields, show) {
  if (areas.length === 0) {
    return card(null, empty("No areas", link("Draw one, or add a file of them", "/areas"), "."));
  }
  const named = areas.toSorted((a, b) => a.name.localeCompare(b.name));
  const choice = field("Area", select("area", named.map(({ id, name }) => [id, name])));
  const chosen = filters([choice, fields], () => shown.reload());
  const shown = deferred(() => {
    const { area: id = address().query.area, ...values } = valuesOf(chosen);
    const area = areas.find((each) => `${each.id}` === id);
    if (area) return show(area, values);
    return card(null, empty("That area is not here", "It may have been deleted. Choose another."));
  });
  return [card(null, chosen), shown];
}

export function areaMap({ geometry }) {
  const map = new MapView();
  map.lines("outline", geometry, { colour: GREY, width: 2, dash: [3, 2], label: "Area" });
  map.fit(geometry);
  return map;
}
