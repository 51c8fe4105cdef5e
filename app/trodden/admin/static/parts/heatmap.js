// Shares of time over speed and one other quantity, as a grid of shaded cells.
import { BLUE } from "../lib/colours.js";
import { h, svg } from "../lib/dom.js";
import * as format from "../lib/format.js";

const PLOT = { left: 44, top: 22, width: 300, height: 170 };
const VIEW = "0 0 356 212";
const SPEED_TICKS_KMH = [0, 30, 60, 90, 120];
// Cruising fills a few cells, and the rare ones say most about a driver, so shades rise steeply.
const SHADE_POWER = 0.35;

export const ACCELERATION = { unit: "m/s²", ticks: [-3, -2, -1, 0, 1, 2, 3], digits: 2 };
export const RPM = { unit: "rpm", ticks: [0, 2000, 4000, 6000], digits: 0 };

/**
 * `shares` is indexed by speed and then by `axis`, and `edges` are the bins' edges of both. Each of
 * `slopes` draws a line through the origin, in units of `axis` per m/s.
 */
export function heatmap(title, shares, [speeds, levels], axis, { slopes = [], most } = {}) {
  const x = (mps) => PLOT.left + PLOT.width * mps / speeds.at(-1);
  const y = (level) =>
    PLOT.top + PLOT.height * (levels.at(-1) - level) / (levels.at(-1) - levels[0]);
  const darkest = most ?? Math.max(...shares.flat());
  const cell = (share, i, j) => {
    const kmh = `${format.number(speeds[i] * 3.6)} to ${format.number(speeds[i + 1] * 3.6)} km/h`;
    const range = [j, j + 1].map((edge) => format.number(levels[edge], axis.digits)).join(" to ");
    return svg("rect", {
      x: x(speeds[i]),
      y: y(levels[j + 1]),
      width: x(speeds[i + 1]) - x(speeds[i]),
      height: y(levels[j]) - y(levels[j + 1]),
      fill: BLUE,
      "fill-opacity": (share / darkest) ** SHADE_POWER,
      "shape-rendering": "crispEdges",
    }, svg("title", null, `${kmh}, ${range} ${axis.unit}: ${format.percent(share, 2)}`));
  };
  const cells = shares.map((row, i) => row.map((share, j) => share > 0 && cell(share, i, j)));
  const lines = slopes.map((slope) => {
    const end = Math.min(speeds.at(-1), levels.at(-1) / slope);
    const ends = { x1: x(0), y1: y(0), x2: x(end), y2: y(end * slope) };
    return svg("line", { class: "cursor", "stroke-dasharray": "3 3", ...ends });
  });
  const plot = svg(
    "svg",
    { viewBox: VIEW, role: "img", "aria-label": title },
    axes(x, y, axis),
    cells,
    lines,
  );
  return h("figure", { class: "chart heatmap" }, h("figcaption", null, title), plot);
}

/** Heat maps side by side, in as many rows as it takes. */
export const gallery = (...figures) => h("div", { class: "charts" }, figures);

function axes(x, y, { unit, ticks }) {
  const [right, bottom] = [PLOT.left + PLOT.width, PLOT.top + PLOT.height];
  const label = (left, top, anchor, text) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, text);
  return [
    ticks.map((level) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: right, y1: y(level), y2: y(level) }),
      label(PLOT.left - 6, y(level) + 4, "end", format.number(level)),
    ]),
    SPEED_TICKS_KMH.map((kmh) => label(x(kmh / 3.6), bottom + 15, "middle", format.number(kmh))),
    label(PLOT.left - 6, PLOT.top - 10, "end", unit),
    label(right, bottom + 15, "end", "km/h"),
  ];
}
