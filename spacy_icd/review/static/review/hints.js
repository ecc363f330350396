// Marking words by keyboard: each word of one sentence gets a label, to be typed.
//
// A marking has its `purpose`, the `sentence`, the `typed` start of a label, and the `first` word.

import { letters } from "../common/dom.js";

const KEYS = [..."asdfghjklqwertyuiopzxcvbnm"];
// In Chinese a span may end at any character. Commas and the like never begin or end one.
const WORD = /\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}\p{M}])+(?:[.,]\p{N}+)*|[^\s,.;:!?\-，。；：！？、]/gu;
const NOT_AN_END = /\b(?:\p{Lu}|Mr|Mrs|Ms|Dr|St|Inc|Corp|Co|Ltd|No)\.\s*$/u;

// As lists of words, none longer than there are labels.
export function sentencesOf(text) {
  const sentences = [[]];
  let offset = 0;
  for (const { segment } of new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(text)) {
    let start = offset, position = 0;
    for (const match of segment.matchAll(WORD)) {
      start += letters(segment.slice(position, match.index)).length;
      position = match.index;
      if (sentences.at(-1).length === KEYS.length ** 2) sentences.push([]);
      sentences.at(-1).push({ start, end: start + letters(match[0]).length });
    }
    offset += letters(segment).length;
    if (!NOT_AN_END.test(segment)) sentences.push([]);
  }
  return sentences.filter((words) => words.length);
}

// The words nearest to `anchor` get labels of one letter, and no label begins another.
function labelled(words, anchor) {
  const prefixes = Math.max(0, Math.ceil((words.length - KEYS.length) / (KEYS.length - 1)));
  const short = KEYS.slice(0, KEYS.length - prefixes), long = KEYS.slice(short.length).flatMap((a) => KEYS.map((b) => a + b));
  const near = new Set(words.toSorted((a, b) => Math.abs(a.start - anchor) - Math.abs(b.start - anchor)).slice(0, short.length));
  return words.map((word) => ({ ...word, label: (near.has(word) ? short : long).shift() }));
}

export function begin(text, anchor, purpose) {
  const sentences = sentencesOf(text), sentence = Math.max(0, sentences.findLastIndex((words) => words[0].start <= anchor));
  return { purpose, sentences, sentence, anchor, typed: "", first: null };
}

export function hintsOf({ sentences, sentence, anchor, typed }) {
  return labelled(sentences[sentence] ?? [], anchor).filter(({ label }) => label.startsWith(typed));
}

export const shift = (marking, step) =>
  ({ ...marking, typed: "", sentence: Math.max(0, Math.min(marking.sentences.length - 1, marking.sentence + step)) });

// With a `span`, once both its ends are known. A letter that begins no label starts that one again.
export function type(marking, letter) {
  const typed = marking.typed + letter, matches = hintsOf({ ...marking, typed });
  if (matches[0]?.label !== typed) return { ...marking, typed: matches.length ? typed : "" };
  const [{ start, end }] = matches, { first } = marking;
  if (!first) return { ...marking, typed: "", first: { start, end } };
  return { ...marking, span: { start: Math.min(first.start, start), end: Math.max(first.end, end) } };
}
