// What the views of learned models share: training one, and the table of its versions.
import * as api from "../lib/api.js";
import { button, dangerButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { jobStatus } from "../lib/jobs.js";
import { badge } from "../lib/layout.js";
import { refresh } from "../lib/router.js";
import { table } from "../lib/tables.js";

/** A header's `actions`, and `watch(job)`, which shows a job there and refreshes once it is done. */
export function training(path) {
  const status = h("span");
  const watch = (job) => fill(status, jobStatus(job, ({ state }) => state === "done" && refresh()));
  const train = button("Train", async () => watch(await api.post(path, {})), { kind: "primary" });
  return { actions: [status, train], watch };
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
