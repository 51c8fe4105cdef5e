// Buttons, forms, dialogs and keys.
import { h } from "./dom.js";
import { LOCAL_ZONE, setTimeZone, TIME_ZONE, words } from "./format.js";
import { address, refresh, remember, viewSignal } from "./router.js";
import { notify, notifyFailure } from "./states.js";

export const RACED_SPORTS = ["ride", "ebike", "run", "walk", "hike", "drive", "other"];
const SPORTS = [...RACED_SPORTS, "virtual", "planned"];
const TYPING_PAUSE_MS = 250;
// Longer than the gap in a double press, and shorter than anyone takes to judge what they see.
const GLANCE_MS = 800;
// The longest name that the API takes.
const MAX_TEXT = 255;

/** Runs an action once at a time, and shows its failure. `disabled` would drop the focus. */
async function busyWith(element, action) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    notifyFailure(error);
  } finally {
    element.ariaBusy = null;
  }
}

let clicked;

/** `kind` is primary, danger or small. `key` presses it from the keyboard. */
export function button(label, action, { kind, key, ...attributes } = {}) {
  const element = h(
    "button",
    { type: "button", class: kind, "aria-keyshortcuts": key, ...attributes },
    label,
    key && h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
  );
  // The second click of a double click may land on the row that has taken the first one's place.
  element.addEventListener("click", ({ detail }) => {
    if (detail < 2 || clicked === element) busyWith(clicked = element, action);
  });
  if (key) onKey(key, () => element.isConnected && element.click());
  return element;
}

/** A button that a press which was meant for the view before cannot reach. */
export function decisionButton(label, action, options) {
  const element = button(label, action, { ...options, disabled: true });
  setTimeout(() => element.disabled = false, GLANCE_MS);
  return element;
}

/** A key of this view. It rests while someone types, or a dialog is open. */
export function onKey(key, action) {
  const listener = (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    const typing = event.target.matches("input:not([type=checkbox], [type=radio]), select");
    if (event.key.toLowerCase() !== key || modified || typing) return;
    if (document.querySelector("dialog[open]") === null) action();
  };
  document.addEventListener("keydown", listener, { signal: viewSignal() });
}

export const input = (name, attributes) => h("input", { name, maxlength: MAX_TEXT, ...attributes });

/** Each option is a value, or `[value, label]`. */
export function select(name, options, { value, ...attributes } = {}) {
  const choices = options.map((option) => {
    const [key, label] = Array.isArray(option) ? option : [option, option];
    return h("option", { value: key, selected: String(key) === String(value) }, label);
  });
  return h("select", { name, ...attributes }, choices);
}

/** Options from codes such as `too_few_passes`. */
export const worded = (codes) => codes.map((code) => [code, words(code)]);

/** A choice of sport, or of none, which `anyLabel` names. */
export const sportField = (anyLabel, attributes) =>
  field("Sport", select("sport", [["", anyLabel], ...worded(SPORTS)], attributes));

export const timeZones = () => [
  ...new Set([LOCAL_ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")]),
];

/** Names the zone of every time on the page, and changes it. */
export const timeZoneButton = (options) =>
  button(`Times in ${TIME_ZONE.split("/").at(-1).replaceAll("_", " ")}`, async () => {
    const choice = field("Time zone", select("zone", timeZones(), { value: TIME_ZONE }));
    const answer = await ask("Show times and days in", choice, "Save");
    if (answer === null) return;
    setTimeZone(answer.zone);
    refresh();
  }, options);

export const dateFields = () =>
  h(
    "div",
    { class: "fields pair" },
    field("From", input("since", { type: "date" })),
    field("To", input("until", { type: "date" })),
  );

export const field = (label, control) =>
  h("label", { class: "field" }, h("span", null, label), control);

export const checkbox = (label, attributes) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), label);

