import * as api from "./api.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { deferred } from "./states.js";

const PAGE_SIZE = 50;
// With more, a phone shows each row as a block of labelled values.
const PHONE_COLUMNS = 6;
// A word this long, as in a file's name, is broken so that it pushes no column out of sight.
const LONG_WORD = /\S{20}/;

/**
 * A column is `{title, cell(item, redraw), numeric?, wide?}`, where `redraw(item)` draws that row
 * anew. `rowOf(item)` gives a row's attributes.
 */
export function table(columns, items, rowOf = () => null) {
  const align = (column) => column.numeric ? "numeric" : column.wide && "wide";
  const titles = columns.map((each) => h("th", { scope: "col", class: align(each) }, each.title));
  const body = h("tbody");
  const grid = h("table", null, h("thead", null, h("tr", null, titles)), body);
  const element = h(
    "div",
    { class: columns.length > PHONE_COLUMNS ? "table many" : "table" },
    grid,
  );
  const draw = (item) => {
    const redraw = (changed) => row.replaceWith(draw(changed));
    const cells = columns.map((each) =>
      h("td", { class: align(each), "data-title": each.title }, each.cell(item, redraw))
    );
    cells.forEach((cell) => cell.classList.toggle("long", LONG_WORD.test(cell.textContent)));
    const row = h("tr", rowOf(item), cells);
    return row;
  };
  element.add = (more) => body.append(...more.map(draw));
  element.add(items);
  return element;
}

/**
 * A list of the API, a page at a time. `query` is a function, so `reload()` sees new filters.
 * `detail(item)` loads what a row shows in the item's place.
 */
export function pagedTable({ path, query = () => ({}), columns, ifEmpty, rowOf, onPage, detail }) {
  let latest;
  return deferred(async () => {
    const turn = latest = {};
    const asked = { limit: PAGE_SIZE, ...await query() };
    const load = async (after) => {
      const page = await api.get(path, { ...asked, after });
      if (turn === latest) onPage?.(page);
      return { ...page, items: await Promise.all(page.items.map(detail ?? ((item) => item))) };
    };
    let page = await load(null);
    if (page.items.length === 0) return ifEmpty();
    const element = table(columns, page.items, rowOf);
    const more = button("Show more", async () => {
      page = await load(page.next);
      element.add(page.items);
      more.hidden = page.next === null;
    }, { hidden: page.next === null });
    return [element, more];
  });
}

/** Likewise for a long list that is at hand. */
export function longTable(columns, items, pageSize = PAGE_SIZE) {
  const rest = [...items];
  const element = table(columns, rest.splice(0, pageSize));
  const more = button("Show more", () => {
    element.add(rest.splice(0, PAGE_SIZE));
    more.hidden = rest.length === 0;
  }, { hidden: rest.length === 0 });
  return [element, more];
}
