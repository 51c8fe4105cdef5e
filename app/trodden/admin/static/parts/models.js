// What the views of learned models share: training one, and the table of its versions.
import * as api from "../lib/api.js";
import { button, dangerButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { jobStatus, unfinished } from "../lib/jobs.js";
import { badge } from "../lib/layout.js";
import { refresh } from "../lib/router.js";
import { table } from "../lib/tables.js";

/** A header's actions: Train, which rests while a job of this `kind` is under way. */
export async function training(path, kind) {
  const status = h("span");
  const watch = (job) => {
    train.disabled = true;
    const onEnd = ({ state }) => state === "done" ? refresh() : train.disabled = false;
    fill(status, jobStatus(job, onEnd));
  };
  const start = async () => watch(await api.post(path, {}));
  const train = button("Train", start, { kind: "primary" });
  const [latest] = (await api.get("/v1/jobs", { kind, order: "newest", limit: 1 })).items;
  if (latest && unfinished(latest)) watch(latest);
  return [status, train];
}

export const deleteColumn = (path, what, consequence) => ({
  title: "",
  cell: ({ id }) => {
    const remove = () => api.remove(`${path}/${id}`).then(refresh);
    return dangerButton("Delete", `Delete ${what} ${id}?`, consequence, remove, { kind: "small" });
  },
});

/** `versions` are oldest first, as the API lists them. The newest is in use. */
export function versionTable(path, versions, columns) {
  const version = (each) => [`${each.id} `, each === versions.at(-1) && badge("In use", "good")];
  return table([
    { title: "Version", cell: version },
    { title: "Trained", cell: (each) => format.dateTime(each.created_at) },
    ...columns,
    deleteColumn(path, "version", "The newest that is left is used."),
  ], versions.toReversed());
}
