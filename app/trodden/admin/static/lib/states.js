// Loading, empty and failed, and notices of what an action did.
import { fill, h } from "./dom.js";
import { viewSignal } from "./router.js";

const NOTICE_MS = 6000;
const UNDO_MS = 15_000;

export const loading = (text = "Loading…") =>
  h("div", { class: "state loading", role: "status" }, h("span", { class: "spinner" }), text);

/** Says what is missing, and what to do next. */
export const empty = (title, ...advice) =>
  h("div", { class: "state" }, h("strong", null, title), h("p", null, advice));

/** Thrown where what someone typed or followed leads nowhere. It is shown as `empty` is. */
export class Nothing extends Error {
  status = 404;

  constructor(title, advice) {
    super(`${title}. ${advice}`);
    Object.assign(this, { title, advice });
  }
}

export function failed(error, retry) {
  if (error.name === "AbortError") return null;
  if (error instanceof Nothing) return empty(error.title, error.advice);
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

/** A notice takes the place of an earlier one with the same `key`, and of no other. */
function post(key, attributes, ...content) {
  const notices = document.getElementById("notices");
  [...notices.children].find((each) => each.key === key)?.remove();
  const notice = Object.assign(h("div", attributes, content), { key });
  notices.append(notice);
  return notice;
}

export function notify(...content) {
  const notice = post("news", { class: "notice" }, content);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** Says what was done, and offers for a while to take it back. */
export function notifyWithUndo(content, undo) {
  const onclick = () => {
    notice.remove();
    undo().catch(notifyFailure);
  };
  const notice = post("news", { class: "notice" }, content, h("button", { onclick }, "Undo"));
  setTimeout(() => notice.remove(), UNDO_MS);
}

/** Bad news that stays until it is closed. Gives its element. */
export function warn(key, ...content) {
  const close = h("button", { onclick: () => notice.remove() }, "Close");
  const notice = post(key, { class: "notice bad", role: "alert" }, h("span", null, content), close);
  return notice;
}

/** Stays until it is closed, or the view is left. */
export function notifyFailure(error) {
  if (error.name === "AbortError") return;
  reportFault(error);
  const notice = warn(error.message, error.message);
  viewSignal().addEventListener("abort", () => notice.remove());
}

/** An error that is not the API's is a fault in the page, and belongs in the console too. */
function reportFault(error) {
  if (error.status === undefined) reportError(error);
}
