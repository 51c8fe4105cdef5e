// Following the service's long work.
import * as api from "./api.js";
import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { badge, muted } from "./layout.js";
import { viewSignal } from "./router.js";
import { notifyFailure } from "./states.js";

// Short jobs are seen to end at once, and long ones are not pestered.
const FIRST_POLL_MS = 150;
const SLOWEST_POLL_MS = 1500;
const TONES = { done: "good", failed: "bad", running: "info" };

export const unfinished = (job) => job.state === "queued" || job.state === "running";

/** Gives the job once it has ended, in whichever state. */
export async function follow(id, onChange = () => {}) {
  const signal = viewSignal();
  for (let ms = FIRST_POLL_MS;; ms = Math.min(ms * 1.5, SLOWEST_POLL_MS)) {
    signal.throwIfAborted();
    const job = await api.get(`/v1/jobs/${id}`);
    onChange(job);
    if (!unfinished(job)) return job;
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
}

/** A job's progress, which keeps itself up to date and then calls `onEnd`. */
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
    error && muted(error.detail),
  ];
}
