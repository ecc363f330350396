// The review view: one text, its potential events, and the keys.

import { $, api, element, letters, say, tinted } from "./common.js";
import { Draft, same, spanOf } from "./draft.js";
import { pickType } from "./picker.js";

const tab = Math.random().toString(36).slice(2);
// This tab's decisions, for undoing: each with how its text stood before.
const decided = [];
let draft, text, pending = Promise.resolve();

// Actions run one after another, so that a quick key never lands on the wrong text.
function act(action) {
  return (pending = pending.then(action).catch((error) => say(error.message)).then(render));
}

function show(item) {
  const shown = (draft = item && new Draft(item));
  text = letters(item?.text ?? "");
  if (!item || item.is_fresh) return;
  // Newer suggestions replace these, unless the reviewer has begun.
  api(`texts/${item.id}`).then((fresh) => act(() => {
    const isUntouched = draft === shown && !shown.earlier.length && !shown.active && getSelection().isCollapsed;
    if (isUntouched && fresh.version === item.version) draft = Object.assign(new Draft(fresh), { isReopened: shown.isReopened });
  }), () => {});
}

async function next() {
  const query = new URLSearchParams({ tab, search: $("search").value.trim(), type: $("only").value });
  show(await api(`next?${query}`));
  $("text").scrollTop = 0;
}

async function put(id, decision) {
  try {
    const saved = await api(`texts/${id}`, "PUT", decision);
    say(null);
    return saved.version;
  } catch (error) {
    if (error.status === 409) show(await api(`texts/${id}`));
    throw error;
  }
}

async function decide(state) {
  if (!draft) return;
  const { item } = draft;
  const version = await put(item.id, { version: item.version, state, ...draft.decision() });
  decided.push({ draft, version });
  await next();
}

async function undo() {
  if (draft?.earlier.length) return draft.undo();
  const last = decided.pop();
  if (!last) return;
  const { item } = last.draft;
  item.version = await put(item.id, { ...item.review, version: last.version, state: item.state });
  for (const older of decided) if (older.draft.item.id === item.id) older.version = item.version;
  draft = last.draft;
  text = letters(item.text);
}

function change(edit) {
  if (!draft?.group) return;
  draft.remember();
  edit(draft.group);
}

const pick = (number, besideOthers) => draft?.group?.candidates[number] && change((group) => {
  draft.choose(group, group.candidates[number], besideOthers);
  draft.move(besideOthers ? 0 : 1);
});

const reject = () => change((group) => {
  draft.reject(group);
  draft.move(1);
});

async function chooseType() {
  const { types } = await api("status");
  const type = await pickType(types);
  if (type && !draft.item.types.includes(type)) draft.item.types.push(type);
  return type;
}

async function retype(besideOthers) {
  const type = draft?.group && (await chooseType());
  if (!type) return;
  const { start, end } = spanOf(draft.group);
  change((group) => draft.choose(group, { start, end, type }, besideOthers));
}

function selected() {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode($("text"))) return null;
  const range = selection.getRangeAt(0);
  const offset = (node, place) => {
    const before = new Range();
    before.setStart($("text"), 0);
    before.setEnd(node, place);
    return Math.min(text.length, letters(before.toString()).length);
  };
  let [start, end] = [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
  while (start < end && !text[start].trim()) start++;
  while (start < end && !text[end - 1].trim()) end--;
  // In writing with spaces, a sloppy drag means whole words.
  const isLetter = (i) => /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u.test(text[i] ?? "");
  const isInside = (i) => isLetter(i - 1) && isLetter(i);
  if (start === end) return null;
  while (isInside(start)) start--;
  while (isInside(end)) end++;
  selection.removeAllRanges();
  return { start, end };
}

async function mark(span) {
  draft.remember();
  const kept = draft.under(span)?.chosen.map((one) => one.type) ?? [];
  const types = kept.length ? kept : [await chooseType()];
  if (types[0]) draft.mark(span, types);
  else draft.undo();
}

function render() {
  $("empty").hidden = Boolean(draft);
  $("work").hidden = !draft;
  if (!draft) return;
  const key = JSON.stringify([draft.item.id, draft.groups, draft.active]);
  if ($("text").dataset.key === key) return;
  $("text").dataset.key = key;
  $("text").replaceChildren(...markedText());
  $("groups").replaceChildren(...draft.groups.map(groupCard));
  for (const active of document.querySelectorAll("#work .active")) active.scrollIntoView({ block: "nearest" });
}

function markedText() {
  const parts = [];
  let position = 0;
  draft.groups.forEach((group, i) => {
    const span = spanOf(group), start = Math.max(position, span.start), end = Math.max(start, span.end);
    const state = group.chosen.length ? "chosen" : group.isRejected ? "rejected" : "open";
    const className = `${state} ${i === draft.active ? "active" : ""}`;
    const mark = element("mark", { className, onclick: () => act(() => (draft.active = i)) }, text.slice(start, end).join(""));
    mark.dataset.label = { chosen: group.chosen.map((one) => one.type).join(", "), open: `${span.type}?`, rejected: "" }[state];
    parts.push(text.slice(position, start).join(""), tinted(mark, span.type));
    position = end;
  });
  return [...parts, text.slice(position).join("")];
}

function groupCard(group, i) {
  const button = (isPressed, action, ...children) => element("button", {
    ariaPressed: Boolean(isPressed),
    onclick: (event) => act(() => ((draft.active = i), action(event))),
  }, ...children);
  const candidates = group.candidates.map((one, number) => tinted(button(
    group.chosen.some((chosen) => same(chosen, one)),
    (event) => pick(number, event.shiftKey),
    element("kbd", {}, number + 1),
    element("b", {}, one.type),
    text.slice(one.start, one.end).join(""),
    element("small", {}, one.score?.toFixed(2) ?? ""),
  ), one.type));
  const none = button(group.isRejected, reject, element("kbd", {}, "X"), "No event");
  return element("li", { className: i === draft.active ? "active" : "" }, ...candidates, none);
}

const ACTIONS = {
  save: () => decide("reviewed"),
  "accept-all": () => (draft?.acceptAll(), decide("reviewed")),
  skip: () => decide("skipped"),
  undo,
};
const KEYS = {
  enter: ACTIONS.save, a: ACTIONS["accept-all"], s: ACTIONS.skip, u: undo, x: reject, t: retype,
  arrowleft: () => draft?.move(-1), arrowright: () => draft?.move(1),
  "/": () => $("search").focus(),
};

for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = (event) => (event.currentTarget.blur(), act(action));
$("filters").onsubmit = (event) => (event.preventDefault(), $("search").blur(), act(next));
$("only").onchange = () => ($("only").blur(), act(next));
document.addEventListener("mouseup", () => {
  const span = draft && !$("review-view").hidden && selected();
  if (span) act(() => mark(span));
});
document.addEventListener("keydown", (event) => {
  const isElsewhere = $("review-view").hidden || $("picker").open || event.target.closest("input, select, textarea");
  if (isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  const action = digit ? () => pick(digit - 1, event.shiftKey) : KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // A held key must not save texts that nobody has read.
  if (!event.repeat || event.key.startsWith("Arrow")) act(() => action(event.shiftKey));
});

export const open = () => act(() => (draft?.earlier.length || draft?.isReopened ? null : next()));

export function reopen(id) {
  act(async () => {
    show(await api(`texts/${id}`));
    draft.isReopened = true;
    location.hash = "review";
  });
}
