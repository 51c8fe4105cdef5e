// Repairing many segments at once, following it, and undoing it.
import * as api from "../lib/api.js";
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { jobStatus, unfinished } from "../lib/jobs.js";
import { back, card, facts, header, link, muted, row, withMap } from "../lib/layout.js";
import { go, refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { aroundFirst, segmentMap } from "../parts/segment_map.js";
import { repairColumns, VERDICTS } from "../parts/verdicts.js";

export const menu = { title: "Batch repair", path: "/batches", order: 30 };
export const routes = { "/batches": batches, "/batches/:id": batch };

const { ask, button, field, select } = controls;
const SCOPES = [["all", "All segments"], ["map", "Those on the map"]];
const MODES = [["test", "Only propose"], ["apply", "Apply clear repairs"]];

async function batches() {
  const map = segmentMap((id) => go(`/segments/${id}`));
  const worst = await api.get("/v1/segments", { order: "worst_fit", limit: 20 });
  map.fit(aroundFirst(worst.items));
  const start = async ({ scope, mode }) => {
    const apply = mode === "apply";
    const effect = "Each clearly better line replaces its segment's. The batch can be undone.";
    if (apply && !await ask("Apply repairs?", h("p", null, effect), "Apply")) return;
    const bbox = scope === "map" ? await map.visibleBox() : null;
    go(`/batches/${(await api.post("/v1/batch-repairs", { apply, bbox })).id}`);
  };
  const fields = [field("Segments", select("scope", SCOPES)), field("Mode", select("mode", MODES))];
  const past = pagedTable({
    path: "/v1/batch-repairs",
    query: () => ({ order: "newest" }),
    columns: [
      {
        title: "Started",
        cell: (job) => link(format.dateTime(job.created_at), `/batches/${job.id}`),
      },
      { title: "State", cell: (job) => jobStatus(job, () => past.reload()) },
      { title: "Result", cell: (job) => !unfinished(job) && muted(summary(job)) },
    ],
    ifEmpty: () => empty("No batches yet", "Begin with “Only propose”, which changes no line."),
  });
  const about = "Tests each segment against its passes. What is in doubt goes to the review queue.";
  return [
    header("Batch repair", { about }),
    withMap(map, card("New batch", controls.form(fields, "Start", start)), card("Batches", past)),
  ];
}

/** What a batch did to the lines, however it ended, and what an undo made of that. */
function summary({ result, apply, done, total, repaired, reverted, undo }) {
  const segments = (n) => format.count(n, "segment");
  const changed = apply ? `Repaired ${segments(repaired)}.` : "Changed no line.";
  const clear = !apply && result ? `${format.number(result.accepted)} to repair, ` : "";
  const left = repaired > reverted ? ` ${segments(repaired - reverted)} had changed since.` : "";
  return [
    !result && `Stopped after testing ${format.number(done)} of ${segments(total ?? 0)}.`,
    changed,
    result && `${clear}${format.number(result.review)} to review.`,
    undo?.state === "done" &&
    `Undone on ${format.date(undo.finished_at)}: reverted ${segments(reverted)}.${left}`,
    undo && undo.state !== "done" && `An undo has reverted ${segments(reverted)} so far.`,
  ].filter(Boolean).join(" ");
}

async function batch({ id }) {
  const job = await api.get(`/v1/batch-repairs/${id}`);
  const verdicts = Object.entries(VERDICTS).map(([verdict, { label }]) => [verdict, label]);
  const first = job.result?.accepted ? "accept" : job.result?.review ? "review" : "any";
  const choice = field(
    "Verdict",
    select("verdict", [["any", "Any"], ...verdicts], { value: first }),
  );
  const chosen = controls.filters(choice, () => repairs.reload());
  const repairs = pagedTable({
    path: "/v1/repairs",
    query: () => {
      const { verdict } = controls.valuesOf(chosen);
      return { batch_id: id, verdict: verdict === "any" ? null : verdict };
    },
    columns: repairColumns(),
    ifEmpty: () => empty("No repairs here", "A segment with no new passes is not tested again."),
  });
  const undoing = job.undo && job.undo.state !== "done" &&
    row("Undo", jobStatus(job.undo, refresh));
  const account = !unfinished(job) && h("p", null, summary(job));
  return [
    header(`Batch ${id}`, {
      above: back("Batch repair", "/batches"),
      about: `Started ${format.dateTime(job.created_at)}`,
      actions: actions(job),
    }),
    card(null, jobStatus(job, refresh), account, undoing, job.result && counts(job.result)),
    !unfinished(job) && card("Repairs", chosen, repairs),
  ];
}

function actions(job) {
  if (unfinished(job)) {
    return button("Cancel", () => api.post(`/v1/jobs/${job.id}/cancel`).then(refresh));
  }
  const undo = () => api.post(`/v1/batch-repairs/${job.id}/undo`).then(refresh);
  const undone = job.undo && (job.undo.state === "done" || unfinished(job.undo));
  const effect = "Each segment that it repaired gets its earlier line back, unless changed since.";
  return [
    job.repaired > 0 && !undone &&
    controls.dangerButton("Undo", "Undo this batch?", effect, undo),
    button("Review queue", () => go("/review"), { kind: "primary" }),
  ];
}

const counts = (result) =>
  facts({
    [result.applied ? "Repaired" : "To repair"]: format.number(result.accepted),
    "To review": format.number(result.review),
    Kept: format.number(result.kept),
    "Too few passes": format.number(result.too_few_passes),
    Skipped: format.number(result.skipped),
    Failed: format.number(result.failed),
  });
