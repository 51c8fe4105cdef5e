import * as api from "../lib/api.js";
import { dangerButton, field, filters, select, valuesOf, worded } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { jobStatus, unfinished } from "../lib/jobs.js";
import { card, header, link, muted } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";

export const menu = { title: "Jobs", path: "/jobs", order: 91 };
export const routes = { "/jobs": jobs };

const STATES = ["queued", "running", "done", "failed", "cancelled"];
// What people call each kind, and the view that has its outcome. Others go by their own name.
const KINDS = {
  import: ["Import", ({ id }) => `/imports/${id}`],
  undo_import: ["Undo an import", () => "/imports"],
  batch_repair: ["Batch repair", ({ id }) => `/batches/${id}`],
  undo_batch_repair: ["Undo a batch repair", () => "/batches"],
  import_network: ["Import a network", () => "/networks"],
  match_segment: ["Time efforts on a line"],
  announce_board: ["Announce a new leaderboard"],
  match_activities: ["Match activities to roads"],
  match_network: ["Match activities to a new network"],
  clear_network_versions: ["Clear away old networks"],
  label_activities: ["Find legs and their modes"],
  audit_map: ["Audit a map", () => "/map-audit"],
  shapes: ["Compare shapes"],
};

function what(job) {
  const [title = format.words(job.kind), pathOf] = KINDS[job.kind] ?? [];
  const about = [job.name, job.athlete].filter(Boolean).join(" · ");
  return [pathOf ? link(title, pathOf(job)) : title, " ", muted(about)];
}

function jobs() {
  const states = [["", "Any"], ...worded(STATES)];
  const chosen = filters(field("State", select("state", states)), () => list.reload());
  const cancel = (job, redraw) => {
    const stop = () => api.post(`/v1/jobs/${job.id}/cancel`).then(redraw);
    const effect = "What it has done so far stays, and the rest is left undone.";
    return dangerButton("Stop", "Stop this job?", effect, stop, { kind: "small" });
  };
  const list = pagedTable({
    path: "/v1/jobs",
    query: () => ({ order: "newest", ...valuesOf(chosen) }),
    columns: [
      { title: "Job", cell: what },
      { title: "State", cell: jobStatus },
      { title: "Queued", cell: (job) => format.dateTime(job.created_at) },
      { title: "Took", cell: took, numeric: true },
      {
        title: "Result",
        cell: (job, redraw) => unfinished(job) ? cancel(job, redraw) : muted(summary(job)),
        wide: true,
      },
    ],
    ifEmpty: () => empty("No jobs", "Imports, batch repairs and new lines each start one."),
  });
  const about = "Long work that runs in the background, the newest first.";
  return [header("Jobs", { about }), card(null, chosen, list)];
}

const took = ({ created_at, finished_at }) =>
  format.duration(finished_at && (new Date(finished_at) - new Date(created_at)) / 1000, 1);

const summary = ({ result }) =>
  Object.entries(result ?? {})
    .filter(([name, value]) => typeof value === "number" && value > 0 && !name.endsWith("_id"))
    .map(([name, value]) => `${format.words(name)}: ${format.number(value)}`)
    .join(" · ");
