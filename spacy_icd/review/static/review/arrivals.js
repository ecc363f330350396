// What the server sends later joins a draft, and all its earlier states, without undoing an edit.

import { inOrder, isLocated, overlap, same, withCard } from "./cards.js";
import { activeCard, firstKey, isEdited, start, step } from "./draft.js";

function everywhere(draft, change) {
  const changed = (state) => {
    const cards = change(state.cards);
    return { cards, active: cards.some((card) => card.key === state.active) ? state.active : cards[0]?.key };
  };
  return { ...draft, ...changed(draft), past: draft.past.map(changed) };
}

const lookUp = (names, name, otherwise = name) => (Object.hasOwn(names, name) ? names[name] : otherwise);

function relabelled(draft, [names, roles]) {
  const rename = (type) => lookUp(names, type);
  const fillersOf = (event) => event.arguments
    ?.map((filler) => ({ ...filler, role: lookUp(lookUp(roles, event.type, {}), filler.role) })).filter((filler) => filler.role);
  const renamed = (events) => events
    .map((event) => ({ ...event, type: rename(event.type), ...(event.arguments && { arguments: fillersOf(event) }) }))
    .filter((event) => event.type);
  const distinct = (events) => events.filter((event, i) => events.findIndex((other) => same(other, event)) === i);
  const isMergedAway = (card, cards) => cards.some((other) => other.event.type !== card.event.type
    && other.state === "accepted" && (card.state !== "accepted" || other.key < card.key)
    && same(...[other, card].map(({ event }) => ({ ...event, type: rename(event.type) }))));
  return {
    ...everywhere(draft, (cards) => cards.filter((card) => !isMergedAway(card, cards)).flatMap((card) =>
      renamed([card.event]).map((event) => ({ ...card, event, candidates: distinct(renamed(card.candidates)) })))),
    item: { ...draft.item, types: [...new Set(draft.item.types.map(rename).filter(Boolean))] },
    newTypes: draft.newTypes.filter((type) => !Object.hasOwn(names, type)),
    doubted: renamed(draft.doubted),
    first: renamed(draft.first),
  };
}

// `item` is the text as it stands now. `isInUse` says that the reviewer has begun an edit.
export function joined(before, item, isInUse) {
  const fresh = start(item), isChanged = item.version !== before.item.version;
  const isOutdated = !before.item.is_fresh || item.defined_at > before.item.defined_at;
  if (!isEdited(before) && !isInUse && (isChanged || isOutdated)) {
    const hasMoved = before.active !== firstKey(before.cards);
    const kept = hasMoved ? fresh.cards.find((card) => overlap(card.event, activeCard(before).event)) : null;
    return { ...fresh, active: kept?.key ?? fresh.active };
  }
  const missed = item.relabels.filter(([position]) => position > before.item.relabelled_at);
  const draft = missed.reduce((result, [, relabel]) => relabelled(result, relabel), before);
  const facts = { ...draft, isInConflict: draft.isInConflict || isChanged };
  if (!isOutdated) return { ...facts, item: { ...fresh.item, types: draft.item.types, is_fresh: true, is_loading: false } };
  const isNew = (cards) => (card) => isLocated(card.event) && !cards.some((other) => overlap(other.event, card.event));
  // A colleague's review doesn't join, unless it has types that the draft didn't cover.
  const isTheirs = ({ event }) => draft.item.types.includes(event.type) && item.review?.events.some((own) => same(own, event));
  const added = fresh.cards.filter(isNew(draft.cards)).filter((card) => !isTheirs(card));
  return {
    ...everywhere(facts, (cards) => inOrder(added.filter(isNew(cards)).reduce(withCard, cards))),
    item: { ...fresh.item, types: [...new Set([...item.types, ...draft.newTypes])] },
    doubted: [...draft.doubted, ...fresh.doubted.filter((place) => added.some((card) => same(card.event, place)))],
    first: fresh.first,
  };
}

// The review that is saved, in place of the draft's cards. It can be undone.
export function showingSaved(draft) {
  const { cards, active } = start({ ...draft.item, events: [], suggestions: [] });
  return { ...step(draft, cards, active), isInConflict: false };
}

export const lacksDetails = (card) => card.state === "accepted" && !card.isDescribed && isLocated(card.event);

// `events` have the suggested status and arguments. What the reviewer has said of them stays.
export const described = (draft, events) => everywhere(draft, (cards) => cards.map((card) => {
  const found = lacksDetails(card) && events.find((event) => same(event, card.event));
  if (!found) return card;
  const { status = found.status, arguments: fillers = found.arguments } = card.event;
  return { ...card, isDescribed: true, event: { ...card.event, ...(status && { status }), ...(fillers && { arguments: fillers }) } };
}));
