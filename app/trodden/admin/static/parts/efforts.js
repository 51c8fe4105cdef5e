// Efforts in tables: their columns, an admin's rulings, and what another line would change.
import * as api from "../lib/api.js";
import { askText, button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, facts, link, row } from "../lib/layout.js";
import { notify } from "../lib/states.js";
import { table } from "../lib/tables.js";

// A preview can hold every effort of a busy segment.
const MAX_CHANGES_LISTED = 200;

export const athleteColumn = { title: "Athlete", cell: (effort) => effort.athlete };
export const dateColumn = {
  title: "Date",
  cell: (effort) => link(format.date(effort.start_time), `/activities/${effort.activity_id}`),
};
export const timeColumn = {
  title: "Time",
  cell: (effort) => format.duration(effort.elapsed_s, 1),
  numeric: true,
};

/** An effort's marks, and the button that changes whether it counts. */
export const rulingColumn = (onChange) => ({
  title: "Ruling",
  numeric: true,
  cell: (effort) =>
    row(
      effort.flag !== null && badge(format.words(effort.flag), "bad"),
      effort.granted && badge("Granted", "info"),
      !effort.public && badge("Private"),
      rulingButton(effort, onChange),
    ),
});

function rulingButton({ id, flag, granted }, onChange) {
  const path = `/v1/efforts/${id}`;
  const small = { kind: "small" };
  if (granted) return button("Withdraw", () => api.remove(`${path}/ruling`).then(onChange), small);
  if (flag !== null) {
    return button("Let it count", () => api.patch(path, { flag: null }).then(onChange), small);
  }
  return button("Exclude", async () => {
    const example = { placeholder: "In a car" };
    const reason = await askText("Keep it off the leaderboard?", "Reason", "Exclude", example);
    if (reason === null) return;
    await api.patch(path, { flag: reason });
    notify("Excluded. It is listed among all efforts, where it can be let back in.");
    await onChange();
  }, small);
}

/** The API's preview of a line. Losses come first, since they are what athletes will ask about. */
export function effortChanges({ kept, won, lost }) {
  const changes = [
    ...lost.map((effort) => ({ ...effort, change: badge("− Lost", "bad") })),
    ...won.map((effort) => ({ ...effort, change: badge("+ Won", "good") })),
  ];
  const columns = [{ title: "Change", cell: (each) => each.change }, athleteColumn, dateColumn];
  const listed = table([...columns, timeColumn], changes.slice(0, MAX_CHANGES_LISTED));
  const counts = { Won: won.length, Lost: lost.length, Kept: kept };
  return [
    facts(Object.fromEntries(Object.entries(counts).map(([k, n]) => [k, format.number(n)]))),
    changes.length > 0 && h("div", { class: "scrolling" }, listed),
    changes.length > MAX_CHANGES_LISTED && `The first ${MAX_CHANGES_LISTED} are listed.`,
  ];
}
