import * as api from "../lib/api.js";
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { back, badge, card, header, link, muted, row } from "../lib/layout.js";
import { go } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { activityName, changeActivities } from "../parts/activity.js";
import { athleteField, athleteLink, athleteNamed } from "../parts/athletes.js";
import { activityCount } from "../parts/imports.js";
import { uploader } from "../parts/uploader.js";

export const menu = { title: "Activities", path: "/activities", order: 40 };
export const routes = { "/activities": activities };

const { button, field, input, sportField, valuesOf } = controls;

async function activities({ purpose, import_id, vehicle }) {
  const trimming = purpose === "trim";
  const chosen = controls.filters([
    field("Search", input("search", { type: "search", placeholder: "Name, athlete or vehicle" })),
    athleteField("Anyone", { label: "Of athlete" }),
    sportField("Any"),
    controls.dateFields(),
  ], () => list.reload());
  const selection = selecting(() => list.reload());
  const list = pagedTable({
    path: "/v1/activities",
    query: async () => {
      selection.clear();
      const values = valuesOf(chosen);
      const athlete = await athleteNamed(values.athlete);
      const timezone = format.TIME_ZONE;
      return { ...values, athlete, import_id, vehicle, timezone, order: "newest" };
    },
    columns: columns(trimming ? "/trim" : "", selection.box),
    onPage: ({ items }) => selection.tools.hidden = items.length === 0,
    ifEmpty: () => empty("No activities", "Drop files on this page, or clear the filters."),
  });
  const part = import_id
    ? `Added by ${(await api.get(`/v1/imports/${import_id}`)).name}`
    : vehicle && `In the vehicle ${vehicle}`;
  return [
    header("Activities", {
      above: part && back("All activities", "/activities"),
      about: trimming && "Choose the activity or planned route to cut the new segment from.",
      actions: button("Past imports", () => go("/imports")),
    }),
    !part && uploader(list.reload),
    card(part ?? "Latest uploads first", chosen, selection.tools, list),
  ];
}

/** A `box(activity)` for each row, and the `tools` that change those that are ticked. */
function selecting(onChanged) {
  const boxes = new Map();
  const ticked = () => [...boxes].filter(([box]) => box.checked).map(([, activity]) => activity);
  const update = () => change.disabled = ticked().length === 0;
  const change = button("Change the selected", async () => {
    const these = ticked();
    if (!await changeActivities(these)) return;
    notify(`Changed ${activityCount(these.length)}.`);
    await onChanged();
  }, { kind: "small", disabled: true });
  const all = button("Select all shown", () => {
    const checked = ticked().length < boxes.size;
    update(boxes.forEach((_, box) => box.checked = checked));
  }, { kind: "small" });
  const box = (activity) => {
    const label = `Select ${activityName(activity)}`;
    const element = h("input", { type: "checkbox", "aria-label": label, onchange: update });
    boxes.set(element, activity);
    return element;
  };
  return { box, tools: row(all, change), clear: () => update(boxes.clear()) };
}

const named = (each, suffix) => link(activityName(each), `/activities/${each.id}${suffix}`);
const sport = ({ sport, vehicle, athlete }) => [
  format.words(sport),
  vehicle !== athlete && muted(` · ${vehicle}`),
];
const columns = (suffix, box) => [
  { title: "Name", cell: (each) => h("div", { class: "check" }, box(each), named(each, suffix)) },
  { title: "Athlete", cell: (each) => athleteLink(each.athlete) },
  { title: "Sport", cell: sport },
  { title: "Start", cell: (each) => format.dateTime(each.start_time), numeric: true },
  { title: "Distance", cell: (each) => format.distance(each.distance_m), numeric: true },
  { title: "Time", cell: (each) => format.duration(each.elapsed_s), numeric: true },
  { title: "Ascent", cell: (each) => format.metres(each.ascent_m, 0), numeric: true },
  { title: "Efforts", cell: (each) => each.efforts.length || muted("–"), numeric: true },
  { title: "Visibility", cell: (each) => badge(format.words(each.visibility)), numeric: true },
];
