// Following the service's long work.
import * as api from "./api.js";
import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { badge, muted } from "./layout.js";
import { viewSignal } from "./router.js";
import { notify, notifyFailure } from "./states.js";
import { plain } from "./wording.js";

// Short jobs are seen to end at once, and long ones are not pestered.
const FIRST_POLL_MS = 150;
const SLOWEST_POLL_MS = 1500;
// No answer at all, or a proxy's while the service is down.
const AWAY_STATUSES = [0, 502, 503, 504];
const TONES = { done: "good", failed: "bad", running: "info" };

export const unfinished = (job) => job.state === "queued" || job.state === "running";

/** Gives the job once it has ended, in whichever state. Jobs outlast a restart, and so does this. */
export async function follow(id, onChange = () => {}, signal = viewSignal()) {
  for (let ms = FIRST_POLL_MS;; ms = Math.min(ms * 1.5, SLOWEST_POLL_MS)) {
    signal?.throwIfAborted();
    try {
      const job = await api.get(`/v1/jobs/${id}`, {}, signal);
      onChange(job);
      if (!unfinished(job)) return job;
    } catch (error) {
      if (!AWAY_STATUSES.includes(error.status)) throw error;
      notify("The service does not answer. Waiting for it…");
    }
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
}

/** The result of a job, or else an error that says why it has none. */
export async function resultOf({ id }) {
  const { state, result, error } = await follow(id);
  if (state === "done") return result;
  throw new api.ApiError(422, error?.code, error?.detail ?? "It was cancelled.");
}

/** A job's progress, which keeps itself up to date and then calls `onEnd(job)`. */
export function jobStatus(job, onEnd = () => {}) {
  const element = h("span", { class: "job" }, jobProgress(job));
  const draw = (now) => fill(element, jobProgress(now));
  if (unfinished(job)) follow(job.id, draw).then(onEnd).catch(notifyFailure);
  return element;
}

export function jobProgress({ state, done, total, error }) {
  const bar = h("progress", { max: total, value: total ? done : null, "aria-label": "Progress" });
  return [
    badge(format.words(state), TONES[state]),
    state === "running" && [bar, total > 0 && muted(format.percent(done / total))],
    error && muted(plain(error.detail)),
  ];
}
