// A view's address is the fragment, `#/path?query`, which browsers never send to a server.
let current = new AbortController();

/**
 * Aborts when the view on show is left. Requests, maps, timers and keys end with it. Code that
 * waits for anything else must keep the signal and check it, or it goes on as part of the next view.
 */
export const viewSignal = () => current.signal;

export function leaveView() {
  current.abort();
  current = new AbortController();
  return current.signal;
}

export function address() {
  const [, path, search] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

/** `?a=1&b=2`, without the empty values. An array repeats its name. */
export function queryString(query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => (value ?? "") !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const href = (path, query) => `#${path}${queryString(query)}`;

export function go(path, query) {
  if (location.hash === href(path, query)) refresh();
  else location.hash = href(path, query);
}

/** Changes the query in the address, and draws nothing. */
export function remember(changes) {
  const { path, query } = address();
  history.replaceState(null, "", href(path, { ...query, ...changes }));
}

/** Draws the view again, from new data. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/** The ids in a path that fits a pattern such as `/segments/:id`, or null. */
export function matchRoute(pattern, path) {
  const found = path.match(`^${pattern.replace(/:(\w+)/g, "(?<$1>\\d+)")}$`);
  return found && { ...found.groups };
}
