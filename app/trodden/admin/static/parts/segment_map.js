// Every segment on one map, from vector tiles.
import { tileSource } from "../lib/basemap.js";
import { BLUE, GREY, INK, VERMILION } from "../lib/colours.js";
import { distanceM } from "../lib/geometry.js";
import { MapView } from "../lib/map.js";

// From here a tile's grid is finer than the half metre to which its lines are kept.
const MAX_TILE_ZOOM = 15;
// A line that strays further than a lane's width or two is worth a look.
export const POOR_FIT_M = 8;

const misfit = ["coalesce", ["get", "misfit_m"], -1];
const KINDS = [
  { id: "unmeasured", label: "Not measured", colour: GREY, width: 2, filter: ["<", misfit, 0] },
  {
    id: "good",
    label: "Fits well",
    colour: BLUE,
    width: 3,
    filter: ["all", [">=", misfit, 0], ["<", misfit, POOR_FIT_M]],
  },
  {
    id: "poor",
    label: `Off by ${POOR_FIT_M} m or more`,
    colour: VERMILION,
    width: 5,
    filter: [">=", misfit, POOR_FIT_M],
  },
];
const CLICK_PX = 8;
const NEIGHBOURHOOD_M = 30_000;

/** Those near the first of a list. All of them may span the world, where no line can be seen. */
export function aroundFirst(segments) {
  const start = (segment) => segment.geometry.coordinates[0];
  return segments.filter((each) => distanceM(start(each), start(segments[0])) < NEIGHBOURHOOD_M);
}

/** `onOpen(id)` follows a click on a segment. A click on a dot zooms in. */
export function segmentMap(onOpen) {
  const map = new MapView("All segments");
  KINDS.toReversed().forEach((kind) => map.explain(kind.label, kind));
  map.with((gl) => {
    gl.addSource("segments", tileSource("segments", MAX_TILE_ZOOM));
    layers().forEach((layer) => gl.addLayer({ source: "segments", ...layer }));
    const under = ({ x, y }) => {
      const box = [[x - CLICK_PX, y - CLICK_PX], [x + CLICK_PX, y + CLICK_PX]];
      return gl.queryRenderedFeatures(box, { layers: layers().map(({ id }) => id) })[0]?.properties;
    };
    gl.on("mousemove", ({ point }) => {
      const found = under(point);
      gl.getCanvas().style.cursor = found ? "pointer" : "";
      gl.getCanvas().title = found?.name ?? "";
    });
    gl.on("click", ({ point, lngLat }) => {
      const found = under(point);
      if (found?.count) gl.easeTo({ center: lngLat, zoom: gl.getZoom() + 4 });
      else if (found) onOpen(found.id);
    });
  });
  return map;
}

function layers() {
  const lines = KINDS.map(({ id, colour, width, filter }) => ({
    id,
    filter,
    type: "line",
    "source-layer": "segments",
    layout: { "line-cap": "round", "line-join": "round" },
    paint: { "line-color": colour, "line-width": width },
  }));
  const paint = {
    "circle-color": INK,
    "circle-radius": ["interpolate", ["linear"], ["get", "count"], 1, 4, 5, 7],
    "circle-stroke-color": "#fff",
    "circle-stroke-width": 1,
  };
  return [...lines, { id: "dots", type: "circle", "source-layer": "dots", paint }];
}
