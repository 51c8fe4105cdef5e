// Past imports, their failures, and undoing one or a whole drop.
import * as api from "../lib/api.js";
import { button, dangerButton, filters, valuesOf } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { jobStatus, resultOf, unfinished } from "../lib/jobs.js";
import { back, card, caution, facts, header, link, muted } from "../lib/layout.js";
import { go, refresh } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable, table } from "../lib/tables.js";
import { plain } from "../lib/wording.js";
import { athleteField, athleteNamed } from "../parts/athletes.js";
import { activityCount, importOutcome } from "../parts/imports.js";

export const under = "/activities";
export const routes = {
  "/imports": ({ group }) => group ? drop(group) : imports(),
  "/imports/:id": oneImport,
};

const PATH = "/v1/imports";
const whose = ({ athlete }) => athlete ?? "several athletes";
const ATHLETE = { title: "Athlete", cell: (job) => job.athlete ?? muted("Several") };
const COLUMNS = [
  { title: "File", cell: ({ id, name }) => link(name, `/imports/${id}`) },
  ATHLETE,
  { title: "Started", cell: (job) => format.dateTime(job.created_at) },
  { title: "Outcome", cell: outcome, wide: true },
];

function outcome(job, redraw) {
  const reload = async () => redraw(await api.get(`${PATH}/${job.id}`));
  const state = job.state !== "done" && jobStatus(job, reload);
  return h("div", { class: "job" }, state, !unfinished(job) && importOutcome(job));
}

function imports() {
  const chosen = filters(athleteField("Anyone"), () => [list, undone].map((each) => each.reload()));
  const query = async () => ({
    order: "newest",
    athlete: await athleteNamed(valuesOf(chosen).athlete),
  });
  const together = ({ group }) => group && link("Its drop", "/imports", { group });
  const list = pagedTable({
    path: PATH,
    query,
    columns: COLUMNS.toSpliced(3, 0, { title: "Sent with others", cell: together }),
    ifEmpty: () => empty("No imports", link("Upload files", "/activities"), " to start one."),
  });
  const deleted = (job, redraw) =>
    job.result ? `Deleted ${activityCount(job.result.deleted)}` : jobStatus(job, redraw);
  const undone = pagedTable({
    path: "/v1/jobs",
    query: async () => ({ ...await query(), kind: "undo_import", limit: 10 }),
    columns: [
      { title: "File", cell: (job) => job.name ?? "–" },
      ATHLETE,
      { title: "Undone", cell: (job) => format.dateTime(job.created_at) },
      { title: "Outcome", cell: deleted, wide: true },
    ],
    ifEmpty: () => muted("No import has been undone."),
  });
  const title = header("Imports", { above: back("Activities", "/activities") });
  return [title, card(null, chosen, list), card("Undone", undone)];
}

/** The files that were dropped together. */
async function drop(group) {
  const jobs = await api.all(PATH, { group });
  const above = back("Imports", "/imports");
  if (jobs.length === 0) {
    const why = "Its files are still being sent, or it has been undone.";
    return [header("A drop", { above }), card(null, empty("No imports", why))];
  }
  const what = `${format.count(jobs.length, "file")} of ${whose(jobs[0])}`;
  const about = `Dropped together on ${format.dateTime(jobs[0].created_at)}`;
  return [
    header(what, { above, about, actions: undoButton("Undo all", what, jobs) }),
    card(null, table(COLUMNS, jobs)),
  ];
}

function undoButton(label, what, jobs) {
  const status = muted();
  const undo = async () => {
    fill(status, "Undoing…");
    // All are asked for first, so that leaving the view stops none.
    const undoing = [];
    for (const { id } of jobs) undoing.push(await api.remove(`${PATH}/${id}`));
    let deleted = 0;
    for (const each of undoing) deleted += (await resultOf(each)).deleted;
    notify(`Undid the import of ${what}, and deleted ${activityCount(deleted)}.`);
    go("/imports");
  };
  const added = activityCount(jobs.reduce((sum, job) => sum + job.counts.imported, 0));
  const loss = `This deletes what it added, ${added} so far, with the efforts. ` +
    "What was also sent at another time stays.";
  return [status, dangerButton(label, `Undo the import of ${what}?`, loss, undo)];
}

async function oneImport({ id }) {
  const path = `${PATH}/${id}`;
  const job = await api.get(path);
  const failures = pagedTable({
    path: `${path}/failures`,
    columns: [
      { title: "File", cell: (each) => each.file },
      { title: "Cause", cell: (each) => plain(each.detail), wide: true },
    ],
    ifEmpty: () => muted("No file has failed."),
  });
  const cancel = () => api.post(`/v1/jobs/${id}/cancel`).then(refresh);
  const stopped = ["cancelled", "failed"].includes(job.state) &&
    `It stopped at ${format.percent(job.done / (job.total || 1))} of the file. What it had ` +
      "imported by then stays. Upload the file again for the rest, or undo it.";
  return [
    header(job.name, {
      above: back("Imports", "/imports"),
      about: `Of ${whose(job)} · started ${format.dateTime(job.created_at)}`,
      actions: [
        unfinished(job) && button("Cancel", cancel),
        undoButton("Undo", `${job.name} for ${whose(job)}`, [job]),
        job.group && button("The whole drop", () => go("/imports", { group: job.group })),
        button("Its activities", () => go("/activities", { import_id: id }), { kind: "primary" }),
      ],
    }),
    card(null, jobStatus(job, refresh), stopped && caution(stopped), counts(job.counts)),
    card("Failures", failures),
  ];
}

const counts = ({ imported, duplicates, skipped, failures }) =>
  facts({
    Imported: format.number(imported),
    "Already here": format.number(duplicates),
    "Files with no activity": format.number(skipped),
    Failed: format.number(failures),
  });
