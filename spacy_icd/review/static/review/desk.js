// The draft on screen, and all that passes between it and the server.
//
// `decided` has this tab's decisions, for undoing. `doubt` is a request whose answer never came: it
// is settled before the next one is sent. While one is under way, the desk `isBusy` and takes no
// action, so that no key lands on a text that nobody has seen.

import { Failure, call, get, isRefusal, write } from "../common/api.js";
import { dismiss, say, warn } from "../common/notice.js";
import { holding, refreshStatus, status } from "../common/status.js";
import { described, joined, lacksDetails } from "./arrivals.js";
import { placeOf } from "./cards.js";
import { acceptLikely, accepted, decisionOf, isEdited, start, undo as undoEdit } from "./draft.js";
import { dropDraft, keepDesk, keepDraft, keptDesk, keptDraft, keptDrafts, tab } from "./storage.js";

const UNDOABLE_DECISIONS = 20, NEAR_CHARACTERS = 400;

export let desk = { draft: null, decided: [], doubt: null, isBusy: false, isEmpty: false };
// The view sets these: `changed()`, `left()` after a decision, `filter()` and `isInUse()`.
export const hooks = {};

function update(changes) {
  const before = desk;
  desk = { ...desk, ...changes };
  if (desk.draft && desk.draft !== before.draft) keepDraft(desk.draft);
  if (["draft", "decided", "doubt"].some((name) => desk[name] !== before[name])) keepDesk(desk);
  Object.assign(holding, { tab, holds: desk.draft?.item.id ?? 0 });
  hooks.changed();
  complete();
}

export function edit(action) {
  if (desk.draft && !desk.isBusy) update({ draft: action(desk.draft) });
}

async function exclusively(job) {
  if (desk.isBusy) return false;
  update({ isBusy: true });
  try {
    await job();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    warn(error.message);
  } finally {
    update({ isBusy: false });
  }
  return true;
}

// Suggestions arrive in the background. A request that fails is made again a second later.

const asked = new Set();

function inBackground(name, request, join) {
  if (asked.has(name)) return;
  asked.add(name);
  const { id } = desk.draft.item;
  request().then((answer) => {
    asked.delete(name);
    if (desk.draft?.item.id === id) edit((draft) => join(draft, answer));
  }, () => setTimeout(() => (asked.delete(name), complete()), 1000));
}

export function complete() {
  const { draft, isBusy, doubt } = desk;
  if (!draft || isBusy) return;
  const { id, is_fresh, defined_at } = draft.item;
  if (!doubt && (!is_fresh || defined_at < status.defined_at)) {
    // Colleagues may save faster than the model learns, so one wait is enough.
    inBackground(`suggestions ${id}`, () => get(`texts/${id}`, {}, { isPatient: true }), (now, item) =>
      (item.version < now.item.version ? now : joined(now, { ...item, is_fresh: !item.is_loading }, hooks.isInUse())));
  }
  const lacking = draft.cards.filter(lacksDetails).map((card) => card.event);
  if (!lacking.length) return;
  // Events near these may claim the same words.
  const events = accepted(draft).map((card) => placeOf(card.event))
    .filter((event) => lacking.some((own) => Math.abs(own.start - event.start) < NEAR_CHARACTERS));
  inBackground(`details ${id}`, () => call(`texts/${id}/describe`, { events }), (now, found) =>
    described(now, found.map((event, i) => ({ ...event, ...events[i] }))));
}

// Showing a text.

const current = (id) => get(`texts/${id}`, { wait: false });

function show(item, kept = keptDraft(item.id)) {
  update({ draft: kept ? joined(kept, item, false) : start(item), isEmpty: false });
}

async function showNext() {
  const filter = hooks.filter(), own = keptDrafts().find(({ owner }) => owner === tab);
  const item = await (own && !filter.search && !filter.type ? current(own.id) : get("next", { tab, ...filter }));
  if (item) show(item);
  else update({ draft: null, isEmpty: true });
}

async function moveOn(done) {
  hooks.left();
  refreshStatus();
  await showNext().catch((error) => warn(`${done} The next text couldn't be loaded. ${error.message}`));
}

export const next = () => exclusively(async () => {
  await settle();
  await showNext();
});

// `owner` is the tab whose edits to go on with.
export const open = (id, owner) => exclusively(async () => {
  await settle();
  show(await current(id), keptDraft(id, owner));
  if (owner && owner !== tab) dropDraft(id, owner);
});

export function resume() {
  desk = { ...desk, ...keptDesk() };
  return exclusively(async () => {
    await settle();
    if (desk.draft) show(await current(desk.draft.item.id), desk.draft);
  });
}

