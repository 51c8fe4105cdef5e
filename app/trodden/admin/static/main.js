// Puts the page together: the menu, and the view that the address names.
import * as api from "./lib/api.js";
import { timeZoneButton } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { features } from "./lib/features.js";
import { header } from "./lib/layout.js";
import { address, leaveView, matchRoute, refresh } from "./lib/router.js";
import { forgetToken, takeTokenFromAddress, token } from "./lib/session.js";
import { signIn } from "./lib/signin.js";
import { empty, failed, loading } from "./lib/states.js";

const menu = document.getElementById("menu");
const main = document.getElementById("view");
let checkedToken = null;

async function show({ keepPlace = false } = {}) {
  takeTokenFromAddress();
  const signal = leaveView();
  if (!keepPlace) fill(main, loading());
  const content = await view(signal).catch((error) => failed(error, refresh));
  if (signal.aborted) return;
  fill(main, content);
  document.title = [main.querySelector("h1")?.textContent, "trodden"].filter(Boolean).join(" · ");
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  if (!keepPlace) scrollTo(0, 0);
}

async function view(signal) {
  const refusal = token() === null ? "" : await checkToken();
  menu.hidden = refusal !== null;
  if (menu.hidden) return signIn(refusal);
  const modules = await features();
  signal.throwIfAborted();
  const entries = modules.flatMap((each) => each.menu ?? []).sort((a, b) => a.order - b.order);
  const { path, query } = address();
  const place = path === "/" ? entries[0].path : path;
  for (const module of modules) {
    for (const [pattern, render] of Object.entries(module.routes ?? {})) {
      const params = matchRoute(pattern, place);
      if (params === null) continue;
      drawMenu(entries, module.menu?.path ?? module.under);
      return render({ ...query, ...params });
    }
  }
  drawMenu(entries);
  return [header("Not found"), empty("There is no such page", "Choose one from the menu.")];
}

/** Why the token is no good, or null. */
async function checkToken() {
  if (token() === checkedToken) return null;
  try {
    if ((await api.get("/v1/me")).is_admin) {
      checkedToken = token();
      return null;
    }
    forgetToken();
    return "That is an athlete's token. This page needs an admin's.";
  } catch (error) {
    if (error.status !== 401) throw error;
    return "That token is unknown, or has been revoked.";
  }
}

function drawMenu(entries, current) {
  const links = entries.map(({ title, path }) =>
    h("a", { href: `#${path}`, "aria-current": path === current && "page" }, title)
  );
  const signOut = () => {
    forgetToken();
    show();
  };
  fill(
    menu,
    h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "trodden"),
    h("nav", { "aria-label": "Views" }, links),
    h(
      "div",
      { class: "menu-end" },
      timeZoneButton(),
      h("a", { href: "../docs" }, "API"),
      h("button", { type: "button", onclick: signOut }, "Sign out"),
    ),
  );
  menu.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
}

addEventListener("hashchange", () => show());
addEventListener("refresh", () => show({ keepPlace: true }));
show();
