import * as api from "../lib/api.js";
import { ORANGE } from "../lib/colours.js";
import * as controls from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { point } from "../lib/geometry.js";
import { jobStatus } from "../lib/jobs.js";
import { badge, card, header, link, muted, row, stack, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { empty, notify, notifyWithUndo } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { plain } from "../lib/wording.js";
import { athleteField, athleteNamed } from "../parts/athletes.js";

export const menu = { title: "Suggestions", path: "/suggestions", order: 15 };
export const routes = { "/suggestions": suggestions };

const { ask, button, checkbox, field, renameButton, select } = controls;
const STATES = [["proposed", "Proposed"], ["dismissed", "Dismissed"]];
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
    const effect = h("p", null, "Each gets a leaderboard. They can only be deleted one by one.");
    if (!await ask(`Make ${format.count(ids.length, "segment")}?`, effect, "Accept all")) return;
    while (ids.length > 0) {
      await api.post(`${PATH}/accept`, { ids: ids.splice(0, ACCEPTED_AT_ONCE) });
    }
    notify(`Made ${format.count(shown.length, "segment")}.`);
    reload();
  }, { hidden: true });
  const chosen = controls.filters(field("Show", select("state", STATES)), reload);
  const dismissed = () => controls.valuesOf(chosen).state === "dismissed";
  const list = pagedTable({
    path: PATH,
    query: () => controls.valuesOf(chosen),
    columns: [
      { title: "Suggestion", cell: (each) => stack(about(each, map), actions(each, reload)) },
      { title: "Athletes", cell: (each) => format.number(each.athletes), numeric: true },
      { title: "Activities", cell: (each) => format.number(each.activities), numeric: true },
    ],
    onPage: ({ items }) => {
      shown.push(...items);
      acceptAll.hidden = shown.length === 0 || dismissed();
      map.lines("suggestions", shown.map(({ geometry }) => geometry), { label: "Suggestions" });
      highlight(map, []);
      map.fit(shown.map(({ geometry }) => geometry));
    },
    ifEmpty: () =>
      dismissed()
        ? empty("None dismissed", "What you dismiss is kept here, and out of later searches.")
        : empty("No suggestions", "Upload some activities, and then search."),
  });
  const title = header("Suggestions", {
    about: "The stretches and climbs that are travelled most and have no segment yet.",
    actions: [acceptAll],
  });
  return [title, withMap(map, searchCard(map, reload), card(null, chosen, list))];
}

function searchCard(map, reload) {
  const status = h("div");
  const fields = [
    athleteField("Everybody"),
    controls.sportField("Each"),
    controls.dateFields(),
    checkbox("Only what is on the map", { name: "near" }),
  ];
  const search = async ({ athlete, sport, near, ...dates }) => {
    const body = { athlete: await athleteNamed(athlete), sport: sport || null };
    const bbox = near && (await map.visibleBox()).join();
    const job = await api.post(PATH, body, { ...dates, bbox, timezone: format.TIME_ZONE });
    const onEnd = ({ result }) => {
      if (result) {
        fill(
          status,
          muted(plain(result.note ?? `Found ${format.count(result.suggestions, "suggestion")}.`)),
        );
      }
      reload();
    };
    fill(status, jobStatus(job, onEnd));
  };
  return card(null, controls.form(fields, "Search", search), status);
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
    muted(format.words(sport)),
    audience,
  );
}

function actions({ id, name, state }, reload) {
  const path = `${PATH}/${id}`;
  const small = { kind: "small" };
  const restore = () => api.patch(path, { state: "proposed" }).then(reload);
  if (state === "dismissed") return row(button("Restore", restore, small));
  const accept = async () => {
    const segment = await api.post(`${path}/accept`);
    notify(link(`“${name}” is now a segment.`, `/segments/${segment.id}`));
    reload();
  };
  const dismiss = async () => {
    await api.patch(path, { state: "dismissed" });
    notifyWithUndo(`Dismissed “${name}”.`, restore);
    reload();
  };
  return row(
    button("Accept", accept, small),
    renameButton(name, (name) => api.patch(path, { name }).then(reload), small),
    button("Dismiss", dismiss, small),
  );
}
