// A map that can be drawn on at once: each call waits, in order, until MapLibre is ready.
import * as api from "./api.js";
import { baseStyle, credit, transformRequest } from "./basemap.js";
import { BLUE, swatch } from "./colours.js";
import { checkbox } from "./controls.js";
import { fill, h } from "./dom.js";
import { apiBox, lineString, unwrapped } from "./geometry.js";
import { viewSignal } from "./router.js";
import { empty, failed, notify } from "./states.js";

// The right edge has the map's buttons.
const PADDING_PX = { top: 32, right: 64, bottom: 48, left: 32 };
const FIT = { padding: PADDING_PX, maxZoom: 18, animate: false };
const never = () => new Promise(() => {});

export class MapView {
  #legend = h("div", { class: "map-legend" });
  #canvas = h("div", { class: "map-canvas" });
  #bounds;
  #signal = viewSignal();
  #opened;

  constructor(label = "Map") {
    this.element = h("div", { class: "map", role: "group", "aria-label": label });
    this.element.ariaBusy = "true";
    fill(this.element, this.#canvas, this.#legend);
    this.#opened = this.#open().catch((error) => {
      this.element.ariaBusy = null;
      const advice = "This browser has no WebGL 2. All but the map works without it.";
      const noGpu = error.name === "GPUInitializationError";
      fill(this.element, noGpu ? empty("No map", advice) : failed(error, () => location.reload()));
      return never();
    });
  }

  /** Calls `use(map, maplibre)` once the map is ready, unless the view has been left. */
  with(use) {
    this.#opened.then(([map, maplibre]) => this.#signal.aborted || use(map, maplibre));
  }

  /**
   * Draws GeoJSON, or a list of it, as lines. The same id again replaces the data. The style is
   * `{colour, width, dash, opacity, casing}`, and a `label` lists it in the legend, with a switch.
   */
  lines(id, shapes, style = {}) {
    const { colour = BLUE, width = 3, dash, opacity = 1, casing = false } = style;
    const layout = { "line-join": "round", "line-cap": dash ? "butt" : "round" };
    const paint = { "line-color": colour, "line-width": width, "line-opacity": opacity };
    const white = { ...paint, "line-color": "#fff", "line-width": width + 3 };
    if (dash) paint["line-dasharray"] = dash;
    this.#draw(id, shapes, { colour, width, ...style }, [
      ...casing ? [{ id: `${id}-casing`, type: "line", layout, paint: white }] : [],
      { id, type: "line", layout, paint },
    ]);
  }

  /** Likewise as dots, with `{colour, radius, label}`. */
  points(id, shapes, style = {}) {
    const { colour = BLUE, radius = 6 } = style;
    const ring = { "circle-stroke-color": "#fff", "circle-stroke-width": radius / 3 };
    const paint = { "circle-color": colour, "circle-radius": radius, ...ring };
    const dots = { colour, width: 6, dash: [1, 0.7], ...style };
    this.#draw(id, shapes, dots, [{ id, type: "circle", paint }]);
  }

  /** Shows all of this GeoJSON, or a box of [west, south, east, north]. */
  fit(shapes) {
    const box = typeof shapes[0] === "number" ? shapes : boundsOf(shapes);
    if (box === null) return;
    this.#bounds = box;
    this.with((map) => map.fitBounds(box, FIT));
  }

  /** What is in sight, as the API's `bbox`. */
  async visibleBox() {
    const [map] = await this.#opened;
    return apiBox(map.getBounds().toArray().flat());
  }

  /** An element pinned to a place. `moveTo(place or null)` moves or hides it. */
  pin(element, place = null) {
    let marker;
    const moveTo = (to) =>
      this.with((map, { Marker }) => {
        marker ??= new Marker({ element });
        if (to === null) marker.remove();
        else if (element.isConnected) marker.setLngLat(to.slice(0, 2));
        else marker.setLngLat(to.slice(0, 2)).addTo(map);
      });
    moveTo(place);
    return { moveTo, with: (use) => this.with(() => use(marker)) };
  }

  /** A line in the legend that switches nothing. */
  explain(label, style) {
    this.#legend.append(h("span", { class: "check" }, swatch(style), label));
  }

  /** Shows or hides what was drawn under an id. */
  show(id, visible) {
    const box = this.#legend.querySelector(`[name="${id}"]`);
    if (box) box.checked = visible;
    this.with((map) => {
      for (const layer of [id, `${id}-casing`].filter((each) => map.getLayer(each))) {
        map.setLayoutProperty(layer, "visibility", visible ? "visible" : "none");
      }
    });
  }

  #draw(id, shapes, style, layers) {
    const data = { type: "FeatureCollection", features: featuresOf(shapes) };
    this.with((map) => {
      if (map.getSource(id)) return map.getSource(id).setData(data);
      map.addSource(id, { type: "geojson", data, maxzoom: 20 });
      layers.forEach((layer) => map.addLayer({ ...layer, source: id }));
    });
    if (style.label && !this.#legend.querySelector(`[name="${id}"]`)) {
      const onchange = (event) => this.show(id, event.target.checked);
      const entry = checkbox([swatch(style), style.label], { name: id, checked: true, onchange });
      this.#legend.prepend(entry);
    }
  }

  async #open() {
    const [maplibre, about] = await Promise.all([
      library ??= loadLibrary(),
      api.get("/v1/tiles"),
      shown(this.element),
    ]);
    this.#signal.throwIfAborted();
    // With nothing to show, it opens where there are roads.
    const roads = this.#bounds ? null : (await api.all("/v1/networks")).at(-1)?.bbox;
    const map = new maplibre.Map({
      container: this.#canvas,
      style: baseStyle(about),
      bounds: this.#bounds ?? roads,
      fitBoundsOptions: FIT,
      transformRequest,
      attributionControl: false,
      dragRotate: false,
      maxPitch: 0,
    });
    this.#signal.addEventListener("abort", () => map.remove());
    map.addControl(new maplibre.NavigationControl({ showCompass: false }));
    map.addControl(new maplibre.FullscreenControl({ container: this.element }));
    map.addControl(new maplibre.ScaleControl(), "bottom-left");
    this.#canvas.append(h("small", { class: "map-credit" }, credit(about)));
    map.on("error", ({ error }) => {
      // A tile that did not come has a status. Anything else is a fault in the page.
      if (error.status === undefined) reportError(error);
      else notify("Part of the map did not load. Reload the page to try again.");
    });
    map.on("dataloading", () => this.element.ariaBusy = "true");
    map.on("idle", () => this.element.ariaBusy = "false");
    await map.once("style.load");
    return [map, maplibre];
  }
}

