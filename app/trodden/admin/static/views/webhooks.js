// Where the feed of changes is sent, and how that is going.
import * as api from "../lib/api.js";
import { button, dangerButton, field, form, input, showSecret } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { badge, card, header, muted, row } from "../lib/layout.js";
import { empty } from "../lib/states.js";
import { pagedTable } from "../lib/tables.js";
import { plain } from "../lib/wording.js";

export const menu = { title: "Webhooks", path: "/webhooks", order: 93 };
export const routes = { "/webhooks": webhooks };

const PATH = "/v1/webhooks";

function webhooks() {
  const list = pagedTable({
    path: PATH,
    columns: [
      { title: "Receiver", cell: (each) => each.url },
      { title: "Last delivery", cell: lastDelivery },
      { title: "Actions", cell: (each) => actions(each, list.reload) },
      { title: "State", cell: state, wide: true },
    ],
    ifEmpty: () => empty("No webhooks", "Add one to tell another app of new efforts and records."),
  });
  const add = async (body) => {
    const { secret } = await api.post(PATH, body);
    list.reload();
    await showSecret("Signing secret", secret);
  };
  const address = field("Address", input("url", { type: "url", required: true, maxlength: 2000 }));
  return [
    header("Webhooks", { about: "Each receiver is sent every change, in order." }),
    card("Add a webhook", form(address, "Add", add)),
    card("Receivers", list),
  ];
}

const lastDelivery = ({ delivered_at }) =>
  delivered_at ? `Delivered ${format.dateTime(delivered_at)}` : muted("Nothing delivered yet");

function state({ state, failures, last_error, retry_at }) {
  const tone = failures > 0 ? "bad" : state === "active" ? "good" : "";
  const again = retry_at ? ` It is tried again at ${format.clock(retry_at)}.` : "";
  const trouble = failures > 0 &&
    muted(`${format.count(failures, "failure")} in a row. ${plain(last_error ?? "")}${again}`);
  return h("div", { class: "job" }, badge(format.words(state), tone), trouble);
}

function actions({ id, url, state, failures }, reload) {
  const path = `${PATH}/${id}`;
  const small = { kind: "small" };
  const set = (label, paused) =>
    button(label, () => api.patch(path, { paused }).then(reload), small);
  const remove = () => api.remove(path).then(reload);
  const stopped = state === "paused";
  return row(
    stopped ? set("Resume", false) : [failures > 0 && set("Try now", false), set("Pause", true)],
    dangerButton(
      "Delete",
      "Delete this webhook?",
      `Nothing more is sent to ${url}.`,
      remove,
      small,
    ),
  );
}
