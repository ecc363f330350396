// Start the page, and switch between its views.

import { Failure } from "./common/api.js";
import { $, isComposing } from "./common/dom.js";
import { dismiss, warn } from "./common/notice.js";
import { refreshStatus, status } from "./common/status.js";
import { resume } from "./review/desk.js";
import { openReview, prepareReview } from "./review/view.js";
import { openData } from "./views/data.js";
import { openDiscovery } from "./views/discover.js";
import { openEvents } from "./views/events.js";
import { openHistory } from "./views/history.js";
import { openTypes } from "./views/types.js";

const VIEWS = {
  review: openReview, events: openEvents, types: openTypes, history: openHistory, discover: openDiscovery, data: openData,
};
const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));

function route() {
  const wanted = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "review";
  for (const name in VIEWS) $(`${name}-view`).hidden = name !== wanted;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${wanted}` ? "page" : null;
  // The link that was followed must not keep the focus, or Enter would follow it again.
  $(`${wanted}-view`).focus({ preventScroll: true });
  return VIEWS[wanted]();
}

addEventListener("unhandledrejection", (event) => {
  warn(event.reason.message);
  if (event.reason instanceof Failure) event.preventDefault();
});
$("reviewer").value = localStorage.reviewer ?? "";
$("reviewer").oninput = () => (localStorage.reviewer = $("reviewer").value);
$("reviewer").onkeydown = (event) => {
  if (event.key !== "Enter" || isComposing(event)) return;
  event.stopPropagation();
  $("reviewer").blur();
};
for (const close of document.querySelectorAll("dialog .close")) close.onclick = () => close.closest("dialog").close();

await refreshStatus();
while (!status) await pause().then(refreshStatus);
prepareReview();
await resume();
addEventListener("hashchange", () => (dismiss(), route()));
route();
(async () => {
  while (true) await pause().then(refreshStatus);
})();
