import { checkbox, field, form } from "./controls.js";
import { h } from "./dom.js";
import { refresh } from "./router.js";
import { keepToken } from "./session.js";

export function signIn(refusal) {
  const secret = { type: "password", required: true, autofocus: true, autocomplete: "off" };
  const fields = [
    field("Admin token", h("input", { name: "token", ...secret })),
    checkbox("Stay signed in on this browser", { name: "stay" }),
  ];
  return h(
    "div",
    { class: "sign-in card" },
    h("img", { src: "icon.svg", alt: "" }),
    h("h1", null, "Sign in"),
    refusal && h("p", { class: "error", role: "alert" }, refusal),
    form(fields, "Sign in", ({ token, stay }) => {
      keepToken(token, { beyondTab: Boolean(stay) });
      refresh();
    }),
    h(
      "p",
      { class: "muted" },
      "The service shows a token when it first starts. For another, run ",
      h("code", null, "trodden token"),
      ".",
    ),
  );
}