// Decisions.

// Bring the desk in line with a request that has acted.
function land({ kind, draft, state }, { version }) {
  const { id } = draft.item, at = (old, facts) => ({ ...old, item: { ...old.item, version, ...facts } });
  if (kind === "undo") {
    const decided = desk.decided.slice(0, -1).map((old) => (old.draft.item.id === id ? { ...old, version } : old));
    return update({ doubt: null, decided, draft: at(draft), isEmpty: false });
  }
  const decided = [...desk.decided.slice(1 - UNDOABLE_DECISIONS), { draft, version, state }];
  const isEditedSince = JSON.stringify(desk.draft?.cards) !== JSON.stringify(draft.cards);
  if (!isEditedSince) dropDraft(id);
  update({ doubt: null, decided, draft: isEditedSince ? at(desk.draft, { state }) : null });
}

// Returns the request that was in doubt, if it turns out to have acted.
async function settle() {
  const { doubt } = desk;
  const earlier = doubt && (await get(`requests/${doubt.key}`));
  if (earlier) land(doubt, earlier.answer);
  else if (doubt) update({ doubt: null });
  return earlier ? doubt : null;
}

async function send(request, path, method, body) {
  const onKey = (key) => update({ doubt: { ...request, key } });
  try {
    land(request, await write(path, body, { method, onKey, isPatient: false }));
  } catch (error) {
    if (isRefusal(error)) update({ doubt: null });
    throw error;
  }
}

async function decide(state, prepare = (draft) => draft) {
  const done = state === "reviewed" ? "Saved." : "Skipped.", landed = await settle();
  if (landed?.kind === "undo") return say("Your undo had worked after all. Here is that text.");
  if (landed && !desk.draft) return dismiss(), moveOn(landed.state === "reviewed" ? "Saved." : "Skipped.");
  if (!desk.draft) return dismiss(), showNext();
  if (state === "reviewed" && desk.draft.item.is_loading) {
    return warn("The suggestions are still loading, so nothing was saved yet. Look at them first.");
  }
  if (state === "reviewed" && !status.types.length && !accepted(desk.draft).length) {
    return warn("There is no type to check this text for yet. Define one, or mark an event.");
  }
  update({ draft: prepare(desk.draft) });
  const { draft } = desk, { id, version } = draft.item;
  try {
    const body = { version, state, ...(state === "reviewed" && decisionOf(draft)) };
    await send({ kind: "decision", draft, state }, `texts/${id}`, "PUT", body);
  } catch (error) {
    if (error.status !== 409) throw error;
    await current(id).then((item) => show(item, draft), () => {});
    const outcome = isEdited(draft) ? "Your edits are kept, and not saved yet." : "Nothing was saved.";
    return warn(`${error.message} ${outcome}`);
  }
  dismiss();
  await moveOn(done);
}

export const save = () => exclusively(() => decide("reviewed"));
export const acceptAndSave = () => exclusively(() => decide("reviewed", acceptLikely));

// A reviewed text is left as it is.
export const skip = () => exclusively(async () => {
  if (desk.draft?.item.state !== "reviewed") return decide("skipped");
  if (await settle() && !desk.draft) return moveOn("Saved.");
  const { draft, decided } = desk;
  dropDraft(draft.item.id);
  update({ draft: null, decided: isEdited(draft) ? [...decided, { draft, state: "cancelled" }] : decided });
  dismiss();
  await moveOn("The review is unchanged.");
});

export function undo() {
  if (!desk.doubt && desk.draft && isEdited(desk.draft)) return edit(undoEdit);
  return exclusively(async () => {
    if ((await settle())?.kind === "undo") return say("That is undone.");
    if (desk.draft && isEdited(desk.draft)) return update({ draft: undoEdit(desk.draft) });
    const last = desk.decided.at(-1), forget = () => update({ decided: desk.decided.slice(0, -1) });
    if (!last) return say("There is nothing to undo in this tab. History has every earlier version.");
    const { id, version: earlier } = last.draft.item;
    if (last.state === "cancelled") return show(await current(id), last.draft), forget();
    try {
      await send({ kind: "undo", draft: last.draft }, `texts/${id}/restore`, "POST", { version: last.version, earlier });
    } catch (error) {
      if (error.status !== 409) throw error;
      forget();
      return warn("That text has been changed since, so nothing was undone. History has its versions.");
    }
    say(`Your ${last.state === "reviewed" ? "save" : "skip"} of this text is undone.`);
    refreshStatus();
  });
}
