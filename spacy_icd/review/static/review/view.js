// The review view: the desk drawn on the page, and the controls around it.

import { $, button, count, element, fillOptions, isComposing, letters, redraw } from "../common/dom.js";
import { eventLines, provenance } from "../common/excerpt.js";
import { onStatus, status } from "../common/status.js";
import * as actions from "./actions.js";
import { showingSaved } from "./arrivals.js";
import { drawCards } from "./cards-view.js";
import { isLikely } from "./cards.js";
import { acceptAndSave, complete, desk, edit, hooks, next, open, save, skip, undo } from "./desk.js";
import { accepted, activate, isEdited } from "./draft.js";
import { onKey } from "./keys.js";
import { takeSelection } from "./selection.js";
import { keptDraft, keptDrafts, tab } from "./storage.js";
import { drawText } from "./text-view.js";

const view = $("review-view");
let filter = { search: "", type: "" }, isFilterNew = false;
// The view that the text on screen was opened from, and what was last scrolled into sight.
let cameFrom = null, scrolledTo = {};
let isSelecting = false;

function draw() {
  const { draft, isBusy, isEmpty } = desk;
  view.ariaBusy = isBusy;
  if (draft && draft.item.id !== cameFrom?.id) cameFrom = null;
  if (isBusy) actions.stopMarking();
  if (isFilterNew && !isBusy) return (isFilterNew = false), next();
  // The last text stays until the next is there, and under a mouse that is selecting.
  if ((isBusy && !draft) || isSelecting) return;
  $("work").hidden = !draft;
  $("nothing").hidden = Boolean(draft);
  $("first-type").hidden = !draft || status.types.length + draft.newTypes.length > 0;
  drawDrafts();
  drawButtons(draft);
  if (!draft) return drawNothing(isEmpty);
  drawStanding(draft);
  drawText($("text"), draft, actions.marking);
  drawCards($("cards"), draft);
  drawFacts(draft);
  scroll(draft);
}

function scroll({ item, active, cards }) {
  const wanted = { id: item.id, active, cards, sentence: actions.marking?.sentence };
  if (view.hidden || Object.keys(wanted).every((name) => wanted[name] === scrolledTo[name])) return;
  if (wanted.id !== scrolledTo.id) for (const pane of view.querySelectorAll(".pane")) pane.scrollTop = 0;
  // An article opens at its beginning.
  else $("text").querySelector(actions.marking ? "[data-hint]" : "mark.active")?.scrollIntoView({ block: "nearest" });
  $("cards").querySelector(".active")?.scrollIntoView({ block: "nearest" });
  scrolledTo = wanted;
}

function drawButtons(draft) {
  const likely = draft?.cards.filter(isLikely).length, events = draft && accepted(draft).length;
  $("save-label").textContent = !draft ? "Save" : events ? `Save ${count(events, "event")}` : "Save as no event";
  $("accept-label").textContent = likely ? `Accept ${likely} likely, and save` : "Accept likely, and save";
  $("skip-label").textContent = draft?.item.state === "reviewed" ? "Cancel" : "Skip";
  $("save").disabled = !draft || draft.item.is_loading;
  $("accept-all").disabled = $("save").disabled || !likely;
  $("skip").disabled = !draft;
  $("undo").disabled = !(desk.decided.length || desk.doubt || (draft && isEdited(draft)));
  const { role } = actions.marking?.purpose ?? {};
  $("buttons").hidden = Boolean(actions.marking);
  $("marking").hidden = !actions.marking;
  $("marking-clear").hidden = !role;
  $("marking-prompt").textContent = actions.marking?.first
    ? "Now the label of its last word, or Enter for just this one."
    : `Type the label of the first word of ${role ? `“${role}”` : "the trigger"}, or select it.`;
}

function drawFacts({ item, cards }) {
  const facts = item.is_loading ? "Finding suggestions…" : !item.is_fresh ? "Updating the suggestions…"
    : cards.length || !status.types.length ? "" : "No event is suggested here.";
  Object.assign($("facts"), { textContent: facts, className: item.is_fresh ? "muted" : "waiting" });
}

