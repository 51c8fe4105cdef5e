import * as api from "../lib/api.js";
import { button, dangerButton, dropZone } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { jobStatus } from "../lib/jobs.js";
import { badge, card, header, link } from "../lib/layout.js";
import { refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";

export const under = "/travel";
export const routes = { "/mode-models": modeModels };

async function modeModels() {
  const [versions, feeds] = await Promise.all([
    api.all("/v1/mode-models"),
    api.all("/v1/transit-feeds"),
  ]);
  const status = h("span");
  const show = (job) =>
    fill(status, jobStatus(job, (ended) => ended.state === "done" && refresh()));
  const train = button("Train", async () => show(await api.post("/v1/mode-models", {})), {
    kind: "primary",
  });
  const drop = dropZone(
    "Add stops",
    "A GTFS zip, or CSV with lon, lat, kind and name",
    async (files) => {
      for (const file of files) {
        show(
          await api.upload("/v1/transit-stops", file, { name: file.name }),
        );
      }
    },
  );
  const untrained = empty(
    "No model",
    "Until one is trained, each labelling function has its stated weight.",
  );
  return [
    header("Model and stops", { above: link("Travel", "/travel"), actions: [status, train] }),
    card("Versions", versions.length > 0 ? versionList(versions.toReversed()) : untrained),
    versions.length > 0 && card("Labelling functions", functions(versions.at(-1).report)),
    card("Stops", feeds.length > 0 && feedList(feeds), drop),
  ];
}

const deleter = (path, what) => ({
  title: "",
  cell: ({ id }) =>
    dangerButton(
      "Delete",
      `Delete this ${what}?`,
      "Legs are labelled again without it.",
      async () => {
        await api.remove(`${path}/${id}`);
        refresh();
      },
      { kind: "small" },
    ),
});

const agreement = ({ report: { corrections: { legs, accuracy }, method } }) =>
  legs > 0 ? `${format.percent(accuracy[method])} of ${format.number(legs)}` : "–";

const versionList = (versions) =>
  table([
    {
      title: "Version",
      cell: (each) => [`${each.id} `, each === versions[0] && badge("In use", "good")],
    },
    { title: "Method", cell: ({ report }) => format.words(report.method) },
    { title: "Legs", cell: ({ report }) => format.number(report.legs), numeric: true },
    { title: "Agrees with corrections", cell: agreement, numeric: true },
    { title: "Trained", cell: (each) => format.dateTime(each.created_at) },
    deleter("/v1/mode-models", "version"),
  ], versions);

const functions = (report) =>
  table([
    { title: "Function", cell: (each) => format.words(each.name) },
    ...["coverage", "conflicts", "accuracy"].map((share) => (
      { title: format.words(share), cell: (each) => format.percent(each[share]), numeric: true }
    )),
    { title: "Correlated with", cell: (each) => each.correlated_with.map(format.words).join(", ") },
  ], report.functions);

const feedList = (feeds) =>
  table([
    { title: "Feed", cell: (feed) => feed.name ?? `Feed ${feed.id}` },
    { title: "Stops", cell: (feed) => format.number(feed.stop_count), numeric: true },
    deleter("/v1/transit-feeds", "feed"),
  ], feeds);
