import * as api from "../lib/api.js";
import { button, field, filters, select, valuesOf } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { jobStatus, unfinished } from "../lib/jobs.js";
import { card, header, muted } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";

export const menu = { title: "Jobs", path: "/jobs", order: 91 };
export const routes = { "/jobs": jobs };

const STATES = ["queued", "running", "done", "failed", "cancelled"];

function jobs() {
  const states = [["", "Any"], ...STATES.map((state) => [state, format.words(state)])];
  const chosen = filters(field("State", select("state", states)), () => list.reload());
  const cancel = (job) =>
    button("Cancel", () => api.post(`/v1/jobs/${job.id}/cancel`), { kind: "small" });
  const list = pagedTable({
    path: "/v1/jobs",
    query: () => ({ order: "newest", ...valuesOf(chosen) }),
    columns: [
      { title: "Job", cell: (job) => [format.words(job.kind), " ", muted(`#${job.id}`)] },
      { title: "State", cell: jobStatus },
      { title: "Queued", cell: (job) => format.dateTime(job.created_at) },
      { title: "Took", cell: took, numeric: true },
      {
        title: "Result",
        cell: (job) => unfinished(job) ? cancel(job) : muted(summary(job)),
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
