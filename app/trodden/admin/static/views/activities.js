import * as controls from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, card, header, link, muted } from "../lib/layout.js";
import { go } from "../lib/router.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { activityName } from "../parts/activity.js";
import { importOutcome } from "../parts/imports.js";
import { uploadList } from "../parts/uploads.js";

export const menu = { title: "Activities", path: "/activities", order: 40 };
export const routes = { "/activities": activities };

const { field, input, select, sportField, valuesOf } = controls;
const VISIBILITIES = [["private", "Private"], ["public", "Public, on leaderboards"]];

function activities({ purpose, import_id }) {
  const trimming = purpose === "trim";
  const chosen = controls.filters([
    field("Of athlete", input("athlete", { type: "search" })),
    sportField("Any"),
    controls.dateFields(),
  ], () => list.reload());
  const list = pagedTable({
    path: "/v1/activities",
    query: () => ({ ...valuesOf(chosen), import_id, timezone: format.TIME_ZONE, order: "newest" }),
    columns: columns(trimming ? "/trim" : ""),
    ifEmpty: () => empty("No activities", "Drop files on this page, or clear the filters."),
  });
  const title = import_id ? `Of import ${import_id}` : "Latest uploads first";
  return [
    header("Activities", {
      about: trimming && "Choose the activity to cut the new segment from.",
      actions: controls.button("Past imports", () => go("/imports")),
    }),
    !import_id && uploader(list.reload),
    card(title, chosen, list),
  ];
}

const columns = (suffix) => [
  { title: "Name", cell: (each) => link(activityName(each), `/activities/${each.id}${suffix}`) },
  { title: "Athlete", cell: (each) => each.athlete },
  { title: "Sport", cell: (each) => format.words(each.sport) },
  { title: "Start", cell: (each) => format.dateTime(each.start_time), numeric: true },
  { title: "Distance", cell: (each) => format.distance(each.distance_m), numeric: true },
  { title: "Time", cell: (each) => format.duration(each.elapsed_s), numeric: true },
  { title: "Ascent", cell: (each) => format.metres(each.ascent_m, 0), numeric: true },
  { title: "Efforts", cell: (each) => each.efforts.length || muted("–"), numeric: true },
  { title: "Visibility", cell: (each) => badge(format.words(each.visibility)), numeric: true },
];

const SPEED_UNITS = [["", "Not given"], "m/s", "km/h", "mph", "knots"];

function uploader(onSettled) {
  const athlete = input("athlete", { required: true, placeholder: "Whose files?" });
  const options = h(
    "form",
    { class: "fields", onsubmit: (event) => event.preventDefault() },
    field("Athlete", athlete),
    sportField("As in the file"),
    field("Visibility", select("visibility", VISIBILITIES)),
    field(
      "Time zone, if the file has none",
      select("timezone", ["UTC", ...Intl.supportedValuesOf("timeZone")]),
    ),
    field("Speed unit, if a CSV names none", select("speed_unit", SPEED_UNITS)),
  );
  options.elements.timezone.options[0].value = "";
  // Private is the default. Sent as a choice, it would also hide the activities that are here.
  options.elements.visibility.options[0].value = "";
  const uploads = uploadList("/v1/imports", importOutcome, onSettled);
  const take = async (files) => {
    if (files.length > 0 && !athlete.value) {
      const answer = await controls.askText("Whose activities are these?", "Athlete", "Upload");
      if (answer === null) return;
      athlete.value = answer;
    }
    files.forEach((file) => uploads.send(file, { ...valuesOf(options), name: file.name }));
  };
  const kinds = "FIT, GPX, TCX, KML, GeoJSON, CSV, NMEA, IGC or a location history, " +
    "or a whole export from Strava, Garmin, Google or Apple Health as a zip";
  const zone = controls.dropZone("Drop files here, or choose them", kinds, take);
  return card("Upload", options, zone, uploads);
}
