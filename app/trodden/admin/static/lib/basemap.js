// What lies under every map: an outside tile server if one is set, or else the imported roads.
import * as api from "./api.js";

const PAPER = "#eef1ee";

/** A source of the service's own vector tiles. */
export const tileSource = (name, maxzoom) => ({
  type: "vector",
  tiles: [`${api.root}/v1/tiles/${name}/{z}/{x}/{y}`],
  maxzoom,
});

/** The token goes to this service, and never to an outside tile server. */
export const transformRequest = (url) =>
  url.startsWith(`${api.root}/v1/`) ? { url, headers: api.authorization() } : { url };

/** A MapLibre style, from the answer of `/v1/tiles`. */
export function baseStyle({ tile_url }) {
  const layers = [{ id: "paper", type: "background", paint: { "background-color": PAPER } }];
  if (tile_url === null) return { version: 8, sources: {}, layers };
  const outside = { type: "raster", tiles: [tile_url], tileSize: 256, maxzoom: 19 };
  const faded = { "raster-saturation": -0.6, "raster-opacity": 0.8 };
  layers.push({ id: "outside", type: "raster", source: "outside", paint: faded });
  return { version: 8, sources: { outside }, layers };
}
