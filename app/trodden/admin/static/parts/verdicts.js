// How verdicts and methods are named and drawn, and repairs in a table.
import { BLUE, INK, ORANGE, PURPLE, SKY, VERMILION } from "../lib/colours.js";
import * as format from "../lib/format.js";
import { badge, link } from "../lib/layout.js";

export const VERDICTS = {
  accept: { label: "Repair", tone: "good", headline: "A repaired line fits clearly better" },
  review: { label: "Review", tone: "warn", headline: "This needs a person's eye" },
  keep: { label: "Keep", tone: "", headline: "The original line should stay" },
  too_few_passes: { label: "Too few passes", tone: "", headline: "Too few passes to tell" },
};

export const METHODS = {
  original: { label: "Original", about: "The line as it was" },
  robust: { label: "Robust", about: "An average that discounts outliers" },
  ridge: { label: "Ridge", about: "Where the passes are densest" },
  dba: { label: "DBA", about: "The mean of the aligned passes" },
  medoid: { label: "Medoid", about: "The most typical pass" },
  road: { label: "Road", about: "The matched road's centre line" },
};

/** A line that is being replaced, or compared with. */
export const OLD_LINE = { colour: VERMILION, width: 3, dash: [2, 1.2] };
const CANDIDATE_LINES = [
  { colour: BLUE, width: 4 },
  { colour: PURPLE, dash: [6, 1] },
  { colour: ORANGE, dash: [4, 1, 1, 1] },
  { colour: INK, dash: [1, 1] },
  { colour: SKY, dash: [9, 1] },
];

/** Gives each line a `style`. The best candidate comes first, and is always the solid blue one. */
export function styled({ original, candidates, ...repair }) {
  const order = [repair.best, ...Object.keys(METHODS)];
  const ranked = candidates.toSorted((a, b) => order.indexOf(a.method) - order.indexOf(b.method));
  const dress = (line, look) => ({
    ...line,
    style: { width: 3, ...look, ...METHODS[line.method] },
  });
  return {
    ...repair,
    original: dress(original, OLD_LINE),
    candidates: ranked.map((each, rank) => dress(each, { casing: true, ...CANDIDATE_LINES[rank] })),
  };
}

export function outcomeBadge({ state, verdict }) {
  if (state !== "proposed") {
    return badge(format.words(state), state === "accepted" ? "info" : "bad");
  }
  return badge(VERDICTS[verdict].label, VERDICTS[verdict].tone);
}

/** `linkTo(text, repair)` says where a row leads. */
export const repairColumns = (linkTo = (text, { id }) => link(text, `/repairs/${id}`)) => [
  {
    title: "Segment",
    cell: (repair) => linkTo(repair.segment_name, repair),
  },
  { title: "Outcome", cell: outcomeBadge },
  { title: "Off by", cell: (repair) => format.metres(repair.misfit_m), numeric: true },
  { title: "Why", cell: (repair) => repair.reason, wide: true },
];
