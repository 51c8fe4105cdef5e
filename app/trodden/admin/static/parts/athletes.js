// Naming an athlete, by any part of their name and in any case.
import * as api from "../lib/api.js";
import { field, input } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { link } from "../lib/layout.js";
import { Nothing, notifyFailure } from "../lib/states.js";

const OFFERED = 20;
const NAMED = 5;
let fields = 0;

export const athletePath = (athlete) => `/v1/athletes/${encodeURIComponent(athlete)}`;
export const athleteLink = (athlete) => link(athlete, "/athletes/one", { athlete });

async function namesWith(name, limit) {
  const { items } = await api.get("/v1/athletes", { name, limit });
  return items.map((each) => each.athlete);
}

/** A field `athlete`, which offers the names that fit what has been typed. */
export function athleteField(placeholder, { label = "Athlete", ...attributes } = {}) {
  const offers = h("datalist", { id: `athletes-${++fields}` });
  const offer = async () => {
    const typed = control.value;
    const names = await namesWith(typed, OFFERED);
    if (typed === control.value) fill(offers, names.map((value) => h("option", { value })));
  };
  const control = input("athlete", { placeholder, list: offers.id, ...attributes });
  control.autocomplete = "off";
  for (const type of ["focus", "input"]) {
    control.addEventListener(type, () => offer().catch(notifyFailure));
  }
  return field(label, [control, offers]);
}

/** The athletes whom a text may mean: the one of just that name, or else those that are like it. */
export async function athletesLike(text) {
  const [names, own] = await Promise.all([
    namesWith(text.trim(), 1000),
    api.get("/v1/activities", { athlete: text, limit: 1 }),
  ]);
  if (own.items.length > 0 || names.includes(text)) return [text];
  const whole = names.filter((name) => sameName(name, text));
  return whole.length > 0 ? whole : names;
}

export const sameName = (a, b) => a.trim().toLowerCase() === b.trim().toLowerCase();

/** The one athlete whom a text means, or null if it is blank. */
export async function athleteNamed(text) {
  if (!text?.trim()) return null;
  const names = await athletesLike(text);
  if (names.length === 1) return names[0];
  if (names.length === 0) throw new Nothing(`No athlete is called “${text}”`, "Try fewer letters.");
  const some = names.slice(0, NAMED).join(", ") + (names.length > NAMED ? " and more" : "");
  throw new Nothing(`Several athletes match “${text}”`, `Choose among ${some}.`);
}
