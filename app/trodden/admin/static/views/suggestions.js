import * as api from "../lib/api.js";
import { ORANGE } from "../lib/colours.js";
import { button, field, form, input, renameButton, sportField } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { point } from "../lib/geometry.js";
import { jobStatus } from "../lib/jobs.js";
import { badge, card, header, muted, row, stack, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";

export const menu = { title: "Suggestions", path: "/suggestions", order: 15 };
export const routes = { "/suggestions": suggestions };

const PATH = "/v1/suggestions";
const ACCEPTED_AT_ONCE = 200;

function suggestions() {
  const map = new MapView("Suggested segments");
  let shown = [];
  const reload = () => {
    shown = [];
    list.reload();
  };
  const acceptAll = button("Accept all shown", async () => {
    const ids = shown.map(({ id }) => id);
    while (ids.length > 0) {
      await api.post(`${PATH}/accept`, { ids: ids.splice(0, ACCEPTED_AT_ONCE) });
    }
    notify(`Made ${format.count(shown.length, "segment")}.`);
    reload();
  }, { hidden: true });
  const list = pagedTable({
    path: PATH,
    columns: [
      { title: "Suggestion", cell: (each) => stack(about(each, map), actions(each, reload)) },
      { title: "Athletes", cell: (each) => format.number(each.athletes), numeric: true },
      { title: "Activities", cell: (each) => format.number(each.activities), numeric: true },
    ],
    onPage: ({ items }) => {
      shown.push(...items);
      acceptAll.hidden = shown.length === 0;
      map.lines("suggestions", shown.map(({ geometry }) => geometry), { label: "Suggestions" });
      highlight(map, []);
      map.fit(shown.map(({ geometry }) => geometry));
    },
    ifEmpty: () => empty("No suggestions", "Upload some activities, and then search."),
  });
  const title = header("Suggestions", {
    about: "The stretches and climbs that are travelled most and have no segment yet.",
    actions: [acceptAll],
  });
  return [title, withMap(map, searchCard(reload), card(null, list))];
}

function searchCard(reload) {
  const status = h("div");
  const fields = [
    field("Athlete", input("athlete", { placeholder: "Everybody" })),
    sportField("Each"),
  ];
  const search = async ({ athlete, sport }) => {
    const job = await api.post(PATH, { athlete: athlete || null, sport: sport || null });
    const onEnd = ({ result }) => {
      if (result) {
        fill(
          status,
          muted(result.note ?? `Found ${format.count(result.suggestions, "suggestion")}.`),
        );
      }
      reload();
    };
    fill(status, jobStatus(job, onEnd));
  };
  return card(null, form(fields, "Search", search), status);
}

function highlight(map, geometries) {
  map.lines("chosen", geometries, { colour: ORANGE, width: 5, casing: true });
  const starts = geometries.map(({ coordinates }) => point(coordinates[0]));
  map.points("start", starts, { colour: ORANGE, label: "Start of the chosen one" });
}

function about({ name, sport, athlete, geometry }, map) {
  const show = () => {
    highlight(map, [geometry]);
    map.fit(geometry);
  };
  const audience = athlete === null ? badge("Public", "info") : badge(`Private: ${athlete}`);
  return row(
    button(name, show, { kind: "small", title: "Show on the map" }),
    muted(sport),
    audience,
  );
}

function actions({ id, name }, reload) {
  const path = `${PATH}/${id}`;
  const small = { kind: "small" };
  const accept = async () => {
    await api.post(`${path}/accept`);
    notify(`“${name}” is now a segment.`);
    reload();
  };
  return row(
    button("Accept", accept, small),
    renameButton(name, (name) => api.patch(path, { name }).then(reload), small),
    button("Dismiss", () => api.patch(path, { state: "dismissed" }).then(reload), small),
  );
}
