import * as api from "../lib/api.js";
import * as format from "../lib/format.js";
import { back, card, header, muted } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { ACCELERATION, gallery, heatmap, RPM } from "../parts/heatmap.js";
import { training, versionTable } from "../parts/models.js";

export const under = "/drivers";
export const routes = { "/driver-models": models };

const PATH = "/v1/driver-models";
const SCORES = ["raw", "fleet_mean", "shrinkage", "autoencoder"];
const COLUMNS = [
  { title: "Drivers", cell: ({ report }) => format.number(report.drivers), numeric: true },
  ...SCORES.map((name) => ({
    title: format.words(name),
    cell: ({ report }) => format.number(report.scores[name], 3),
    numeric: true,
  })),
  { title: "Denoiser", cell: ({ report }) => format.words(report.denoiser) },
];

async function models() {
  const versions = await api.all(PATH);
  const title = header("Fleet model", {
    above: back("Drivers", "/drivers"),
    about: "The denoiser and the latent factors, learned from the stored drives.",
    actions: await training(PATH, "train_driver_model"),
  });
  if (versions.length === 0) {
    return [title, card(null, empty("No model", "Training needs at least three drivers."))];
  }
  const scores =
    "Mean Hellinger distance from a sample to a held-out driver's other trips. Lower is better.";
  return [
    title,
    card("Versions", muted(scores), versionTable(PATH, versions, COLUMNS)),
    factors(versions.at(-1).report),
  ];
}

function factors(report) {
  const ofDrivers = report.factors.map(({ name, histogram }) => {
    const edges = [report.speed_edges_mps, report.acceleration_edges_mps2];
    return heatmap(name, histogram, edges, ACCELERATION);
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
