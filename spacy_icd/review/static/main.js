// Switch between the views, and keep the status line current.

import { $, api, fillTypes, say } from "./common.js";
import { openDiscovery } from "./discover.js";
import { open } from "./review.js";
import { openHistory, openTypes } from "./types.js";

const VIEWS = { review: open, types: openTypes, history: openHistory, discover: openDiscovery, data() {} };
let lastProblem = null;

function route() {
  const wanted = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "review";
  for (const name in VIEWS) $(`${name}-view`).hidden = name !== wanted;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${wanted}`;
  document.activeElement.blur();
  VIEWS[wanted]();
}

async function refresh() {
  const status = await api("status").catch(() => null);
  setTimeout(refresh, 1000);
  $("status").textContent = status
    ? `${status.reviewed} reviewed · ${status.open} left${status.is_learning ? " · learning…" : ""}`
    : "The server doesn't answer";
  if (!status) return;
  document.querySelector("main").lang = status.lang;
  for (const id of ["only", "history-type"]) fillTypes($(id), status.types);
  if (status.problem && status.problem !== lastProblem) say(status.problem);
  lastProblem = status.problem;
}

$("add-texts").onsubmit = async (event) => {
  event.preventDefault();
  const { added } = await api("texts", "POST", { texts: $("new-texts").value.split("\n") });
  $("new-texts").value = "";
  say(`Added ${added} new texts.`);
  location.hash = "review";
};
$("export-pipeline").onclick = async () => {
  say("Saving the pipeline…");
  say(`Saved the pipeline to ${(await api("export/pipeline", "POST")).folder}`);
};
addEventListener("unhandledrejection", (event) => say(event.reason.message));
addEventListener("hashchange", route);
route();
refresh();
