// Efforts in tables: their columns, an admin's rulings, and what another line would change.
import * as api from "../lib/api.js";
import { askText, button, dangerButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, facts, link, muted, row } from "../lib/layout.js";
import { notify } from "../lib/states.js";
import { longTable } from "../lib/tables.js";

const SHORT_PAGE = 10;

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
  cell: (effort) => [
    row(
      effort.granted && badge("Granted", "info"),
      !effort.public && badge("Private"),
      rulingButton(effort, onChange),
    ),
    effort.flag !== null && h("div", { class: "reason" }, `Excluded: ${reasonOf(effort.flag)}`),
  ],
});

/** The matcher's flags are codes, and a person's reason stays as it was typed. */
const reasonOf = (flag) => /^[a-z_]+$/.test(flag) ? flag.replaceAll("_", " ") : flag;

function rulingButton({ id, flag, granted }, onChange) {
  const path = `/v1/efforts/${id}`;
  const small = { kind: "small" };
  if (granted) {
    const withdraw = () => api.remove(`${path}/ruling`).then(onChange);
    return dangerButton("Withdraw", "Withdraw this grant?", "The effort goes.", withdraw, small);
  }
  if (flag !== null) {
    return button("Let it count", () => api.patch(path, { flag: null }).then(onChange), small);
  }
  return button("Exclude", async () => {
    const example = { placeholder: "In a car" };
    const reason = await askText("Keep it off the leaderboard?", "Reason", "Exclude", example);
    if (reason === null) return;
    await api.patch(path, { flag: reason });
    notify("Excluded. It is listed among the excluded efforts, where it can be let back in.");
    await onChange();
  }, small);
}

/** The preview of the line before, as a preview of the step from there to the line in use. */
export const reversed = ({ won, lost, reflagged, leaderboard, ...counts }) => ({
  ...counts,
  won: lost,
  lost: won,
  reflagged: reflagged.map((each) => ({ ...each, flag: each.earlier_flag })),
  leaderboard: leaderboard
    .map(({ athlete, before, after }) => ({ athlete, before: after, after: before }))
    .sort((a, b) => (a.after?.rank ?? Infinity) - (b.after?.rank ?? Infinity) || 0),
});

/** The API's preview of a line: its leaderboard, and the efforts that come and go. */
export function effortChanges({ kept, won, lost, reflagged, leaderboard, rank_changes }) {
  const marked = (efforts, change) => efforts.map((each) => ({ ...each, change: change(each) }));
  const flagging = ({ flag }) =>
    flag === null ? badge("Counts again", "good") : badge(`Excluded: ${reasonOf(flag)}`, "bad");
  // Losses come first, since they are what athletes will ask about.
  const changes = [
    ...marked(lost, () => badge("− Lost", "bad")),
    ...marked(reflagged, flagging),
    ...marked(won, () => badge("+ Won", "good")),
  ];
  const columns = [{ title: "Change", cell: (each) => each.change }, athleteColumn, dateColumn];
  const counts = { Won: won.length, Lost: lost.length, Kept: kept, "Ranks changed": rank_changes };
  return [
    facts(Object.fromEntries(Object.entries(counts).map(([k, n]) => [k, format.number(n)]))),
    leaderboard.length > 0
      ? longTable(STANDINGS, leaderboard, SHORT_PAGE)
      : muted("Nobody is on the leaderboard, either way."),
    changes.length > 0 && longTable([...columns, timeColumn], changes, SHORT_PAGE),
  ];
}

const STANDINGS = [
  { title: "#", cell: ({ after }) => format.number(after?.rank), numeric: true },
  athleteColumn,
  { title: "Rank", cell: rankChange },
  { title: "Time", cell: ({ after }) => format.duration(after?.elapsed_s, 1), numeric: true },
  { title: "Change", cell: timeChange, numeric: true },
];

function rankChange({ before, after }) {
  if (before === null) return badge("New", "good");
  if (after === null) return badge(`Off, was ${before.rank}`, "bad");
  if (after.rank === before.rank) return muted("Same");
  const [way, tone] = after.rank < before.rank ? ["Up", "good"] : ["Down", "warn"];
  return badge(`${way} from ${before.rank}`, tone);
}

function timeChange({ before, after }) {
  if (before === null || after === null) return muted("–");
  const seconds = after.elapsed_s - before.elapsed_s;
  return muted(`${seconds >= 0.05 ? "+" : ""}${format.number(seconds, 1)} s`);
}
