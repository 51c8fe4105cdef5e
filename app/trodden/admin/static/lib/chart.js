// Charts in SVG, drawn at the size that they are shown.
import { SERIES, stroke, swatch } from "./colours.js";
import { fill, h, svg } from "./dom.js";
import { nearestIndex } from "./geometry.js";

const MARGIN = { top: 8, right: 14, bottom: 22, left: 46 };
const PIXELS_PER_TICK = { x: 110, y: 40 };
const ARROW_STEPS = 50;

/**
 * Lines over a shared x. A series is `{name, x, y, colour?, dash?, width?}`, with x rising and
 * null for a gap. `onCursor(x or null)` follows the pointer and the arrow keys, and the element's
 * `setCursor(x or null)` moves the cursor from outside. The y axis always reaches `includeY`.
 */
export function lineChart(options) {
  const { title, height = 150, includeY = [], onCursor = () => {} } = options;
  const { formatX = plain, formatY = plain } = options;
  const series = options.series.map((each, i) => ({ colour: SERIES[i % SERIES.length], ...each }));
  const xs = extent(series.flatMap((each) => [each.x[0], each.x.at(-1)]));
  const ys = extent([...includeY, ...series.flatMap((each) => each.y)]);
  const plot = svg("svg", { height, tabindex: 0, role: "img", "aria-label": title });
  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: height - MARGIN.bottom });
  const legend = h("span", { class: "legend" });
  const element = h("figure", { class: "chart" }, h("figcaption", null, title, legend), plot);
  let x = scale(xs, [0, 1]);
  let at = null;

  element.setCursor = (value) => {
    at = value === null ? null : Math.min(Math.max(value, xs[0]), xs[1]);
    cursor.setAttribute("visibility", at === null ? "hidden" : "visible");
    cursor.setAttribute("transform", `translate(${x(at ?? 0)})`);
    const entries = series.map((each) => {
      const y = at === null ? null : each.y[nearestIndex(each.x, at)];
      return h("span", null, swatch(each), each.name, y !== null && h("b", null, formatY(y)));
    });
    fill(legend, at !== null && h("span", null, `At ${formatX(at)}`), entries);
  };
  const move = (value) => {
    element.setCursor(value);
    onCursor(at);
  };
  plot.addEventListener("pointermove", (event) => {
    move(x.invert(event.clientX - plot.getBoundingClientRect().left));
  });
  plot.addEventListener("pointerleave", () => move(null));
  plot.addEventListener("blur", () => move(null));
  plot.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) move((at ?? xs[0]) + step * (xs[1] - xs[0]) / ARROW_STEPS);
  });
  new ResizeObserver(([{ contentRect: { width } }]) => {
    if (width === 0) return;
    x = scale(xs, [MARGIN.left, width - MARGIN.right]);
    const y = scale(ys, [height - MARGIN.bottom, MARGIN.top]);
    const lines = series.map((each) => svg("path", { d: path(each, x, y), ...stroke(each) }));
    fill(plot, axes(x, y, formatX), lines, cursor);
  }).observe(element);
  element.setCursor(null);
  return element;
}

/** Labelled horizontal bars. Each is `{label, value, text?, colour?}`. */
export function barChart(bars, most = Math.max(...bars.map((bar) => bar.value))) {
  const rows = bars.map(({ label, value, text = plain(value), colour = SERIES[0] }) => {
    const style = { width: `${100 * value / (most || 1)}%`, background: colour };
    return [h("span", null, label), h("div", null, h("div", { style })), h("b", null, text)];
  });
  return h("div", { class: "bars" }, rows);
}

const plain = (value) => value.toLocaleString([], { maximumSignificantDigits: 4 });

function extent(values) {
  const known = values.filter(Number.isFinite);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  const high = known.reduce((a, b) => Math.max(a, b), low);
  return low < high ? [low, high] : [low - 1, low + 1];
}

function scale([low, high], [from, to]) {
  const slope = (to - from) / (high - low);
  return Object.assign((value) => from + (value - low) * slope, {
    from,
    to,
    invert: (pixel) => low + (pixel - from) / slope,
    ticks: (pixels) => ticks(low, high, Math.max(2, Math.abs(to - from) / pixels)),
  });
}

/** About `count` round values. */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((each) => each * unit * 1.5 >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function axes(x, y, formatX) {
  const levels = y.ticks(PIXELS_PER_TICK.y).map((value) => [
    svg("line", { class: "grid", x1: x.from, x2: x.to, y1: y(value), y2: y(value) }),
    svg("text", { x: x.from - 6, y: y(value) + 4, "text-anchor": "end" }, plain(value)),
  ]);
  const marks = x.ticks(PIXELS_PER_TICK.x).map((value) =>
    svg("text", { x: x(value), y: y.from + 16, "text-anchor": "middle" }, formatX(value))
  );
  return [levels, marks];
}

function path(series, x, y) {
  return series.y.map((value, index) => {
    if (value === null) return "";
    const [before, after] = [-1, 1].map((step) => (series.y[index + step] ?? null) !== null);
    const point = `${x(series.x[index]).toFixed(1)} ${y(value).toFixed(1)}`;
    // A value between two gaps is a short dash, since a line of one point would not show.
    return before ? `L${point}` : `M${point}${after ? "" : "m-4 0h8"}`;
  }).join("");
}
