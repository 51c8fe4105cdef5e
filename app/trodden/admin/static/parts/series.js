// What the views of shapes share: which stored series are compared, and how.
import * as api from "../lib/api.js";
import { field, select, sportField } from "../lib/controls.js";
import { addStyles } from "../lib/dom.js";
import { resultOf } from "../lib/jobs.js";
import { link } from "../lib/layout.js";
import { athleteField, athleteLink, athleteNamed } from "./athletes.js";

addStyles(new URL("../styles/shapes.css", import.meta.url));

// Any two weeks are a perfect rise or a perfect fall, and any three fit some shape well.
const LEAST_WEEKS = 4;
// `scale` turns the API's unit into the one shown, and `path` is where a series has its own view.
const SOURCES = {
  segment_elevation: { title: "Segments' elevation", unit: "m", scale: 1, path: "/segments" },
  activity_elevation: { title: "Activities' elevation", unit: "m", scale: 1, path: "/activities" },
  activity_speed: { title: "Activities' speed", unit: "km/h", scale: 3.6, path: "/activities" },
  activity_pace: { title: "Activities' pace", unit: "min/km", scale: 1 / 60, path: "/activities" },
  weekly_distance: { title: "Athletes' weekly distance", unit: "km", scale: 1 / 1000 },
};

export const sourceOf = ({ source = "segment_elevation" }) => ({
  kind: source,
  ...SOURCES[source],
});

export const sourceFields = () => [
  field("Among", select("source", Object.entries(SOURCES).map(([kind, s]) => [kind, s.title]))),
  athleteField("Everyone"),
  sportField("Any"),
];

/** Asks about the series that the values of `sourceFields` choose. A large answer takes a job. */
export async function askAbout(values, question, body) {
  const athlete = await athleteNamed(values.athlete);
  const source = {
    kind: sourceOf(values).kind,
    athlete,
    sport: values.sport || null,
    min_weeks: LEAST_WEEKS,
  };
  const answer = await api.post(`/v1/shapes/${question}`, { source, ...body });
  return answer.state ? resultOf(answer) : answer;
}

export const seriesLink = ({ path }, id, name) =>
  path ? link(name ?? `Activity ${id}`, `${path}/${id}`) : athleteLink(id);

/** A shape from 0 to 1, as it is written in the address. */
export const shapeQuery = (values) => values.map((value) => Math.round(100 * value)).join("-");
