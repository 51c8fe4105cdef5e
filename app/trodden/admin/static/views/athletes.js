// Finding a person, and the way from them to all that is theirs.
import * as api from "../lib/api.js";
import { button, dangerButton, field, filters, input, valuesOf } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { back, card, columns, header, link, muted, row } from "../lib/layout.js";
import { go } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { athleteLink, athleteNamed, athletePath } from "../parts/athletes.js";
import { dateColumn, timeColumn } from "../parts/efforts.js";

export const menu = { title: "Athletes", path: "/athletes", order: 42 };
export const routes = { "/athletes": athletes, "/athletes/one": one };

const VIEWS = {
  Activities: "/activities",
  Imports: "/imports",
  Coverage: "/coverage",
  Travel: "/travel/person",
  Driving: "/drivers/profile",
};

function athletes() {
  const name = input("name", { type: "search", placeholder: "Any part of a name" });
  const chosen = filters(field("Search", name), () => list.reload());
  const list = pagedTable({
    path: "/v1/athletes",
    query: () => valuesOf(chosen),
    columns: [
      { title: "Athlete", cell: (each) => athleteLink(each.athlete) },
      { title: "First active", cell: (each) => format.date(each.first_active_at), numeric: true },
      { title: "Last active", cell: (each) => format.date(each.last_active_at), numeric: true },
    ],
    ifEmpty: () => empty("No athletes", "Try fewer letters, or upload somebody's activities."),
  });
  return [header("Athletes"), card(null, chosen, list)];
}

async function one({ athlete: typed }) {
  const athlete = await athleteNamed(typed);
  if (athlete === null) return athletes();
  const path = athletePath(athlete);
  const remove = async () => {
    await api.remove(path);
    notify(`Deleted ${athlete}.`);
    go("/athletes");
  };
  const loss = "All their activities, efforts, zones and tokens go for good. " +
    "Their public segments stay, with no owner.";
  const actions = [
    dangerButton("Delete", `Delete ${athlete}?`, loss, remove),
    button("Export all their data", () => api.download(`${path}/export`, {}, "trodden-export.zip")),
  ];
  const links = Object.entries(VIEWS).map(([title, view]) => link(title, view, { athlete }));
  const { best_times } = await api.get(`${path}/records`, { limit: 1 });
  return [
    header(athlete, { above: back("Athletes", "/athletes"), actions }),
    card(null, row(links)),
    columns(card("Best on each segment", records(path)), card("Best times", bestTimes(best_times))),
  ];
}

const records = (path) =>
  pagedTable({
    path: `${path}/records`,
    columns: [
      { title: "Segment", cell: (each) => link(each.segment_name, `/segments/${each.segment_id}`) },
      dateColumn,
      timeColumn,
      { title: "Rank", cell: rank, numeric: true },
    ],
    ifEmpty: () => muted("No efforts."),
  });

const rank = (effort) => effort.public ? format.number(effort.rank) : muted("Private");

const bestTimes = (found) =>
  found.length === 0 ? muted("No run or ride is long enough.") : table([
    { title: "Sport", cell: (each) => format.words(each.sport) },
    { title: "Distance", cell: (each) => format.distance(each.distance_m), numeric: true },
    dateColumn,
    timeColumn,
  ], found);
