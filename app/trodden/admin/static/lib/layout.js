// The parts that views are laid out with.
import { h } from "./dom.js";
import { href } from "./router.js";

export const link = (text, path, query) => h("a", { href: href(path, query) }, text);
export const back = (text, path, query) => link(`‹ ${text}`, path, query);
export const muted = (...children) => h("span", { class: "muted" }, children);
export const row = (...children) => h("div", { class: "row" }, children);
export const stack = (...children) => h("div", { class: "stack" }, children);

/** Cards side by side, or one under another where the screen is narrow. */
export const columns = (...children) => h("div", { class: "columns" }, children);

/** A view's title. `above` is a link back, `about` a line under it, and `actions` its buttons. */
export function header(title, { above, about, actions } = {}) {
  return h(
    "div",
    { class: "view-header" },
    h(
      "div",
      null,
      above && h("div", { class: "above" }, above),
      h("h1", null, title),
      about && h("p", { class: "muted" }, about),
    ),
    actions && row(actions),
  );
}

export function card(title, ...children) {
  return h("section", { class: "card" }, title && h("h2", null, title), children);
}

/** Cards beside a map, which stays in sight as they scroll. */
export function withMap(map, ...cards) {
  return h("div", { class: "with-map" }, stack(cards), map.element);
}

/** `tone` is good, bad, warn or info. The words carry the meaning, and the colour only helps. */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** A sentence that must not be missed. */
export const caution = (...children) => h("p", { class: "caution" }, children);

/** Headline values, from `{label: value}`. One that is false is left out. */
export function facts(values) {
  const entries = Object.entries(values).filter(([, value]) => value !== false).map((
    [label, value],
  ) => h("div", null, h("dt", null, label), h("dd", null, value)));
  return h("dl", { class: "facts" }, entries);
}