let library;

async function loadLibrary() {
  const maplibre = await import("../vendor/maplibre-gl/maplibre-gl.mjs");
  const worker = import.meta.resolve("../vendor/maplibre-gl/maplibre-gl-worker.mjs");
  const onlyWorker = { createScriptURL: () => worker };
  maplibre.setTrustedTypesPolicy(window.trustedTypes?.createPolicy("map", onlyWorker));
  return maplibre;
}

/** Resolves once the element has a size. */
function shown(element) {
  return new Promise((resolve) => {
    new ResizeObserver(([entry]) => entry.contentRect.width && resolve()).observe(element);
  });
}

function featuresOf(shapes) {
  return [shapes].flat().flatMap((shape) => shape.features ?? shape).map((shape) => {
    const { geometry = shape, properties = {} } = shape;
    const isLine = geometry.type === "LineString";
    const whole = isLine ? lineString(unwrapped(geometry.coordinates)) : geometry;
    return { type: "Feature", properties, geometry: whole };
  });
}

/** [west, south, east, north] of GeoJSON, or null if it is empty. East may lie past 180. */
export function boundsOf(shapes) {
  const features = featuresOf(shapes);
  const positions = (nested) =>
    typeof nested[0] === "number" ? [nested] : nested.flatMap(positions);
  const all = unwrapped(features.flatMap((each) => positions(each.geometry.coordinates)));
  if (all.length === 0) return null;
  return all.reduce(
    ([w, s, e, n], [x, y]) => [Math.min(w, x), Math.min(s, y), Math.max(e, x), Math.max(n, y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}
