// Files on their way to a route that answers with a job, each with its progress.
import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { follow, jobProgress } from "../lib/jobs.js";
import { badge, muted } from "../lib/layout.js";
import { viewSignal } from "../lib/router.js";
import { notifyFailure } from "../lib/states.js";
import { table } from "../lib/tables.js";

// Files go one at a time, and go on when the view is left.
let sending = Promise.resolve();
let unsent = 0;
addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());

/**
 * A table whose `send(file, query)` adds a row. `describe(job)` words a job that is done, and
 * `onSettled(allDone)` follows the end of the last.
 */
export function uploadList(path, describe, onSettled) {
  const signal = viewSignal();
  const list = table([
    { title: "File", cell: ({ file }) => file.name },
    { title: "Progress", cell: ({ status }) => status, wide: true },
  ], []);
  const element = h("div", { class: "scrolling", hidden: true, "aria-live": "polite" }, list);
  // Jobs are followed one at a time too, so that 500 files do not make 500 polls.
  let following = Promise.resolve();
  let allDone = true;

  const watch = async (file, sent, status) => {
    try {
      const { id } = await sent;
      signal.throwIfAborted();
      const job = await follow(id, (now) => fill(status, jobProgress(now)));
      if (job.state === "done") fill(status, describe(job));
      else allDone = false;
    } catch (error) {
      allDone = false;
      if (signal.aborted) notifyFailure(error, file.name);
      fill(status, badge("Failed", "bad"), error.message);
    }
  };
  element.send = (file, query) => {
    const status = h("div", { class: "job" }, muted("Waiting"));
    list.add([{ file, status }]);
    element.hidden = false;
    unsent += 1;
    const sent = sending.then(() => {
      const bar = h("progress", { value: 0, "aria-label": "Sent" });
      fill(status, badge("Sending", "info"), bar);
      return api.upload(path, file, query, (share) => bar.value = share || 0);
    });
    sending = Promise.allSettled([sent]).then(() => unsent -= 1);
    const watched = following = following.then(() => watch(file, sent, status));
    watched.then(() => watched === following && !signal.aborted && onSettled(allDone));
  };
  return element;
}
