// Past imports, their failures, and undoing one.
import * as api from "../lib/api.js";
import { button, dangerButton } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { followIn, jobStatus } from "../lib/jobs.js";
import { back, card, facts, header, link } from "../lib/layout.js";
import { go, refresh } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { importOutcome } from "../parts/imports.js";

export const under = "/activities";
export const routes = { "/imports": imports, "/imports/:id": oneImport };

function imports() {
  const outcome = (job, redraw) =>
    job.result ? h("div", { class: "job" }, importOutcome(job)) : jobStatus(job, redraw);
  const list = pagedTable({
    path: "/v1/imports",
    query: () => ({ order: "newest" }),
    columns: [
      { title: "Import", cell: ({ id }) => link(`Import ${id}`, `/imports/${id}`) },
      { title: "Started", cell: (job) => format.dateTime(job.created_at) },
      { title: "Outcome", cell: outcome, wide: true },
    ],
    ifEmpty: () => empty("No imports yet", link("Upload files", "/activities"), " to start one."),
  });
  return [header("Imports", { above: back("Activities", "/activities") }), card(null, list)];
}

async function oneImport({ id }) {
  const path = `/v1/imports/${id}`;
  const job = await api.get(path);
  const progress = h("div", null, jobStatus(job, refresh));
  const undo = async () => {
    const result = await followIn(progress, "Undoing", await api.remove(path));
    if (result === null) return;
    notify(`Deleted ${format.count(result.deleted, "activity", "activities")}.`);
    go("/imports");
  };
  const failures = pagedTable({
    path: `${path}/failures`,
    columns: [
      { title: "File", cell: (each) => each.file },
      { title: "Cause", cell: (each) => each.detail, wide: true },
    ],
    ifEmpty: () => empty("None", "No file has failed."),
  });
  const loss = "The activities that it added are deleted, with their efforts.";
  return [
    header(`Import ${id}`, {
      above: back("Imports", "/imports"),
      about: `Started ${format.dateTime(job.created_at)}`,
      actions: [
        dangerButton("Undo", "Undo this import?", loss, undo),
        button("Its activities", () => go("/activities", { import_id: id }), { kind: "primary" }),
      ],
    }),
    card(null, progress, job.result && counts(job.result)),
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
