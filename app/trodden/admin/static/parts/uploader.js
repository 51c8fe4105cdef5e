// The card that takes files of activities.
import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { card, link, muted } from "../lib/layout.js";
import { athleteField, athletesLike, sameName } from "./athletes.js";
import { chooseColumns, columnsOf, fleetColumns, needsColumns, withColumns } from "./fleets.js";
import { importOutcome } from "./imports.js";
import { Uploads } from "./uploads.js";

const { ask, button, field, input, select, valuesOf } = controls;
// Private is the default. Sent as a choice, it would also hide the activities that are here.
const VISIBILITIES = [["", "Private"], ["public", "Public, on leaderboards"]];
const SPEED_UNITS = [["", "Not given"], "m/s", "km/h", "mph", "knots"];
const KINDS = "FIT, GPX, TCX, KML, GeoJSON, CSV, Parquet, NMEA, IGC or a location history, " +
  "or a whole export from Strava, Garmin, Google or Apple Health as a zip";

const uploads = new Uploads("/v1/imports", "/activities", (job, { file, query }) => {
  const again = async () => {
    const chosen = await chooseColumns(file, await columnsOf(file));
    if (chosen !== null) uploads.send(file, withColumns(query, chosen));
  };
  return [
    importOutcome({ ...job, counts: job.result }),
    job.result.failed.some(needsColumns) && button("Choose columns", again, { kind: "small" }),
  ];
});

export function uploader(onSettled) {
  const options = h(
    "form",
    { class: "fields", onsubmit: (event) => event.preventDefault() },
    athleteField("Whose files?"),
    controls.sportField("As in the file"),
    field("Vehicle", input("vehicle", { placeholder: "If they have several" })),
    field("Visibility", select("visibility", VISIBILITIES)),
    field(
      "Time zone, if not named",
      select("timezone", [["", "Not given"], ...controls.timeZones()]),
    ),
    field("Speed unit, if not named", select("speed_unit", SPEED_UNITS)),
  );
  const lastDrop = muted();
  const take = async (files) => {
    const planned = await withTheirColumns(files);
    if (planned.length === 0) return;
    const needed = planned.some(({ chosen }) => !chosen?.athlete);
    if (!await settleAthlete(options.elements.athlete, needed)) return;
    const group = planned.length > 1 ? crypto.getRandomValues(new Uint32Array(2)).join("-") : null;
    for (const { file, chosen } of planned) {
      const query = { ...valuesOf(options), name: file.name, group };
      uploads.send(file, chosen ? withColumns(query, chosen) : query);
    }
    lastDrop.replaceChildren(group ? link("See or undo this drop", "/imports", { group }) : "");
  };
  const zone = controls.dropZone("Drop files here, or choose them", KINDS, take);
  return card("Upload", options, zone, uploads.show(onSettled), lastDrop);
}

/** Asks once about each layout of a fleet's table. A file whose question is cancelled stays out. */
async function withTheirColumns(files) {
  const answers = new Map();
  const planned = [];
  for (const file of files) {
    const columns = await fleetColumns(file);
    const layout = JSON.stringify(columns?.map(({ name }) => name));
    if (columns && !answers.has(layout)) answers.set(layout, await chooseColumns(file, columns));
    if (answers.get(layout) !== null) planned.push({ file, chosen: answers.get(layout) });
  }
  return planned;
}

/** Asks whose the files are, and whether "ANN" is meant to be "ann". False if that is cancelled. */
async function settleAthlete(control, needed) {
  if (needed && !control.value.trim()) {
    const who = athleteField(null, { required: true, pattern: ".*\\S.*" });
    const answer = await ask("Whose activities are these?", who, "Upload");
    if (answer === null) return false;
    control.value = answer.athlete;
  }
  const typed = control.value = control.value.trim();
  const [known] = typed ? await athletesLike(typed) : [];
  if (known === undefined || known === typed || !sameName(known, typed)) return true;
  const choices = [[known, `${known}, who is already here`], [typed, `${typed}, a new athlete`]];
  const answer = await ask(`Is it ${known}?`, field("Athlete", select("who", choices)), "Upload");
  if (answer !== null) control.value = answer.who;
  return answer !== null;
}
