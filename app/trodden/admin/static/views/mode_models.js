import * as api from "../lib/api.js";
import { dropZone } from "../lib/controls.js";
import * as format from "../lib/format.js";
import { back, badge, card, header, muted } from "../lib/layout.js";
import { refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";
import { deleteColumn, training, versionTable } from "../parts/models.js";
import { Uploads } from "../parts/uploads.js";

export const under = "/travel";
export const routes = { "/mode-models": modeModels };

const MODELS = "/v1/mode-models";
const FEEDS = "/v1/transit-feeds";
const COLUMNS = [
  { title: "Method", cell: ({ report }) => format.words(report.method) },
  { title: "Legs", cell: ({ report }) => format.number(report.legs), numeric: true },
  { title: "Paces", cell: paces },
  { title: "Agrees with corrections", cell: agreement, numeric: true },
];

const stops = ({ result }) => badge(format.count(result.stops, "stop"), "good");
const uploads = new Uploads("/v1/transit-stops", "/mode-models", stops);

async function modeModels() {
  const [versions, feeds] = await Promise.all([api.all(MODELS), api.all(FEEDS)]);
  const actions = await training(MODELS, "train_mode_model");
  const add = (files) => files.forEach((file) => uploads.send(file, { name: file.name }));
  const drop = dropZone("Add stops", "A GTFS zip, or CSV with lon, lat, kind and name", add);
  const advice = "Until one is trained, the shipped model labels the legs.";
  const trained = versions.length > 0;
  return [
    header("Model and stops", { above: back("Travel", "/travel"), actions }),
    card("Versions", trained ? versionTable(MODELS, versions, COLUMNS) : empty("No model", advice)),
    card("Stops", feeds.length > 0 && feedList(feeds), drop, uploads.show(refresh)),
    trained && card("Labelling functions", functions(versions.at(-1).report)),
  ];
}

function paces({ report }) {
  const changed = Object.entries(report.paces ?? {}).filter(([, pace]) => pace !== 1);
  return changed.map(([mode, pace]) => `${format.words(mode)} ×${pace}`).join(", ") || "–";
}

function agreement({ report: { corrections: { legs, accuracy }, method } }) {
  return legs > 0 ? `${format.percent(accuracy[method])} of ${format.number(legs)}` : "–";
}

const named = ({ name, correlated_with: others }) => [
  format.words(name),
  others.length > 0 && muted(` · correlated with ${others.map(format.words).join(", ")}`),
];

const functions = (report) =>
  table([
    { title: "Function", cell: named },
    ...["coverage", "conflicts", "accuracy"].map((share) => (
      { title: format.words(share), cell: (each) => format.percent(each[share]), numeric: true }
    )),
  ], report.functions);

const feedList = (feeds) =>
  table([
    { title: "Feed", cell: (feed) => feed.name ?? `Feed ${feed.id}` },
    { title: "Stops", cell: (feed) => format.number(feed.stop_count), numeric: true },
    deleteColumn(FEEDS, "feed", "Legs are labelled again without it."),
  ], feeds);
