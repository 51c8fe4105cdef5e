import * as api from "../lib/api.js";
import { dangerButton, field, form, input, renameButton, tell } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, card, header, muted, row } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";

export const menu = { title: "Tokens", path: "/tokens", order: 92 };
export const routes = { "/tokens": tokens };

function tokens() {
  const list = pagedTable({
    path: "/v1/tokens",
    columns: [
      { title: "Name", cell: (token) => token.name ?? muted(`Token ${token.id}`) },
      { title: "Reaches", cell: (token) => token.athlete ?? badge("Everything", "warn") },
      { title: "Issued", cell: (token) => format.dateTime(token.created_at) },
      {
        title: "Expires",
        cell: (token) => token.expires_at ? format.dateTime(token.expires_at) : muted("Never"),
      },
      { title: "Actions", cell: (token) => actions(token, list.reload), numeric: true },
    ],
    ifEmpty: () => empty("No tokens issued", "Issue one above for each app or person."),
  });
  const fields = [
    field("Name", input("name", { required: true })),
    field("Athlete", input("athlete", { placeholder: "None: admin" })),
  ];
  const issue = async ({ name, athlete }) => {
    const { token } = await api.post("/v1/tokens", { name, athlete: athlete || null });
    list.reload();
    const onfocus = (event) => event.target.select();
    const secret = field("Token", input("token", { value: token, readonly: true, onfocus }));
    await tell("Copy the token now", [h("p", null, "It is not shown again."), secret]);
  };
  return [
    header("Tokens", { about: "An athlete's token reaches only that athlete's own data." }),
    card("Issue a token", form(fields, "Issue", issue)),
    card("Issued tokens", list),
  ];
}

function actions({ id, name }, reload) {
  const path = `/v1/tokens/${id}`;
  const small = { kind: "small" };
  const consequence = "Whatever uses it is locked out at once.";
  const revoke = () => api.remove(path).then(reload);
  return row(
    renameButton(name, (name) => api.patch(path, { name }).then(reload), small),
    dangerButton("Revoke", "Revoke this token?", consequence, revoke, small),
  );
}
