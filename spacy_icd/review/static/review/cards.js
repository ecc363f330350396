// A text's cards as they start out: one for each event, or possible event.
//
// A card has a `key`, an `event`, a `state` (accepted, open or rejected) and the `candidates` that
// its number keys pick from. `isDescribed` says that the event needs no suggested details.

export const CANDIDATES = 3;
// "Accept likely" takes the suggestions that score at least this.
export const LIKELY = 0.3;

export const isLocated = (event) => "start" in event;
export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const sameSpan = (a, b) => a.start === b.start && a.end === b.end;
export const same = (a, b) => sameSpan(a, b) && a.type === b.type;
export const placeOf = ({ type, start, end }) => (start === undefined ? { type } : { type, start, end });
export const isLikely = (card) => card.state === "open" && card.event.score >= LIKELY;
export const inOrder = (cards) => cards.toSorted((a, b) => (a.event.start ?? -1) - (b.event.start ?? -1));

const scored = (event) => ({ ...placeOf(event), score: event.score });
// What the page doesn't show of a prediction, it doesn't save.
const shownOf = ({ sentence, incident, ...event }) => event;

export function withCard(cards, card) {
  let key = `${card.event.start}-${card.event.end}`;
  while (cards.some((other) => other.key === key)) key += "+";
  return [...cards, { ...card, key }];
}

// A review, or else the base pipeline's example, speaks for the types that it looked at.
export const labelsOf = (item) => item.review ?? item.taught ?? { events: [], checked_types: [] };

export function predictedOf(item) {
  const { events, rejected = [], checked_types } = labelsOf(item);
  return item.events.filter((found) => !checked_types.includes(found.type)
    && !events.some((event) => overlap(event, found)) && !rejected.some((event) => same(event, found)));
}

export function cardsOf(item) {
  const { events, rejected = [] } = labelsOf(item);
  let cards = [];
  const add = (event, state, isDescribed = false) => {
    cards = withCard(cards, { event, state, isDescribed, candidates: [] });
    return [cards.at(-1)];
  };
  for (const event of events) if (item.types.includes(event.type)) add(event, "accepted", "status" in event && "arguments" in event);
  for (const event of predictedOf(item)) add(shownOf(event), "accepted", true);
  for (const event of rejected) if (!cards.some((card) => overlap(card.event, event))) add(placeOf(event), "rejected");

  // From the best down, each candidate joins the card on its words, or else starts one.
  for (const candidate of item.suggestions.flat().map(scored).sort((a, b) => b.score - a.score)) {
    const near = cards.filter((card) => overlap(card.event, candidate));
    const own = near.filter((card) => same(card.event, candidate));
    const homes = own.length ? own : near.length ? [near.find((card) => sameSpan(card.event, candidate)) ?? near[0]] : add(candidate, "open");
    for (const { candidates } of homes) if (!candidates.some((other) => same(other, candidate))) candidates.push(candidate);
  }
  const limit = Math.max(CANDIDATES, ...item.suggestions.map((group) => group.length));
  return inOrder(cards.map((card) => ({ ...card, candidates: offering(card.candidates.slice(0, limit), card.event) })));
}

// A card's event is always among its candidates, so that a number key can bring it back.
export const offering = (candidates, event) => candidates.some((other) => same(other, event))
  ? candidates
  : [scored(event), ...candidates].slice(0, Math.max(CANDIDATES, candidates.length));
