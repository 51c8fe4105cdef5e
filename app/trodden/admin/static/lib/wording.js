// The service words its messages for programs too. Here they name the page's own controls.
const REWORDINGS = [
  [/Import it, or read it with `read_many`, with split_by=.*/, "Choose which columns to go by."],
  [/Name in `split_by` a column/, "Choose a column"],
  [/ with POST \/v1\/networks/, " under Networks"],
  [/pass `timezone`/, "upload it again with their time zone"],
  [/pass `speed_unit`/, "upload it again with a speed unit"],
  [/Narrow it with `sport`, `bbox`, `since` or `until`/, "Choose a sport, dates or a smaller map"],
  [/Give an `athlete` for such tracks/, "Upload it again with an athlete for such tracks"],
  [/`end_index` must be a later fix than `start_index`.*/, "The finish must come after the start."],
  [/^`[\w.]*?(\w+)`: /, (_, name) => `${name[0].toUpperCase()}${name.slice(1)}: `],
  [/\b(\d{2,3}),\d{3} m\b/g, "$1 km"],
  [/`([^`]*)`/g, "“$1”"],
];

export const plain = (message) =>
  REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
