// A pad on which a series is drawn: one value from 0 to 1 in each of its columns.
import { BLUE, stroke } from "../lib/colours.js";
import { svg } from "../lib/dom.js";

const COLUMNS = 64;
const LAST = COLUMNS - 1;
// The pad reaches this far above 1 and below 0, so that the line stays clear of its frame.
const MARGIN = 0.08;
const clamp = (value) => Math.min(Math.max(value, 0), 1);

/** The values at `count` even steps, scaled to run from `low` to `high`. */
export function fitted(values, count, low, high) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return Array.from({ length: count }, (_, index) => {
    const place = index / Math.max(count - 1, 1) * (values.length - 1);
    const [before, after] = [values[Math.floor(place)], values[Math.ceil(place)]];
    const value = before + (after - before) * (place % 1);
    return low + (high - low) * (most > least ? (value - least) / (most - least) : 0.5);
  });
}

/** `onDrawn()` follows each stroke. The element has `values()`, and `show(values)`. */
export function sketchPad(label, onDrawn) {
  let values = Array(COLUMNS).fill(0.5);
  let last = null;
  const style = stroke({ colour: BLUE, width: 3 });
  const line = svg("polyline", { ...style, "vector-effect": "non-scaling-stroke" });
  const viewBox = `0 ${-MARGIN} ${LAST} ${1 + 2 * MARGIN}`;
  const look = { class: "sketch", viewBox, preserveAspectRatio: "none" };
  const pad = svg("svg", { ...look, role: "img", "aria-label": label }, line);
  const draw = () => line.setAttribute("points", values.map((y, x) => `${x},${1 - y}`).join(" "));

  // A quick hand skips columns, so each move fills those since the one before.
  function trace(event) {
    const point = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = point.matrixTransform(pad.getScreenCTM().inverse());
    const here = { column: Math.round(clamp(x / LAST) * LAST), value: clamp(1 - y) };
    const from = last ?? here;
    const steps = Math.abs(here.column - from.column);
    for (let step = 0; step <= steps; step++) {
      const column = here.column + Math.sign(from.column - here.column) * step;
      values[column] = here.value + (from.value - here.value) * step / (steps || 1);
    }
    last = here;
    draw();
  }

  pad.addEventListener("pointerdown", (event) => {
    pad.setPointerCapture(event.pointerId);
    trace(event);
  });
  pad.addEventListener("pointermove", (event) => last && trace(event));
  pad.addEventListener("lostpointercapture", () => {
    last = null;
    onDrawn();
  });
  pad.values = () => [...values];
  pad.show = (shape) => {
    values = fitted(shape, COLUMNS, 0, 1);
    draw();
  };
  return pad;
}
