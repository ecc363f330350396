// The draft's cards. The active one shows its choices, and the others what they would save.

import { button, classes, element, letters, redraw } from "../common/dom.js";
import { hueOf, tinted, typeChip } from "../common/status.js";
import * as actions from "./actions.js";
import { lacksDetails } from "./arrivals.js";
import { same } from "./cards.js";
import { edit } from "./desk.js";
import { activate, clearRole } from "./draft.js";

const STATUS_KEYS = { actual: "Y", negated: "N", possible: "P" };

const key = (name) => element("kbd", {}, name);
const score = (value) => value !== undefined && element("small", { className: "score" }, value.toFixed(2));

export function drawCards(list, draft) {
  const text = letters(draft.item.text), worded = (span) => ({ ...span, words: span.start === undefined ? null : text.slice(span.start, span.end).join("") });
  const focused = list.contains(document.activeElement) && document.activeElement.name;
  redraw(list, draft.cards.map((card) => {
    const isActive = card.key === draft.active, { event } = card;
    return {
      ...card,
      isActive,
      hue: hueOf(event.type),
      event: { ...worded(event), arguments: event.arguments?.map(worded) },
      candidates: card.candidates.map(worded),
      roles: isActive && card.state !== "rejected" ? actions.rolesOf(event.type) : [],
      marked: isActive && actions.marking?.purpose.role,
    };
  }), drawCard);
  if (focused && !list.contains(document.activeElement)) list.querySelector(`.active [name="${focused}"]`)?.focus();
}

function drawCard(card) {
  const { event, state, isActive } = card;
  const properties = { className: classes({ [state]: true, active: isActive }), ariaCurrent: isActive, data: { card: card.key } };
  return tinted(element("li", properties, isActive ? choices(card) : summary(card)), event.type);
}

const trigger = ({ words }) => element("span", { className: "trigger" }, words ?? element("i", {}, "no trigger marked"));

function summary({ key: cardKey, event, state }) {
  const isAccepted = state === "accepted";
  return button([
    element("span", { className: "line" }, typeChip(event.type), trigger(event),
      isAccepted && event.status && element("span", { className: `badge ${event.status}` }, event.status),
      state === "open" && score(event.score),
      state === "rejected" && element("small", { className: "score" }, "no event")),
    isAccepted && event.arguments?.map(({ role, words }) =>
      element("span", { className: "argument" }, element("small", {}, role), element("span", {}, words))),
  ], () => edit((draft) => activate(draft, cardKey)), { className: "summary", name: "candidate-1" });
}

function choices(card) {
  const { event, state, candidates } = card;
  const option = (name, isPressed, action, ...children) =>
    button(children, action, { className: "line", name, ariaPressed: isPressed });
  return [
    candidates.map(({ words, ...candidate }, i) => tinted(option(
      `candidate-${i + 1}`, state === "accepted" && same(candidate, event), (click) => actions.pickCandidate(candidate, click.shiftKey),
      key(i + 1), typeChip(candidate.type), trigger({ words }), score(candidate.score),
    ), candidate.type)),
    element("div", { className: "pair" },
      option("reject", state === "rejected", actions.reject, key("X"), "No event"),
      option("type", null, (click) => actions.chooseType(click.shiftKey), key("T"), "Another type")),
    state === "accepted" && details(card),
  ];
}

function details(card) {
  const { event, roles } = card;
  const statuses = Object.entries(STATUS_KEYS).map(([status, name]) =>
    button([key(name), status], () => actions.setStatus(status), { name: status, ariaPressed: event.status === status }));
  return element("div", { className: "details" },
    element("div", { className: "statuses", role: "group", ariaLabel: "Status" }, statuses),
    roles.map((role, i) => roleRow(card, role, actions.firstRoleNumber(card) + i)),
    element("div", { className: "pair" },
      button([key("R"), "Add a role"], (click) => actions.chooseRole(click.shiftKey), { className: "line", name: "role" }),
      event.arguments?.length > 0 && button([key("D"), "Second event"], actions.double, { className: "line", name: "double" })),
    lacksDetails(card) && element("small", { className: "waiting" }, "Suggesting details…"));
}

function roleRow({ event, marked }, role, number) {
  const fillers = (event.arguments ?? []).filter((filler) => filler.role === role).map(({ words, start }) => element(
    "span", { className: "argument" }, element("span", {}, words),
    button("×", () => edit((draft) => clearRole(draft, role, start)), { className: "quiet", name: `role-${number}`, ariaLabel: `Remove ${words}` }),
  ));
  const label = [number <= 9 && key(number), element("span", { title: role }, role)];
  return element("div", { className: classes({ role: true, marked: marked === role }), data: { role } },
    button(label, (click) => actions.markRole(role, click.shiftKey), { className: "line", name: `role-${number}` }),
    element("div", {}, fillers.length ? fillers : element("small", {}, event.arguments ? "none" : "not marked")));
}
