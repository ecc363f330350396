// The history view: each text's current review, and its earlier versions.

import { get, latestOnly, write } from "../common/api.js";
import { $, button, element, fill, fillOptions } from "../common/dom.js";
import { eventLines, excerpt, provenance } from "../common/excerpt.js";
import { say } from "../common/notice.js";
import { refreshStatus, status } from "../common/status.js";
import { reviewText } from "../review/view.js";

const PAGE_SIZE = 50;
const STATES = { reviewed: "Reviewed", skipped: "Skipped", open: "Made unreviewed" };
const latest = latestOnly(), form = $("history-filters");
let lastPlace = 0;

async function load(before) {
  const filters = [...new FormData(form)].filter(([, value]) => value);
  const rows = await latest(get("history", [...filters, ["before", before]]));
  if (!before) fill($("history"));
  $("history").append(...rows.map(row));
  lastPlace = rows.at(-1)?.place;
  $("older").hidden = rows.length < PAGE_SIZE;
  $("history").hidden = !($("no-history").hidden = $("history").children.length > 0);
  $("no-history").textContent = filters.length ? "No review fits these filters." : "Nothing is reviewed yet. Each save will be listed here, with its earlier versions.";
}

export async function openHistory() {
  fillOptions(form.elements.type, status.types);
  await Promise.all([get("reviewers").then((names) => fillOptions(form.elements.reviewer, names)), load(0)]);
}

function told(version) {
  const checked = version.labels?.checked_types, isPartial = checked && checked.length < status.types.length;
  const scope = isPartial && checked.length <= 3 ? (checked.length ? ` for ${checked.join(", ")} only,` : " in part,") : "";
  return [version.labels && eventLines(version.labels), element("small", {}, `${STATES[version.state]}${scope} ${provenance(version)}`)];
}

function row(current) {
  const { id, text, labels, version } = current, list = element("ol", { className: "list versions" });
  const restore = (earlier) => async (click) => {
    if (click.detail > 1) return;
    try {
      await write(`texts/${id}/restore`, { version, earlier });
      say(earlier ? `Version ${earlier} is the current one again.` : "The text is in the queue again. Its review stays among its versions.");
    } finally {
      await Promise.all([load(0), refreshStatus()]);
    }
  };
  const versions = element("details", {}, element("summary", {}, `${version - 1} earlier`), list);
  versions.ontoggle = async () => versions.open && fill(list, (await get(`texts/${id}/versions`)).filter((old) => old.version < version).map((old) =>
    element("li", {}, element("div", {}, element("b", {}, `Version ${old.version}`), told(old)), button("Restore", restore(old.version)))));
  return element("li", { data: { id } },
    element("div", {}, excerpt(text, labels?.events ?? []), told(current), version > 1 && versions),
    element("div", { className: "row controls" },
      button(labels ? "Edit" : "Review", () => reviewText(id)),
      current.state !== "open" && button("Unreview", restore(0), { title: "Put it back in the queue" })));
}

form.oninput = () => load(0);
form.onsubmit = (event) => event.preventDefault();
$("older").onclick = () => load(lastPlace);
