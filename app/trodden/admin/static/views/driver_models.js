import * as api from "../lib/api.js";
import { button, dangerButton } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { ACCELERATION, gallery, heatmap, RPM } from "../lib/heatmap.js";
import { jobStatus } from "../lib/jobs.js";
import { badge, card, header, link, muted } from "../lib/layout.js";
import { refresh } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/tables.js";

export const under = "/drivers";
export const routes = { "/driver-models": models };

const SCORES = ["raw", "fleet_mean", "shrinkage", "autoencoder"];

async function models() {
  const versions = (await api.all("/v1/driver-models")).reverse();
  const status = h("span");
  const train = button("Train", async () => {
    const job = await api.post("/v1/driver-models", {});
    fill(status, jobStatus(job, (ended) => ended.state === "done" && refresh()));
  }, { kind: "primary" });
  const title = header("Fleet model", {
    above: link("Drivers", "/drivers"),
    about: "The denoiser and the latent factors, learned from the stored drives.",
    actions: [status, train],
  });
  if (versions.length === 0) {
    return [title, card(null, empty("No model", "Training needs at least three drivers."))];
  }
  const scores =
    "Mean Hellinger distance from a sample to a held-out driver's other trips. Lower is better.";
  return [
    title,
    card("Versions", muted(scores), versionTable(versions)),
    factors(versions[0].report),
  ];
}

function versionTable(versions) {
  const remove = ({ id }) =>
    dangerButton(
      "Delete",
      `Delete version ${id}?`,
      "The newest that is left is used.",
      async () => {
        await api.remove(`/v1/driver-models/${id}`);
        refresh();
      },
      { kind: "small" },
    );
  return table([
    {
      title: "Version",
      cell: (each) => [`${each.id} `, each === versions[0] && badge("In use", "good")],
    },
    { title: "Trained", cell: (each) => format.dateTime(each.created_at) },
    { title: "Drivers", cell: ({ report }) => format.number(report.drivers), numeric: true },
    ...SCORES.map((name) => ({
      title: format.words(name),
      cell: ({ report }) => format.number(report.scores[name], 3),
      numeric: true,
    })),
    { title: "Denoiser", cell: ({ report }) => format.words(report.denoiser) },
    { title: "", cell: remove },
  ], versions);
}

function factors(report) {
  const ofDrivers = report.factors.map(({ persona, histogram }, index) => {
    const edges = [report.speed_edges_mps, report.acceleration_edges_mps2];
    return heatmap(`${index + 1}. ${persona.name}`, histogram, edges, ACCELERATION);
  });
  const ofVehicles = report.vehicle_factors.map(({ histogram }, index) => {
    const edges = [report.speed_edges_mps, report.rpm_edges];
    return heatmap(`Vehicle factor ${index + 1}`, histogram, edges, RPM);
  });
  return [
    card("Drivers' factors", gallery(ofDrivers)),
    ofVehicles.length > 0 && card("Vehicles' factors", gallery(ofVehicles)),
  ];
}
