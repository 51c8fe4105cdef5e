// Loading, empty and failed, and notices of what an action did.
import { fill, h } from "./dom.js";
import { viewSignal } from "./router.js";

const NOTICE_MS = 6000;

export const loading = (text = "Loading…") =>
  h("div", { class: "state loading", role: "status" }, h("span", { class: "spinner" }), text);

/** Says what is missing, and what to do next. */
export const empty = (title, ...advice) =>
  h("div", { class: "state" }, h("strong", null, title), h("p", null, advice));

export function failed(error, retry) {
  if (error.name === "AbortError") return null;
  reportFault(error);
  const [title, advice] = {
    401: ["You are signed out", h("button", { onclick: () => location.reload() }, "Sign in")],
    404: ["Not found", h("a", { href: "#/" }, "Back to the start")],
  }[error.status] ?? ["That did not work", h("button", { onclick: retry }, "Try again")];
  return h(
    "div",
    { class: "state failed", role: "alert" },
    h("strong", null, title),
    h("p", null, error.message),
    advice,
  );
}

/** An element that shows what `load` gives, once it has. Its `reload()` loads again. */
export function deferred(load, text) {
  const element = h("div", { class: "stack deferred" }, loading(text));
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    element.setAttribute("aria-busy", "true");
    const content = await Promise.resolve().then(load).catch((error) =>
      failed(error, element.reload)
    );
    if (turn !== latest) return;
    element.removeAttribute("aria-busy");
    fill(element, content);
  };
  queueMicrotask(element.reload);
  return element;
}

export function notify(...content) {
  const notice = h("div", { class: "notice" }, content);
  document.getElementById("notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** Stays until it is dismissed, or the view is left. */
export function notifyFailure(error, about) {
  if (error.name === "AbortError") return;
  reportFault(error);
  const text = about ? `${about}: ${error.message}` : error.message;
  const dismiss = h("button", { onclick: () => notice.remove() }, "Dismiss");
  const notice = h("div", { class: "notice bad", role: "alert" }, text, dismiss);
  viewSignal().addEventListener("abort", () => notice.remove());
  document.getElementById("notices").replaceChildren(notice);
}

/** An error that is not the API's is a fault in the page, and belongs in the console too. */
function reportFault(error) {
  if (error.status === undefined) reportError(error);
}
