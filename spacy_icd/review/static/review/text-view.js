// The text, with the draft's triggers and the active event's arguments. Labels are drawn by the
// style sheet, so the container holds the text and nothing else.

import { classes, element, letters, redraw } from "../common/dom.js";
import { hueOf } from "../common/status.js";
import { isLikely, isLocated, overlap } from "./cards.js";
import { activeCard } from "./draft.js";
import { hintsOf } from "./hints.js";

const ARTICLE_LENGTH = 500, TAG_LENGTH = 18;
const PRECEDENCE = ["accepted", "open", "rejected"];

// A line break ends a paragraph, unless it only wraps a sentence.
function paragraphsOf(text) {
  let end = 0;
  return text.split(/(?<=\n)(?!\s*\n)(?:(?<=\n\s*\n)|(?![ \t]*\p{Ll}))/u).map((words) =>
    ({ words, start: end, end: (end += letters(words).length) }));
}

export function drawText(container, draft, marking) {
  const active = activeCard(draft);
  const triggers = draft.cards.filter((card) => isLocated(card.event)).map((card) => ({
    key: card.key,
    state: card.state,
    start: card.event.start,
    end: card.event.end,
    hue: hueOf(card.event.type),
    isActive: card === active,
    label: card.state === "accepted" ? card.event.type : isLikely(card) && `${card.event.type}?`,
    status: card.state === "accepted" && card.event.status,
  })).sort((a, b) => PRECEDENCE.indexOf(a.state) - PRECEDENCE.indexOf(b.state) || b.isActive - a.isActive);
  const fillers = (active?.state === "accepted" && active.event.arguments) || [];
  const layers = {
    triggers,
    fillers: fillers.map(({ role, start, end }) => ({ role, start, end, hue: hueOf(active.event.type) })),
    hints: marking ? hintsOf(marking) : [],
    first: marking?.first ? [marking.first] : [],
  };
  container.classList.toggle("article", draft.item.text.length > ARTICLE_LENGTH);
  redraw(container, paragraphsOf(draft.item.text).map((paragraph) => ({
    ...paragraph,
    ...Object.fromEntries(Object.entries(layers).map(([name, spans]) => [name, spans.filter((span) => overlap(span, paragraph))])),
  })), drawParagraph);
}

// Spans may overlap in any way, so the paragraph is cut at every edge.
function drawParagraph(paragraph) {
  const { words, start, end, triggers, fillers, hints, first } = paragraph, all = letters(words);
  const edges = [...triggers, ...fillers, ...hints, ...first].flatMap((span) => [span.start, span.end]);
  const cuts = [...new Set([start, end, ...edges])].filter((cut) => start <= cut && cut <= end).sort((a, b) => a - b);
  return element("p", {}, cuts.slice(1).map((cut, i) => {
    const piece = { start: cuts[i], end: cut };
    const tags = triggers.filter((trigger) => trigger.end === cut && trigger.label).map(drawTag);
    return [drawPiece(all.slice(piece.start - start, cut - start).join(""), piece, paragraph), tags];
  }));
}

function withHue(node, { hue }) {
  node.style.setProperty("--hue", hue);
  return node;
}

function drawPiece(words, piece, { triggers, fillers, hints, first }) {
  const over = (spans) => spans.filter((span) => overlap(span, piece)), begins = (span) => span.start === piece.start;
  const covering = over(triggers), [trigger] = covering, hint = hints.find(begins), isFirst = over(first).length > 0;
  let node = words;
  if (trigger) {
    const className = classes({ [trigger.state]: true, active: covering.some((own) => own.isActive) });
    node = withHue(element("mark", { className, data: { card: trigger.key } }, node), trigger);
  }
  if (over(fillers).length) {
    const role = fillers.filter(begins).map((filler) => filler.role).join(", ");
    node = withHue(element("span", { className: "filler", data: role ? { role } : {} }, node), fillers[0]);
  }
  if (!hint && !isFirst) return node;
  return element("span", { className: classes({ word: true, first: isFirst }), data: hint ? { hint: hint.label } : {} }, node);
}

function drawTag(trigger) {
  const { key, state, label, status } = trigger;
  const short = letters(label).length > TAG_LENGTH ? `${letters(label).slice(0, TAG_LENGTH - 2).join("")}…` : label;
  const data = { card: key, label, short, ...(status && status !== "actual" && { status }) };
  return withHue(element("span", { className: `tag ${state}`, title: label, data }), trigger);
}
