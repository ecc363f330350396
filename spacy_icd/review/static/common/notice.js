// The one message at the top of the page.

import { $, button, element, fill } from "./dom.js";

function show(message, role, action) {
  const close = button("×", dismiss, { className: "quiet", ariaLabel: "Dismiss" });
  fill($("notices"), element("p", { id: "message", role }, element("span", {}, message), action, close));
}

export const say = (message, action) => show(message, "status", action);
export const warn = (message, action) => show(message, "alert", action);
export const dismiss = () => void fill($("notices"));
