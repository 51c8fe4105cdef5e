// The repairs that wait for a person: as a list, and one at a time from the keyboard.
import * as api from "../lib/api.js";
import { button, field, filters, select, valuesOf } from "../lib/controls.js";
import { back, card, header, link, muted, row } from "../lib/layout.js";
import { go } from "../lib/router.js";
import { empty, notify } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { repairView } from "../parts/repair.js";
import { repairColumns } from "../parts/verdicts.js";

export const menu = { title: "Review", path: "/review", order: 20 };
export const routes = { "/review": list, "/review/:id": step };

const QUEUES = [["review", "Needs a person's eye"], ["accept", "Clearly better, not yet applied"]];
const WAITING = { state: "proposed", current: true };
// Each repair comes with all of its lines, so the queue is read a little at a time.
const READ_AHEAD = 25;

/** The ids that have been read so far. They last from one step to the next. */
let queue = null;

function list() {
  queue = null;
  const chosen = filters(field("Verdict", select("verdict", QUEUES)), () => repairs.reload());
  const repairs = pagedTable({
    path: "/v1/repairs",
    query: () => ({ ...WAITING, ...valuesOf(chosen) }),
    columns: repairColumns((text, { id }) => link(text, `/review/${id}`, valuesOf(chosen))),
    ifEmpty: () =>
      empty("Nothing waits for you", link("A batch repair", "/batches"), " finds what needs it."),
  });
  const start = () => repairs.querySelector("td a")?.click();
  const about = "A accepts and R rejects; J and K step; 1 to 5 choose a line; Z zooms to a change.";
  const actions = button("Start reviewing", start, { kind: "primary", key: "j" });
  return [header("Review queue", { about, actions }), card(null, chosen, repairs)];
}

async function step({ id, verdict = "review" }) {
  const { ids, more } = await queueAround(Number(id), verdict);
  const at = ids.indexOf(Number(id));
  const open = (other) => go(other === undefined ? "/review" : `/review/${other}`, { verdict });
  const [previous, next] = [ids[at - 1], ids[at + 1]];
  const onDecided = () => {
    if (at >= 0) ids.splice(at, 1);
    open(next ?? previous);
  };
  const move = (label, key, other) =>
    button(label, () => other ? open(other) : notify("That is the end of the queue."), { key });
  const place = at >= 0 && muted(`${at + 1} of ${ids.length}${more ? " or more" : ""}`);
  return repairView(id, {
    above: row(back("Review queue", "/review", { verdict }), place),
    actions: [move("Previous", "k", previous), move("Next", "j", next)],
    onDecided,
  }).catch((error) => {
    if (error.status !== 404) throw error;
    notify("Skipped a repair whose segment has been deleted.");
    onDecided();
    return null;
  });
}

/** Reads on until the repair after this one is known. */
async function queueAround(id, verdict) {
  if (queue?.verdict !== verdict) queue = { verdict, ids: [], after: null, more: true };
  const read = queue;
  while (read.more && !read.ids.slice(0, -1).includes(id)) {
    const query = { ...WAITING, verdict, limit: READ_AHEAD, after: read.after };
    const { items, next } = await api.get("/v1/repairs", query);
    read.ids.push(...items.map((each) => each.id));
    Object.assign(read, { after: next, more: next !== null });
  }
  return read;
}
