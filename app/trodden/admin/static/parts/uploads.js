// Files on their way to a route that answers with a job, each with its progress.
import * as api from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { follow, jobProgress } from "../lib/jobs.js";
import { badge, link, muted, row, stack } from "../lib/layout.js";
import { warn } from "../lib/states.js";
import { table } from "../lib/tables.js";

const FAILURES_NAMED = 5;

// Files go one at a time, and go on when the view is left.
let sending = Promise.resolve();
let unsent = 0;
addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());

/** The uploads to one route. They outlast the view that shows them, until they are cleared. */
export class Uploads {
  #uploads = [];
  // Jobs are followed one at a time too, so that 500 files do not make 500 polls.
  #following = Promise.resolve();
  #list = h("div", { class: "scrolling", "aria-live": "polite" });
  #tally = muted();
  #element = stack(this.#list, row(this.#tally, button("Clear", () => this.#clear(), small)));
  #onSettled;
  #warning;

  /** `view` is the path of the view. `describe(job, {file, query})` words a job that is done. */
  constructor(route, view, describe) {
    Object.assign(this, { route, view, describe });
    this.#clear();
  }

  /** The table. `onSettled()` follows the end of the last upload, if the table is on show. */
  show(onSettled) {
    this.#onSettled = onSettled;
    this.#warning?.remove();
    return this.#element;
  }

  send(file, query) {
    const upload = { file, query, status: h("div", { class: "job" }, muted("Waiting")) };
    this.#uploads.push(upload);
    this.#list.firstChild.add([upload]);
    this.#count();
    unsent += 1;
    const sent = sending.then(() => {
      const bar = h("progress", { value: 0, "aria-label": "Sent" });
      fill(upload.status, badge("Sending", "info"), bar);
      return api.upload(this.route, file, query, (share) => bar.value = share || 0);
    });
    sending = Promise.allSettled([sent]).then(() => unsent -= 1);
    const watched = this.#following = this.#following.then(async () => {
      upload.outcome = await this.#watch(upload, sent) ? "done" : "failed";
      this.#count();
      if (!this.#element.isConnected) return upload.outcome === "failed" && this.#warn();
      if (watched === this.#following) this.#onSettled();
    });
  }

  /** Whether all of the file was taken. */
  async #watch(upload, sent) {
    try {
      const draw = (now) => fill(upload.status, jobProgress(now));
      const job = await follow((await sent).id, draw, null);
      if (job.state === "done") fill(upload.status, this.describe(job, upload));
      return job.state === "done" && !job.result.failures;
    } catch (error) {
      fill(upload.status, badge("Failed", "bad"), error.message);
      return false;
    }
  }

  #that = (outcome) => this.#uploads.filter((each) => each.outcome === outcome);

  #count() {
    const [all, open, failed] = [this.#uploads, this.#that(undefined), this.#that("failed")];
    this.#element.hidden = all.length === 0;
    this.#tally.textContent = `${all.length - open.length} of ` +
      `${format.count(all.length, "file")} finished, ${failed.length || "none"} with failures.`;
  }

  #warn() {
    const names = this.#that("failed").map(({ file }) => file.name);
    const more = names.length > FAILURES_NAMED ? ` and ${names.length - FAILURES_NAMED} more` : "";
    const text = `Failures in ${names.slice(0, FAILURES_NAMED).join(", ")}${more}. `;
    this.#warning = warn(this.route, text, link("See why", this.view));
  }

  #clear() {
    this.#uploads = this.#that(undefined);
    fill(this.#list, table(COLUMNS, this.#uploads));
    this.#count();
  }
}

const small = { kind: "small" };
const COLUMNS = [
  { title: "File", cell: ({ file }) => file.name },
  { title: "Progress", cell: ({ status }) => status, wide: true },
];
