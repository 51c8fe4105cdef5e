// One segment: its line, leaderboard, versions and repairs.
import * as api from "../lib/api.js";
import * as controls from "../lib/controls.js";
import * as format from "../lib/format.js";
import { jobStatus, unfinished } from "../lib/jobs.js";
import { back, badge, card, facts, header, link, muted, row, withMap } from "../lib/layout.js";
import { MapView } from "../lib/map.js";
import { go, refresh } from "../lib/router.js";
import { deferred, empty } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { athleteField, athleteNamed } from "../parts/athletes.js";
import { athleteColumn, dateColumn, rulingColumn, timeColumn } from "../parts/efforts.js";
import { elevationChart, pinEnds } from "../parts/lines.js";
import { proposeButton, revertButton } from "../parts/repair.js";
import { OLD_LINE, outcomeBadge } from "../parts/verdicts.js";

export const under = "/segments";
export const routes = { "/segments/:id": segmentView };

const { button, field } = controls;
const LISTS = [["leaderboard", "Best times"], ["efforts", "All efforts"], ["excluded", "Excluded"]];
const SHORT_PAGE = 10;

async function segmentView({ id }) {
  const segment = await api.get(`/v1/segments/${id}`);
  const line = segment.geometry.coordinates;
  const map = new MapView("The segment's line");
  map.lines("line", segment, { width: 4, casing: true });
  pinEnds(map, line);
  map.fit(segment);
  const about = facts({
    Sport: format.words(segment.sport),
    Length: format.distance(segment.length_m),
    ...climb(segment),
    "Off by": segment.misfit_m === null ? "Not measured" : format.metres(segment.misfit_m),
    Corridor: `${segment.corridor_m} m to each side`,
    Version: segment.version,
    Visibility: format.words(segment.visibility),
  });
  return [
    header(segment.name, { above: back("Segments", "/segments"), actions: actions(segment) }),
    withMap(
      map,
      card(null, about, await matching(segment), elevationChart(map, line)),
      leaderboard(segment),
      card("Versions", deferred(() => versions(segment, map))),
      card("Repairs", repairs(segment)),
    ),
  ];
}

const climb = ({ ascent_m, grade, max_grade, category }) =>
  ascent_m === null ? {} : {
    Ascent: format.metres(ascent_m, 0),
    Grade: `${format.percent(grade, 1)}, up to ${format.percent(max_grade)}`,
    Category: category ?? false,
  };

function actions({ id, name, corridor_m, visibility }) {
  const path = `/v1/segments/${id}`;
  const remove = () => api.remove(path).then(() => go("/segments"));
  const show = (visibility) => () => api.patch(path, { visibility }).then(refresh);
  const loss = "Its efforts, versions and repairs go with it. The activities stay.";
  return [
    controls.dangerButton("Delete", "Delete this segment?", loss, remove),
    controls.renameButton(name, (name) => api.patch(path, { name }).then(refresh)),
    visibility === "public" ? button("Make private", show("private")) : controls.dangerButton(
      "Make public",
      "Make it public?",
      "Everyone sees its line.",
      show("public"),
    ),
    button("Corridor", () => changeCorridor(path, corridor_m)),
    button("Export GPX", () => api.download(`${path}/export`, {}, `segment-${id}.gpx`)),
    button("Edit line", () => go(`/segments/${id}/edit`)),
    proposeButton(id),
  ];
}

async function changeCorridor(path, value) {
  const limits = { type: "number", min: 5, max: 35, step: "any", value };
  const title = "How far from the line may a pass be?";
  const answer = await controls.askText(title, "Metres to each side", "Time all again", limits);
  if (answer !== null) await api.patch(path, { corridor_m: Number(answer) }).then(refresh);
}

/** The job that times the stored activities on a new line. */
async function matching({ id, job_id }) {
  if (job_id === null) return null;
  const job = await api.get(`/v1/jobs/${job_id}`);
  const resume = () => api.post(`/v1/segments/${id}/match`).then(refresh);
  const stopped = !unfinished(job) && job.state !== "done";
  return row(
    muted("Timing the stored activities on this line"),
    jobStatus(job, refresh),
    stopped && button("Resume", resume, { kind: "small" }),
  );
}

function leaderboard({ id }) {
  const chosen = controls.filters([
    field("Show", controls.select("list", LISTS)),
    athleteField("Anyone"),
    controls.dateFields(),
  ], () => efforts.reload());
  const note = muted();
  const efforts = deferred(async () => {
    note.hidden = true;
    const { list = "leaderboard", athlete: typed, ...dates } = controls.valuesOf(chosen);
    const ranked = list === "leaderboard";
    const only = { athlete: await athleteNamed(typed), flagged: list === "excluded" || null };
    const rank = ranked ? [{ title: "#", cell: (each) => each.overall_rank, numeric: true }] : [];
    return pagedTable({
      path: `/v1/segments/${id}/${ranked ? "leaderboard" : "efforts"}`,
      query: () => ({ ...dates, ...only, timezone: format.TIME_ZONE, limit: SHORT_PAGE }),
      columns: [...rank, athleteColumn, dateColumn, timeColumn, rulingColumn(efforts.reload)],
      onPage: ({ hidden }) => {
        note.hidden = !hidden;
        note.textContent = `Not ranked: ${format.count(hidden, "private effort")}.`;
      },
      ifEmpty: () => empty("No efforts to show", "An activity's page says why it did not match."),
    });
  });
  return card("Leaderboard", chosen, efforts, note);
}

async function versions(segment, map) {
  const all = await api.all(`/v1/segments/${segment.id}/versions`);
  const earlier = { ...OLD_LINE, label: "Earlier version" };
  const choices = (each) =>
    each.version === segment.version ? badge("In use", "good") : row(
      button("Show", () => map.lines("earlier", each, earlier), { kind: "small" }),
      revertButton(segment, each.version, { kind: "small" }),
    );
  return table([
    { title: "Version", cell: (each) => `${each.version} · ${format.words(each.cause)}` },
    { title: "Date", cell: (each) => format.date(each.created_at) },
    { title: "Length", cell: (each) => format.distance(each.length_m), numeric: true },
    { title: "Corridor", cell: (each) => `${each.corridor_m} m`, numeric: true },
    { title: "Line", cell: choices, numeric: true },
  ], all.toReversed());
}

const repairs = ({ id }) =>
  pagedTable({
    path: `/v1/segments/${id}/repairs`,
    query: () => ({ order: "newest", limit: SHORT_PAGE }),
    columns: [
      {
        title: "Proposed",
        cell: (each) => link(format.dateTime(each.created_at), `/repairs/${each.id}`),
      },
      { title: "Of version", cell: (each) => each.segment_version },
      { title: "Outcome", cell: outcomeBadge, numeric: true },
    ],
    ifEmpty: () => empty("Never tested", "“Repair” proposes a better line, and changes nothing."),
  });
