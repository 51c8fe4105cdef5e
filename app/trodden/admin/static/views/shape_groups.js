// Stored series, sorted into groups of like shape.
import { lineChart } from "../lib/chart.js";
import { field, filters, input, valuesOf } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { back, card, header, link, muted } from "../lib/layout.js";
import { deferred, empty } from "../lib/states.js";
import { longTable } from "../lib/tables.js";
import { askAbout, seriesLink, shapeQuery, sourceFields, sourceOf } from "../parts/series.js";
import { fitted } from "../parts/sketch.js";

export const under = "/shapes";
export const routes = { "/shapes/groups": shapeGroups };

const MEMBERS_LISTED = 5;
const POINTS = 64;

function shapeGroups() {
  const count = input("k", { type: "number", min: 1, max: 100, placeholder: "The best, up to 8" });
  const chosen = filters([sourceFields(), field("Groups", count)], () => shown.reload());
  const shown = deferred(() => groups(valuesOf(chosen)), "Sorting…");
  const about = "Series that rise and fall alike, at any level and size.";
  const title = header("Groups of shapes", { above: back("Shapes", "/shapes"), about });
  return [title, card(null, chosen), shown];
}

async function groups({ k, ...values }) {
  const found = await askAbout(values, "clusters", { k: Number(k) || null }).catch((error) => {
    if (error.code !== "no_series") throw error;
  });
  if (found === undefined) return empty("Nothing to sort", "Choose other series above.");
  const members = found.ids.map((id, index) => ({ id, name: found.names[index] }));
  const cards = found.centres
    .map((centre, label) => [centre, members.filter((_, index) => found.labels[index] === label)])
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([centre, its], index) => groupCard(index + 1, centre, its, values));
  const quality = `${format.number(members.length)} series in ` +
    `${format.count(cards.length, "group")}. Their separation (silhouette) is ` +
    `${format.number(found.silhouette, 2)}: near 0 they overlap, and near 1 they are distinct.`;
  return [muted(quality), h("div", { class: "shape-matches" }, cards)];
}

function groupCard(number, centre, members, values) {
  const y = fitted(centre, POINTS, 0, 1);
  const series = [{ name: "Typical shape", x: fitted([0, 1], POINTS, 0, 1), y }];
  const chart = lineChart({
    title: "From start to end",
    height: 120,
    series,
    formatX: format.percent,
  });
  const cell = ({ id, name }) => seriesLink(sourceOf(values), id, name);
  return card(
    `Group ${number}: ${format.number(members.length)} series`,
    chart,
    link("Search by this shape", "/shapes", { ...values, drawn: shapeQuery(y) }),
    longTable([{ title: "Members", cell }], members, MEMBERS_LISTED),
  );
}
