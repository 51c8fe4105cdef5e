// A line on a map, with its ends and the charts that run along it.
import { lineChart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { alongM, locate, pointAt } from "../lib/geometry.js";

// How near the pointer must come to a line to be on it.
const NEAR_PX = 24;

/** Pins for a line's start and finish. */
export function pinEnds(map, line) {
  const pin = (title, place) => map.pin(h("div", { class: "pin", title }, title[0]), place);
  return [pin("Start", line[0]), pin("Finish", line.at(-1))];
}

/** Metres along the line to where it passes under a place on the map, or null. */
export function alongUnder(gl, line, along, lngLat, fromM = null) {
  const found = locate(line, along, lngLat.toArray(), fromM);
  const [lon, lat] = pointAt(line, along, found.alongM);
  const onScreen = gl.project([lon + 360 * Math.round((lngLat.lng - lon) / 360), lat]);
  if (onScreen.dist(gl.project(lngLat)) <= NEAR_PX) return found.alongM;
  // Close up, the pass at `fromM` may plainly not be the one that is meant.
  return fromM === null ? null : alongUnder(gl, line, along, lngLat);
}

/** Makes charts over the metres of a line, which share one cursor with the map. */
export function chartsAlong(map, line, along = alongM(line)) {
  const cursor = map.pin(h("div", { class: "pin cursor" }));
  const charts = new Map();
  const onCursor = (metres) => {
    cursor.moveTo(metres === null ? null : pointAt(line, along, metres));
    charts.forEach((chart) => chart.setCursor(metres));
  };
  map.with((gl) => {
    gl.on("mousemove", ({ lngLat }) => onCursor(alongUnder(gl, line, along, lngLat)));
    gl.on("mouseout", () => onCursor(null));
  });
  return (options) => {
    const formats = { formatX: format.distance, formatY: format.metres };
    charts.set(options.title, lineChart({ ...formats, onCursor, ...options }));
    return charts.get(options.title);
  };
}

/** The chart of a line's own elevation, or null if it has none. */
export function elevationChart(map, line, along = alongM(line)) {
  const y = line.map((position) => position[2] ?? null);
  if (y.every((value) => value === null)) return null;
  const series = [{ name: "Elevation", x: along, y }];
  return chartsAlong(map, line, along)({ title: "Elevation (m)", series });
}