function drawStanding({ item, isInConflict }) {
  const { state, review, taught, types } = item;
  const isPartial = review && types.some((type) => !review.checked_types.includes(type));
  const words = state === "reviewed" ? [
    `${isInConflict ? "Meanwhile this text was reviewed" : "Reviewed"}${item.source ? ` ${provenance(item)}` : ""}.`,
    isInConflict ? "Your edits are shown below." : isPartial && "That didn't cover every type, so suggestions for the others are added.",
    "Saving replaces that review, which stays in History.",
  ] : state === "skipped" ? [`Skipped ${provenance(item)}.`]
    : taught ? ["This is one of the base pipeline's examples. Saving overrules it."] : [];
  redraw($("standing"), words.length ? [{ words, theirs: isInConflict && review }] : [], ({ words, theirs }) => element(
    "div", { className: theirs ? "banner conflict" : "banner" }, element("span", {}, words.filter(Boolean).join(" ")),
    theirs && [eventLines(theirs), button("Show theirs instead", () => edit(showingSaved))],
  ));
}

function drawDrafts() {
  const others = keptDrafts().filter(({ id, owner }) => owner !== tab || id !== desk.draft?.item.id);
  $("drafts").hidden = !others.length;
  redraw($("draft-list"), others, ({ id, owner }) => {
    const words = letters(keptDraft(id, owner).item.text).slice(0, 60).join("");
    return button(`${owner === tab ? "" : "In another tab: "}${words}`, () => open(id, owner), { title: words });
  });
}

function drawNothing(isEmpty) {
  const hasTexts = status.open + status.reviewed + status.skipped > 0;
  const reason = !isEmpty ? "unloaded" : !hasTexts ? "no-texts" : filter.search || filter.type ? "no-match" : "all-done";
  for (const part of $("nothing").children) part.hidden = part.id !== reason;
}

Object.assign(hooks, {
  changed: draw,
  filter: () => filter,
  isInUse: () => Boolean(isSelecting || actions.marking || $("picker").open),
  left() {
    if (cameFrom) location.hash = cameFrom.hash;
    cameFrom = null;
  },
});

function applyFilter() {
  const wanted = { search: $("search").value.trim(), type: $("only").value };
  isFilterNew = JSON.stringify(wanted) !== JSON.stringify(filter);
  filter = wanted;
  sessionStorage.filter = JSON.stringify(filter);
  document.activeElement.blur();
  draw();
}

export function prepareReview() {
  const { search = "", type = "" } = JSON.parse(sessionStorage.filter ?? "{}");
  fillOptions($("only"), status.types);
  filter = { search, type: status.types.includes(type) ? type : "" };
  $("search").value = filter.search;
  $("only").value = filter.type;
  onStatus(() => {
    fillOptions($("only"), status.types);
    filter = { ...filter, type: $("only").value };
    draw();
    complete();
    if (desk.isEmpty && status.open && !view.hidden && !filter.search && !filter.type) next();
  });
}

export const openReview = () => (desk.draft ? draw() : next());

// From another view, which a decision then returns to.
export async function reviewText(id) {
  const from = location.hash;
  await open(id);
  if (desk.draft?.item.id !== id) return;
  cameFrom = { id, hash: from };
  location.hash = "review";
}

// The second click of a double click would land on the next text.
const once = (action) => (click) => click.detail <= 1 && action();
for (const [id, action] of Object.entries({ save, "accept-all": acceptAndSave, skip, undo, retry: next })) $(id).onclick = once(action);
$("mark").onclick = actions.markTrigger;
$("marking-stop").onclick = actions.stopMarking;
$("marking-clear").onclick = actions.erase;
$("show-help").onclick = () => $("help").showModal();
$("clear-filter").onclick = () => ($("filters").reset(), applyFilter());
$("filters").onsubmit = (event) => (event.preventDefault(), applyFilter());
$("only").onchange = applyFilter;
$("search").addEventListener("search", () => $("search").value || applyFilter());
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || isComposing(event)) return;
  event.preventDefault();
  $("search").blur();
});
$("cards").addEventListener("click", (click) => click.detail > 1 && click.stopPropagation(), true);

// A click leaves no button focused, so that Enter still saves.
view.addEventListener("mousedown", (event) => {
  isSelecting = $("text").contains(event.target);
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
});
document.addEventListener("mouseup", (event) => {
  if (view.hidden || !desk.draft) return void (isSelecting = false);
  const wasSelecting = isSelecting, span = takeSelection($("text")), { card } = event.target.dataset ?? {};
  isSelecting = false;
  if (span) actions.mark(span);
  else if (wasSelecting && card && !actions.marking) edit((draft) => activate(draft, card));
  else if (wasSelecting) draw();
});
document.addEventListener("keydown", (event) => view.hidden || onKey(event));
