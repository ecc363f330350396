// The draft of one text's review. It is a plain value that is never changed: each function here
// returns a new one. The highlights, the cards and the save are all drawn from it.
//
// `item` is the text as the server gave it, and `active` a card's key. `past` has the earlier
// `cards` and `active`, for undoing.

import { cardsOf, inOrder, isLikely, isLocated, labelsOf, offering, overlap, placeOf, predictedOf, same, withCard } from "./cards.js";

const UNDO_STEPS = 100;

export const firstKey = (cards) => (cards.find((card) => card.state === "accepted") ?? cards[0])?.key;

export function start(item) {
  const cards = cardsOf(item);
  const { events, suggestions, relabels, ...facts } = item;
  return {
    item: facts,
    cards,
    active: firstKey(cards),
    past: [],
    // These are saved as wrong unless a card accepts them.
    doubted: [...(labelsOf(item).rejected ?? []), ...predictedOf(item)].map(placeOf),
    first: [...events, ...suggestions.map(([best]) => best)].map(placeOf),
    newTypes: [],
    isInConflict: false,
  };
}

export const activeCard = (draft) => draft.cards.find((card) => card.key === draft.active);
export const isEdited = (draft) => draft.past.length > 0;
export const accepted = (draft) => draft.cards.filter((card) => card.state === "accepted");
export const activate = (draft, active) => ({ ...draft, active });

export function move(draft, step) {
  const place = draft.cards.indexOf(activeCard(draft)) + step;
  return activate(draft, draft.cards[Math.max(0, Math.min(draft.cards.length - 1, place))]?.key);
}

export const step = (draft, cards, active = draft.active) => ({
  ...draft,
  cards: inOrder(cards),
  active,
  past: [...draft.past.slice(-UNDO_STEPS), { cards: draft.cards, active: draft.active }],
});

export const undo = (draft) => ({ ...draft, ...draft.past.at(-1), past: draft.past.slice(0, -1) });

function change(draft, changes) {
  const card = activeCard(draft);
  return card ? step(draft, draft.cards.map((other) => (other === card ? { ...card, ...changes(card) } : other))) : draft;
}

// Moving a trigger keeps its details. Another type has other roles, so only the status stays.
function retyped(card, wanted) {
  const { trigger, score, start, end, ...details } = card.event;
  const isSameType = details.type === wanted.type;
  const kept = isSameType ? details : details.status ? { status: details.status } : {};
  return {
    state: "accepted",
    event: { ...kept, ...wanted },
    isDescribed: isSameType && card.isDescribed && isLocated(card.event),
    candidates: offering(card.candidates, wanted),
  };
}

// The active card's event becomes `wanted`. If another card has that event, the two become one.
export function choose(draft, wanted) {
  const card = activeCard(draft);
  if (!card || (card.state === "accepted" && same(card.event, wanted))) return draft;
  const twin = !same(card.event, wanted) && draft.cards.find((other) => same(other.event, wanted));
  if (!twin) return change(draft, () => retyped(card, wanted));
  const rest = draft.cards.filter((other) => other !== card);
  return step(draft, rest.map((other) => (other === twin ? { ...twin, state: "accepted" } : other)), twin.key);
}

// A further event, on a card of its own.
export function add(draft, wanted) {
  const own = draft.cards.find((card) => same(card.event, wanted));
  if (own) return choose(activate(draft, own.key), wanted);
  const cards = withCard(draft.cards, { state: "accepted", event: wanted, isDescribed: false, candidates: [wanted] });
  return step(draft, cards, cards.at(-1).key);
}

// A second event on the same trigger, as in "hired Kim and Lee". Most arguments are shared, so it starts as a copy.
export function double(draft) {
  const card = activeCard(draft);
  if (card?.state !== "accepted" || !card.event.arguments?.length) return draft;
  const { status, arguments: fillers } = card.event;
  const cards = withCard(draft.cards, { ...card, event: { ...placeOf(card.event), status, arguments: fillers } });
  return step(draft, cards, cards.at(-1).key);
}

export function reject(draft) {
  const card = activeCard(draft);
  if (!card || card.state === "rejected") return draft;
  const others = draft.cards.filter((other) => other !== card), twin = others.find((other) => same(other.event, card.event));
  return twin ? step(draft, others, twin.key) : change(draft, () => ({ state: "rejected" }));
}

export const acceptLikely = (draft) =>
  step(draft, draft.cards.map((card) => (isLikely(card) ? { ...card, state: "accepted" } : card)));

// Saying anything about an event accepts it.
const detail = (draft, details) =>
  change(draft, ({ event }) => ({ state: "accepted", event: { ...event, ...details(event) } }));

export const setStatus = (draft, status) => detail(draft, () => ({ status }));

// A filler takes the place of those that it overlaps or else, unless it `isFurther`, of all its role's.
export const fillRole = (draft, role, span, isFurther) => detail(draft, ({ arguments: all = [] }) => {
  const own = all.filter((filler) => filler.role === role), touched = own.filter((filler) => overlap(filler, span));
  const replaced = touched.length || isFurther ? touched : own;
  return { arguments: [...all.filter((filler) => !replaced.includes(filler)), { role, ...span }].sort((a, b) => a.start - b.start) };
});

// One filler, or without a `start` all of the role's.
export const clearRole = (draft, role, start) => detail(draft, ({ arguments: all = [] }) => (
  { arguments: all.filter((filler) => filler.role !== role || filler.start !== (start ?? filler.start)) }
));

// The card whose trigger a selection moves, if it isn't a new trigger.
export function cardUnder(draft, span) {
  const near = [activeCard(draft), ...draft.cards].filter((card) => card && overlap(card.event, span));
  return near.find((card) => card.state === "accepted") ?? near[0];
}

export const withType = (draft, type, isNew) => (draft.item.types.includes(type) ? draft : {
  ...draft,
  item: { ...draft.item, types: [...draft.item.types, type] },
  newTypes: isNew ? [...draft.newTypes, type] : draft.newTypes,
});

export function decisionOf(draft) {
  const saved = ({ score, trigger, ...event }) => ({ ...event, arguments: event.arguments?.map(({ score, ...filler }) => filler) });
  const events = accepted(draft).map((card) => saved(card.event));
  // A type that was made up, and then not used, isn't created.
  const unused = draft.newTypes.filter((type) => !events.some((event) => event.type === type));
  const refused = draft.cards.filter((card) => card.state === "rejected").map((card) => placeOf(card.event));
  return {
    events,
    rejected: [...refused, ...draft.doubted].filter((place) =>
      isLocated(place) && !unused.includes(place.type) && !events.some((event) => same(event, place))),
    checked_types: draft.item.types,
    new_types: draft.newTypes.filter((type) => !unused.includes(type)),
    first: draft.first,
    relabelled_at: draft.item.relabelled_at,
  };
}
