// Okabe and Ito's palette, which stays apart with each common kind of colour blindness.
// Lines differ in dash or width as well, so colour is never the only cue.
import { svg } from "./dom.js";

export const BLUE = "#0072b2";
export const VERMILION = "#d55e00";
export const GREEN = "#009e73";
export const ORANGE = "#e69f00";
export const PURPLE = "#cc79a7";
export const SKY = "#56b4e9";
export const GREY = "#66737a";
export const INK = "#1b2a2e";
export const SERIES = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY];

/** The SVG attributes of a line style, `{colour, width?, dash?}`. A dash is in line widths. */
export const stroke = ({ colour, width = 2, dash }) => ({
  fill: "none",
  stroke: colour,
  "stroke-width": width,
  "stroke-dasharray": dash?.map((part) => part * width).join(" "),
});

/** A sample of a line style, for a legend. */
export const swatch = (style) =>
  svg(
    "svg",
    { class: "swatch", viewBox: "0 0 26 10", "aria-hidden": "true" },
    svg("path", { d: "M0 5H26", ...stroke(style) }),
  );
