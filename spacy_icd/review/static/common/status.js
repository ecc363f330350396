// What the server last said of the workspace. It is asked every second.

import { get } from "./api.js";
import { $, element } from "./dom.js";
import { warn } from "./notice.js";

export let status = null;
// The review view says here which text its tab holds.
export const holding = {};
const listeners = [];

export const onStatus = (listener) => listeners.push(listener);

// A failure shows in the header, and the last status stays.
export async function refreshStatus() {
  const before = status;
  try {
    status = await get("status", holding);
  } catch (error) {
    return void Object.assign($("status"), { className: "failing", textContent: error.message });
  }
  const parts = [`${status.reviewed.toLocaleString("en")} reviewed`, `${status.open.toLocaleString("en")} left`];
  if (status.skipped) parts.splice(1, 0, `${status.skipped.toLocaleString("en")} skipped`);
  Object.assign($("status"), {
    className: status.is_learning ? "learning" : "",
    title: status.is_learning ? "The pipeline is learning" : "The pipeline has learned all that is saved",
    textContent: parts.join(" · "),
  });
  document.querySelector("main").lang = status.lang;
  if (status.problem && status.problem !== before?.problem) warn(`In learning: ${status.problem}`);
  for (const listener of listeners) listener(status);
}

// Steps of the golden angle keep the colours of neighbouring types apart.
export function hueOf(type) {
  const place = status.types.indexOf(type);
  return (255 + 137.5 * (place < 0 ? status.types.length : place)) % 360;
}

export function tinted(node, type) {
  node.style.setProperty("--hue", hueOf(type));
  return node;
}

export const typeChip = (type) => tinted(element("span", { className: "chip", title: type }, type), type);
