// What lies under every map: an outside tile server if one is set, or else the imported roads.
import * as api from "./api.js";
import { h } from "./dom.js";
import { queryString } from "./router.js";

const PAPER = "#e9eeea";
// A tile of this zoom holds roads to within half a metre, and closer views enlarge it.
const ROADS_MAX_ZOOM = 15;
const MAIN_ROADS = ["motorway", "trunk", "primary", "secondary"];
const PATHS = [
  ...["footway", "path", "cycleway", "steps", "track", "bridleway", "pedestrian"],
  ...["railway", "ferry", "pier", "sports_track", "piste", "aerialway"],
];

/** A source of the service's own vector tiles. */
export const tileSource = (name, maxzoom, query) => ({
  type: "vector",
  tiles: [`${api.root}/v1/tiles/${name}/{z}/{x}/{y}${queryString(query)}`],
  maxzoom,
});

/** The token goes to this service, and never to an outside tile server. */
export const transformRequest = (url) =>
  url.startsWith(`${api.root}/v1/`) ? { url, headers: api.authorization() } : { url };

/** A MapLibre style, from the answer of `/v1/tiles`. */
export function baseStyle({ tile_url, roads_version }) {
  const layers = [{ id: "paper", type: "background", paint: { "background-color": PAPER } }];
  const sources = {};
  if (tile_url !== null) {
    sources.base = { type: "raster", tiles: [tile_url], tileSize: 256, maxzoom: 19 };
    const faded = { "raster-saturation": -0.6, "raster-opacity": 0.8 };
    layers.push({ id: "base", type: "raster", source: "base", paint: faded });
  } else if (roads_version !== null) {
    sources.base = tileSource("roads", ROADS_MAX_ZOOM, { version: roads_version });
    layers.push(...roadLayers());
  }
  return { version: 8, sources, layers };
}

export function credit({ tile_url, tile_attribution, roads_version }) {
  if (tile_url !== null) return tile_attribution;
  if (roads_version !== null) return "© OpenStreetMap contributors";
  return h("a", { href: "#/networks" }, "Import a network to see roads here");
}

function roadLayers() {
  const among = (kinds) => ["in", ["get", "highway"], ["literal", kinds]];
  const byRank = (main, other) => ["case", among(MAIN_ROADS), main, other];
  const width = (edge) => [
    ...["interpolate", ["exponential", 1.6], ["zoom"]],
    ...[10, byRank(1.2, 0.4), 14, byRank(3 + edge, 1.5 + edge), 19, byRank(32 + edge, 22 + edge)],
  ];
  const layer = (id, rest) => ({ id, source: "base", "source-layer": "roads", ...rest });
  const road = (id, colour, edge) =>
    layer(id, {
      type: "line",
      filter: ["!", among(PATHS)],
      layout: { "line-cap": "round", "line-join": "round" },
      paint: { "line-color": colour, "line-width": width(edge) },
    });
  return [
    layer("base-paths", {
      type: "line",
      minzoom: 14,
      filter: among(PATHS),
      paint: { "line-color": "#c3cbc6", "line-width": 1.2, "line-dasharray": [3, 2] },
    }),
    road("base-kerbs", byRank("#c4bb9d", "#c5cdc8"), 1.8),
    { ...road("base-roads", byRank("#fffaeb", "#fff"), 0), minzoom: 12.5 },
    // With no `glyphs` in the style, MapLibre draws text in the browser's own fonts.
    layer("base-names", {
      type: "symbol",
      minzoom: 14.5,
      layout: {
        "symbol-placement": "line",
        "text-field": ["get", "name"],
        "text-font": ["sans-serif"],
        "text-size": 11,
      },
      paint: { "text-color": "#66737a", "text-halo-color": "#fff", "text-halo-width": 1.2 },
    }),
  ];
}
