// What an import came to.
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, link } from "../lib/layout.js";
import { plain } from "../lib/wording.js";

const FAILURES_QUOTED = 3;

export const activityCount = (n) => format.count(n, "activity", "activities");

export function importOutcome({ id, name, counts, result }) {
  const { imported, duplicates, skipped, failures } = counts;
  const quoted = (result?.failed ?? []).slice(0, FAILURES_QUOTED).map(({ file, detail }) =>
    h("div", { class: "muted" }, file !== name && `${file}: `, plain(detail))
  );
  return [
    imported > 0 && badge(`${format.number(imported)} imported`, "good"),
    duplicates > 0 && badge(`${format.number(duplicates)} already here`),
    skipped > 0 && badge(`${format.number(skipped)} with no activity`),
    failures > 0 && badge(`${format.number(failures)} failed`, "bad"),
    link("Details", `/imports/${id}`),
    quoted.length > 0 && h("div", { class: "own-line" }, quoted),
  ];
}
