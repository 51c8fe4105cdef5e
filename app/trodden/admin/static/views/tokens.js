import * as api from "../lib/api.js";
import {
  dangerButton,
  field,
  form,
  input,
  renameButton,
  select,
  showSecret,
} from "../lib/controls.js";
import * as format from "../lib/format.js";
import { badge, card, header, muted, row } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { athleteField } from "../parts/athletes.js";

export const menu = { title: "Tokens", path: "/tokens", order: 92 };
export const routes = { "/tokens": tokens };

const DAY_S = 86_400;
const LIVES = [
  ["", "Never"],
  ...[1, 30, 365].map((n) => [n * DAY_S, `In ${format.count(n, "day")}`]),
];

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
    athleteField("None: admin"),
    field("Expires", select("life", LIVES)),
  ];
  const issue = async ({ name, athlete, life }) => {
    const body = { name, athlete: athlete || null, expires_in_s: Number(life) || null };
    const { token } = await api.post("/v1/tokens", body);
    list.reload();
    await showSecret("Token", token);
  };
  return [
    header("Tokens", { about: "An athlete's token reaches only that athlete's own data." }),
    card("Issue a token", form(fields, "Issue", issue)),
    card("Issued tokens", list),
  ];
}

function actions({ id, name, athlete }, reload) {
  const path = `/v1/tokens/${id}`;
  const small = { kind: "small" };
  const consequence = "Whatever uses it is locked out at once." +
    (athlete === null ? " So are you, if you signed in with it." : "");
  const revoke = () => api.remove(path).then(reload);
  return row(
    renameButton(name, (name) => api.patch(path, { name }).then(reload), small),
    dangerButton("Revoke", `Revoke ${name ?? "this token"}?`, consequence, revoke, small),
  );
}
