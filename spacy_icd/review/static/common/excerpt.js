// A text with its events, in a line or two, for lists.

import { element, letters } from "./dom.js";
import { tinted, typeChip } from "./status.js";

const BEFORE = 90, LENGTH = 280, LINES = 6;
const SOURCES = {
  page: "in the page",
  api: "through the API",
  file: "from a file",
  cluster: "from a cluster",
  "label-studio": "in Label Studio",
  restored: "by restoring an earlier version",
};

// A long text is cut around its first event.
export function excerpt(text, events) {
  const all = letters(text);
  const spans = events.filter((event) => "start" in event).toSorted((a, b) => a.start - b.start);
  const from = all.length > LENGTH ? Math.max(0, (spans[0]?.start ?? 0) - BEFORE) : 0;
  const to = Math.min(all.length, from + LENGTH), parts = [from > 0 && "…"];
  let position = from;
  for (const { start, end, type } of spans) {
    if (start < position || end > to) continue;
    const mark = element("mark", { className: type ? "accepted" : "plain" }, all.slice(start, end).join(""));
    parts.push(all.slice(position, start).join(""), type ? tinted(mark, type) : mark);
    position = end;
  }
  return element("span", { className: "excerpt" }, parts, all.slice(position, to).join(""), to < all.length && "…");
}

export const eventLine = ({ type, trigger, status, arguments: fillers = [] }) => element(
  "span",
  { className: "event-line" },
  typeChip(type),
  element("b", {}, trigger ?? "no trigger marked"),
  status && status !== "actual" && element("span", { className: `badge ${status}` }, status),
  fillers.map(({ role, text }) => element("span", {}, element("small", {}, `${role} `), text)),
);

export const eventLines = (labels) => element(
  "div",
  { className: "event-lines" },
  labels.events.length ? labels.events.slice(0, LINES).map(eventLine) : element("small", {}, "No event"),
  labels.events.length > LINES && element("small", {}, `and ${labels.events.length - LINES} more`),
);

// Such as "by Kim in the page, 5 Jan 2027, 14:02".
export function provenance({ reviewer, source, saved_at }) {
  const time = saved_at && new Date(saved_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return [[reviewer && `by ${reviewer}`, SOURCES[source]].filter(Boolean).join(" "), time].filter(Boolean).join(", ");
}
