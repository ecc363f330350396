// The review view's keys.

import { $, isComposing } from "../common/dom.js";
import * as actions from "./actions.js";
import { acceptAndSave, edit, save, skip, undo } from "./desk.js";
import { move } from "./draft.js";

const mover = (step) => () => edit((draft) => move(draft, step));
const KEYS = {
  enter: save,
  a: acceptAndSave,
  s: skip,
  u: undo,
  x: actions.reject,
  t: actions.chooseType,
  r: actions.chooseRole,
  m: actions.markTrigger,
  d: actions.double,
  y: () => actions.setStatus("actual"),
  n: () => actions.setStatus("negated"),
  p: () => actions.setStatus("possible"),
  arrowleft: mover(-1),
  arrowup: mover(-1),
  arrowright: mover(1),
  arrowdown: mover(1),
  home: mover(-Infinity),
  end: mover(Infinity),
  "/": () => $("search").focus(),
  "?": () => $("help").showModal(),
};
const MARKING_KEYS = {
  escape: actions.stopMarking,
  enter: actions.takeFirstWord,
  backspace: actions.erase,
  delete: actions.erase,
  arrowleft: () => actions.shiftMarking(-1),
  arrowup: () => actions.shiftMarking(-1),
  arrowright: () => actions.shiftMarking(1),
  arrowdown: () => actions.shiftMarking(1),
};

// An input method, or a layout such as the Russian one, hides the letter. The key's place tells.
function keyOf(event) {
  const isHidden = isComposing(event) || /[^\p{ASCII}]/u.test(event.key);
  return ((isHidden && /^Key(.)$/.exec(event.code)?.[1]) || event.key).toLowerCase();
}

function actionOf(event) {
  const key = keyOf(event), digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  if (actions.marking) return /^[a-z]$/.test(key) ? () => actions.typeLabel(key) : MARKING_KEYS[key];
  // Enter belongs to the control that has the focus.
  if (key === "enter" && event.target.closest("a, button, summary")) return null;
  return KEYS[key] ?? (digit && ((isShifted) => actions.pressNumber(Number(digit), isShifted)));
}

export function onKey(event) {
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const isElsewhere = document.querySelector("dialog[open]") || event.target.closest("input, select, textarea");
  const action = !(isElsewhere || event.ctrlKey || event.metaKey || event.altKey) && actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A held key must not save texts that nobody has read.
  if (!event.repeat || event.key.startsWith("Arrow")) action(event.shiftKey);
}
