// What the reviewer can do to the draft, by key or by mouse.

import { letters } from "../common/dom.js";
import { say } from "../common/notice.js";
import { pick } from "../common/picker.js";
import { status } from "../common/status.js";
import { CANDIDATES, placeOf } from "./cards.js";
import { desk, edit, hooks } from "./desk.js";
import * as drafts from "./draft.js";
import * as hints from "./hints.js";

// Set while words are being marked by their labels.
export let marking = null;

const card = () => (desk.isBusy ? null : desk.draft && drafts.activeCard(desk.draft));
const wordsOf = ({ start, end }) => letters(desk.draft.item.text).slice(start, end).join("");
const quoted = (span) => (span.start === undefined ? "this text" : `“${wordsOf(span)}”`);

// The pipeline's, then those that it hasn't learned yet.
export function rolesOf(type) {
  const unlearned = status.is_learning ? desk.decided.slice(-1).map(({ draft }) => draft) : [];
  const cards = [...unlearned, desk.draft].flatMap(drafts.accepted);
  const used = cards.filter(({ event }) => event.type === type).flatMap(({ event }) => event.arguments ?? []);
  return [...new Set([...(Object.hasOwn(status.roles, type) ? status.roles[type] : []), ...used.map(({ role }) => role)])];
}

// A card's numbers pick its candidates, and go on to its roles.
export const firstRoleNumber = ({ candidates }) => 1 + Math.max(CANDIDATES, candidates.length);

export function pressNumber(number, isFurther) {
  if (!card()) return;
  const candidate = card().candidates[number - 1], role = rolesOf(card().event.type)[number - firstRoleNumber(card())];
  if (candidate) pickCandidate(candidate, isFurther);
  else if (role) markRole(role, isFurther);
}

// An event with roles keeps the focus, since its arguments are next.
export function pickCandidate(candidate, isFurther) {
  if (isFurther && card()?.state === "accepted") return edit((draft) => drafts.add(draft, candidate));
  edit((draft) => drafts.move(drafts.choose(draft, candidate), rolesOf(candidate.type).length ? 0 : 1));
}

export const reject = () => edit((draft) => drafts.move(drafts.reject(draft), 1));
export const setStatus = (wanted) => edit((draft) => drafts.setStatus(draft, wanted));

export function double() {
  if (card()?.state === "accepted" && card().event.arguments?.length) edit(drafts.double);
  else say("Two events on one trigger differ in their arguments. Mark the first one's, with R.");
}

const typeKind = (place, note) => ({
  noun: "type",
  note,
  names: [...new Set([...status.types, ...desk.draft.newTypes])],
  mayBeNew: true,
  choose: (type) => edit((draft) => place(drafts.withType(draft, type, !status.types.includes(type)), type)),
});

const roleKind = (choose, note) => ({ noun: "role", note, names: rolesOf(card().event.type), mayBeNew: true, choose });

export function chooseType(isFurther) {
  if (!card()) return markTrigger();
  const place = placeOf(card().event), apply = isFurther && card().state === "accepted" ? drafts.add : drafts.choose;
  pick(`${isFurther ? "A further" : "The"} type of ${quoted(place)}`, [typeKind((draft, type) => apply(draft, { ...place, type }))]);
}

// The roles that have no number key come first.
export function chooseRole(isFurther) {
  if (!card()) return;
  const kind = roleKind((role) => markRole(role, isFurther)), numbered = 10 - firstRoleNumber(card());
  const names = [...kind.names.slice(numbered), ...kind.names.slice(0, numbered)];
  pick(`A role in the ${card().event.type} event ${quoted(card().event)}`, [{ ...kind, names }]);
}

// Marking words.

function setMarking(value) {
  marking = value;
  hooks.changed();
}

function beginMarking(purpose) {
  if (desk.draft && !desk.isBusy) setMarking(hints.begin(desk.draft.item.text, card()?.event.start ?? 0, purpose));
}

export const markTrigger = () => beginMarking({});
export const markRole = (role, isFurther) => beginMarking({ role, isFurther });
export const stopMarking = () => marking && setMarking(null);
export const shiftMarking = (step) => setMarking(hints.shift(marking, step));
export const takeFirstWord = () => marking.first && mark(marking.first);

export function typeLabel(letter) {
  const typed = hints.type(marking, letter);
  if (typed.span) mark(typed.span);
  else setMarking(typed);
}

// Takes back what has been typed, or else empties the role.
export function erase() {
  const { typed, first, purpose: { role } } = marking;
  if (typed || first) return setMarking({ ...marking, typed: "", first: typed ? first : null });
  stopMarking();
  if (role) edit((draft) => drafts.clearRole(draft, role));
}

// Words fill the role that is being marked, or move the trigger that they overlap. Else we ask.
export function mark(span) {
  const purpose = marking?.purpose;
  stopMarking();
  if (!desk.draft || desk.isBusy) return;
  if (purpose?.role) return edit((draft) => drafts.fillRole(draft, purpose.role, span, purpose.isFurther));
  const under = drafts.cardUnder(desk.draft, span);
  const moved = (draft, type) => drafts.choose(drafts.activate(draft, under.key), { type, ...span });
  if (under?.state === "accepted") return edit((draft) => moved(draft, under.event.type));
  const kinds = [typeKind(under ? moved : (draft, type) => drafts.add(draft, { type, ...span }), "a new event")];
  if (!purpose && card()?.state === "accepted") {
    const fill = (role) => edit((draft) => drafts.fillRole(draft, role, span, true));
    kinds.push(roleKind(fill, `an argument of ${quoted(card().event)}`));
    if (kinds[1].names.length) kinds.reverse();
  }
  pick(`What is ${quoted(span)}?`, kinds);
}
