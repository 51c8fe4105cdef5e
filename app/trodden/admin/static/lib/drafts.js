// Unsaved work, which lasts for the tab, so that leaving a view or reloading it loses nothing.
const keyOf = (name) => `trodden-draft ${name}`;

export const draft = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

/** Null discards it. */
export function keepDraft(name, value) {
  if (value === null) sessionStorage.removeItem(keyOf(name));
  else sessionStorage.setItem(keyOf(name), JSON.stringify(value));
}