export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/** `action` gets the fields' values by name. */
export function form(fields, label, action, kind = "primary") {
  const submit = h("button", { class: kind }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    busyWith(submit, () => action(valuesOf(event.target)));
  };
  return h("form", { class: "fields", onsubmit }, fields, submit);
}

/** Fields whose values live in the address. `onChange` follows each change. */
export function filters(fields, onChange) {
  const element = h("form", { class: "fields", role: "search" }, fields);
  for (const [name, value] of Object.entries(address().query)) {
    element.querySelectorAll(`[name="${CSS.escape(name)}"]`).forEach((each) => {
      if (each.type === "checkbox") each.checked = true;
      else each.value = value;
    });
  }
  let timer;
  viewSignal().addEventListener("abort", () => clearTimeout(timer));
  element.addEventListener("submit", (event) => event.preventDefault());
  element.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const cleared = Object.fromEntries([...element.elements].map(({ name }) => [name, null]));
      remember({ ...cleared, ...valuesOf(element) });
      onChange(valuesOf(element));
    }, TYPING_PAUSE_MS);
  });
  return element;
}

/** Asks in a dialog. Gives the values of the fields in `content`, or null if it is cancelled. */
export function ask(title, content, label, kind = "primary") {
  const onclick = ({ target }) => target.closest("dialog").close();
  const cancel = h("button", { type: "button", onclick }, "Cancel");
  return inDialog(title, content, [cancel, h("button", { class: kind }, label)]);
}

/** Asks for one line of text, and gives it, or null. */
export async function askText(title, name, label, attributes) {
  const control = input("text", { required: true, ...attributes });
  return (await ask(title, field(name, control), label))?.text ?? null;
}

/** Shows a secret that has just been made, and so has nothing to cancel. */
export function showSecret(label, value) {
  const onfocus = (event) => event.target.select();
  const content = [
    h("p", null, "It is not shown again."),
    field(label, input("secret", { value, readonly: true, onfocus })),
  ];
  const done = h("button", { class: "primary" }, "Done");
  return inDialog(`Copy the ${label.toLowerCase()} now`, content, done);
}

function inDialog(title, content, buttons) {
  const end = h("div", { class: "row end" }, buttons);
  const body = h("form", { class: "stack" }, h("h2", null, title), content, end);
  const dialog = h("dialog", { "aria-label": title }, body);
  document.body.append(dialog);
  dialog.showModal();
  viewSignal().addEventListener("abort", () => dialog.close());
  return new Promise((resolve) => {
    body.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(valuesOf(body));
      dialog.close();
    });
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(null);
    });
  });
}

/** A button for what cannot be undone, which asks first. */
export function dangerButton(label, question, consequence, action, options) {
  return button(label, async () => {
    if (await ask(question, h("p", null, consequence), label, "danger")) await action();
  }, options);
}

export function renameButton(name, rename, options) {
  return button("Rename", async () => {
    const answer = await askText("Rename", "Name", "Save", { value: name });
    if (answer !== null) await rename(answer);
  }, options);
}

/** Takes files that are dropped anywhere on the view, or chosen. */
export function dropZone(title, hint, onFiles) {
  const chooser = h("input", { type: "file", multiple: true });
  const take = (files) => Promise.resolve(onFiles([...files])).catch(notifyFailure);
  chooser.addEventListener("change", () => {
    take(chooser.files);
    chooser.value = "";
  });
  const texts = [h("strong", null, title), h("span", { class: "muted" }, hint)];
  const zone = h("label", { class: "drop-zone" }, chooser, texts);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take(droppedFiles(event.dataTransfer));
    }, { signal: viewSignal() });
  }
  return zone;
}

/** A folder comes as a file that cannot be read. */
function droppedFiles({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  const folders = entries.filter((entry) => entry?.isDirectory).map(({ name }) => name);
  if (folders.length > 0) notify(`“${folders[0]}” is a folder. Drop its files, or a zip of it.`);
  return [...files].filter(({ name }) => !folders.includes(name));
}
