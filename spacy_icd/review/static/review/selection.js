// The span that the mouse has selected in the text.

import { letters } from "../common/dom.js";

// Takes the selection away. `container` holds just the text.
export function takeSelection(container) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(container)) return null;
  const range = selection.getRangeAt(0), text = letters(container.textContent);
  const offset = (node, place) => {
    const before = new Range();
    before.setStart(container, 0);
    before.setEnd(node, place);
    return Math.min(text.length, letters(before.toString()).length);
  };
  let [start, end] = [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
  while (start < end && !text[start].trim()) start++;
  while (start < end && !text[end - 1].trim()) end--;
  if (start === end) return null;
  // In writing with spaces, a sloppy drag means whole words.
  const isLetter = (i) => /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u.test(text[i] ?? "");
  const isInside = (i) => isLetter(i - 1) && isLetter(i);
  while (isInside(start)) start--;
  while (isInside(end)) end++;
  selection.removeAllRanges();
  return { start, end };
}
