// The events view: the table of all texts' events, reviewed or predicted.

import { call, get, latestOnly } from "../common/api.js";
import { $, button, count, element, fill, fillOptions } from "../common/dom.js";
import { status, typeChip } from "../common/status.js";
import { reviewText } from "../review/view.js";

const FIRST = ["type", "trigger", "status"], OURS = [...FIRST, "sentence", "record", "start", "end", "reviewed", "reviewer", "score"];
const latest = latestOnly(), form = $("event-filters");
let rows = [], after = null, timer;

async function load(from) {
  const filters = [...new FormData(form)];
  const page = await latest(get("events", [...filters, ["after", from]], { isPatient: true }));
  [rows, after] = [[...(from ? rows : []), ...page.rows], page.after];
  for (const link of $("event-downloads").querySelectorAll("a")) link.search = new URLSearchParams(filters);
  draw(filters.some(([name, value]) => value && name !== "per"));
}

// With several types, a column for each role would be mostly empty, so the roles share one.
function columnsOf() {
  const names = [...new Set(rows.flatMap(Object.keys))].filter((name) => rows.some((row) => has(row, name)));
  const known = Object.values(status.roles).flat().flatMap((role) => [role, `role_${role}`]);
  const roles = names.filter((name) => known.includes(name) && !OURS.includes(name));
  const own = (name) => ({ name, draw: (row) => has(row, name) && cell(name, row[name]) });
  const shared = { name: "arguments", draw: (row) => roles.filter((role) => has(row, role)).map((role) =>
    element("div", {}, element("small", {}, `${role} `), row[role])) };
  return [
    ...FIRST.filter((name) => names.includes(name)).map(own),
    ...(roles.length && new Set(rows.map((row) => row.type)).size > 1 ? [shared] : roles.map(own)),
    ...["sentence", ...names.filter((name) => !OURS.includes(name) && !roles.includes(name))].map(own),
  ];
}

const has = (row, name) => (row[name] ?? null) !== null;

function cell(name, value) {
  if (name === "type") return typeChip(value);
  if (name === "status") return element("span", { className: `badge ${value}` }, value);
  return element("div", {}, typeof value === "object" ? JSON.stringify(value) : String(value));
}

function draw(isFiltered) {
  const columns = columnsOf();
  const origin = (row) => (row.reviewed ? `Reviewed${row.reviewer ? ` by ${row.reviewer}` : ""}` : `Predicted, ${row.score.toFixed(2)}`);
  fill($("events"),
    element("thead", {}, element("tr", {}, columns.map(({ name }) => element("th", {}, name)), element("th"))),
    element("tbody", {}, rows.map((row) => element("tr", {}, columns.map(({ name, draw }) =>
      element("td", { data: { column: name } }, draw(row))),
      element("td", {}, button(origin(row), () => reviewText(row.record), { className: "link", title: "Open this text" }))))));
  $("event-table").hidden = $("event-downloads").hidden = !rows.length;
  $("more-events").hidden = after === null;
  $("no-events").hidden = rows.length > 0;
  $("no-events").textContent = isFiltered ? "No event fits these filters." : "No events yet. Add texts and define a type, and their events are listed here.";
}

function drawProgress({ is_running, unpredicted, outdated }) {
  const facts = [
    unpredicted > 0 && `${count(unpredicted, "unreviewed text")} not predicted yet, and so not in this table`,
    outdated > 0 && `${count(outdated, "text")} predicted before the latest reviews`,
  ].filter(Boolean);
  const act = (method) => async () => drawProgress(await call("predictions", {}, method));
  fill($("coverage"), facts.length > 0 && status.types.length > 0 && element("div", { className: "banner" },
    element("span", {}, `${is_running ? "Predicting. Still " : "There are "}${facts.join("; ")}.`.replace("are 1 ", "is 1 ")),
    is_running ? button("Stop", act("DELETE")) : button("Predict all", act("POST"))));
  clearTimeout(timer);
  if (!facts.length) return;
  timer = setTimeout(async () => {
    if ($("events-view").hidden) return;
    const now = await get("predictions");
    drawProgress(now);
    const hasChanged = now.unpredicted + now.outdated !== unpredicted + outdated;
    if (hasChanged && (after === null || !(now.unpredicted + now.outdated))) load(0);
  }, 1000);
}

export async function openEvents() {
  fillOptions(form.elements.type, status.types);
  drawProgress(await get("predictions"));
  await load(0);
}

form.oninput = () => load(0);
form.onsubmit = (event) => event.preventDefault();
$("more-events").onclick = () => load(after);
