// How pasted text is cut into texts.

const SENTENCE_ENDS = /[.!?]["”’)]*\s+\p{Lu}|[。！？]["”’）」]*(?=\S)/gu;
// A spreadsheet puts quotation marks around a cell with a line break, and doubles those inside it.
const CELL = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/gy;

function rowsOf(pasted) {
  const rows = [[]];
  for (const [, quoted, plain, end] of pasted.matchAll(CELL)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === "\n") rows.push([]);
  }
  return rows;
}

// Of several columns, the texts are in the one with the most words.
function cellsOf(pasted) {
  const rows = rowsOf(pasted), size = (column) => rows.reduce((sum, row) => sum + (row[column]?.length ?? 0), 0);
  const [column] = rows[0].map((_, i) => i).sort((a, b) => size(b) - size(a));
  return rows.map((row) => row[column] ?? "");
}

const CUTS = { whole: (pasted) => [pasted], lines: (pasted) => pasted.split("\n"), cells: cellsOf };

export const cut = (pasted, way) => CUTS[way](pasted).map((text) => text.trim()).filter(Boolean);

export function guessCut(pasted) {
  const rows = rowsOf(pasted.trim()), lines = cut(pasted, "lines");
  const hasColumns = rows.filter((row) => row.length > 1 && row[0]).length > rows.length / 2;
  if (hasColumns || rows.flat().some((cell) => cell.includes("\n"))) return "cells";
  const paragraphs = lines.filter((line) => line.match(SENTENCE_ENDS)).length;
  const isWrapped = /[\p{Ll},]\n\p{Ll}/u.test(pasted) && /[.!?]/.test(pasted);
  return /\n\s*\n/.test(pasted.trim()) || isWrapped || paragraphs > lines.length / 2 ? "whole" : "lines";
}
