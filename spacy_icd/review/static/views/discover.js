// The discovery view: read a cluster, tick the members that belong, and name it.

import { call, get, write } from "../common/api.js";
import { $, button, count, element, fill, onSubmit, redraw } from "../common/dom.js";
import { excerpt } from "../common/excerpt.js";
import { say } from "../common/notice.js";
import { refreshStatus, status, typeChip } from "../common/status.js";

// The most typical members start out ticked. The others are taught only once someone has read them.
const TICKED = 10;
let timer;

export async function openDiscovery() {
  const { is_running, done, total, texts, clusters, problem } = await get("discovery");
  $("discover").disabled = is_running || status.open + status.skipped === 0;
  $("discover").textContent = clusters ? "Look again" : "Look for new types";
  $("discovery-status").textContent = is_running ? (total ? `Read ${done} of ${total} texts…` : "Starting…")
    : status.open + status.skipped === 0 ? "There are no unreviewed texts to look through."
      : problem ?? (clusters ? `${count(clusters.length, "cluster")} among ${count(texts, "text")}.` : "");
  clearTimeout(timer);
  if (is_running) timer = setTimeout(openDiscovery, 500);
  fill($("known-types"), status.types.map((name) => new Option(name)));
  // A card that is unchanged keeps what has been ticked and typed.
  redraw($("clusters"), clusters ?? [], card);
}

function card({ id, triggers, keywords, members }) {
  const taught = [...new Set(members.flatMap((member) => member.types))];
  const boxes = members.map(({ types, is_reviewed }, i) => element("input", {
    type: "checkbox",
    checked: types.length > 0 || (!taught.length && !is_reviewed && i < TICKED),
    disabled: types.length > 0,
  }));
  const free = boxes.filter((box) => !box.disabled), chosen = () => free.filter((box) => box.checked);
  const send = element("button", { className: "primary" });
  const recount = () => Object.assign(send, { textContent: `Teach ${count(chosen().length, "ticked example")}`, disabled: !chosen().length });
  const tickAll = (checked) => () => (free.forEach((box) => (box.checked = checked)), recount());
  const name = element("input", { name: "type", placeholder: "Name this type", ariaLabel: "Name this type", required: true, value: taught[0] ?? "" });
  name.setAttribute("list", "known-types");
  const rows = members.map(({ sentence, start, end, types, is_reviewed }, i) => element("li", {}, element(
    "label", {}, boxes[i], excerpt(sentence, [{ start, end, type: types[0] }]), is_reviewed && !types.length && element("small", {}, "reviewed since"),
  )));
  const form = element("form", { className: "card", oninput: recount },
    element("div", { className: "row" }, element("h2", {}, triggers.join(", ")),
      taught.length > 0 && element("span", { className: "taught" }, `${members.length - free.length} taught as `, taught.map(typeChip))),
    element("p", { className: "muted" }, `${count(members.length, "sentence")}, the most typical first.`, keywords.length > 0 && ` They often mention ${keywords.join(", ")}.`),
    element("ul", { className: "members" }, rows),
    free.length > 0 && element("div", { className: "row" }, name, send, button("Tick all", tickAll(true)), button("Tick none", tickAll(false))));
  recount();
  return onSubmit(form, async ({ type }) => {
    const answer = await write(`discovery/${id}`, { type, members: chosen().map((box) => boxes.indexOf(box)) });
    say(`Taught ${type} from ${count(answer.taught, "example")}.`, element("a", { href: "#review" }, "Review its suggestions"));
    await refreshStatus();
    await openDiscovery();
  });
}

$("discover").onclick = () => call("discovery").then(openDiscovery);
