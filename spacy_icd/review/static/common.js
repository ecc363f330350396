// Talking to the server, and building elements. Users' text only ever goes in as text.

export const $ = (id) => document.getElementById(id);

export async function api(path, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The server doesn't answer. Nothing new was saved.")));
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(detail), { status: response.status });
}

export function say(message) {
  $("message").textContent = message ?? "";
  $("message").hidden = !message;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function tinted(node, type) {
  const hash = [...type].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
  node.style.setProperty("--hue", (hash * 137.5) % 360);
  return node;
}

export function fillTypes(select, types) {
  if (select.dataset.types === JSON.stringify(types)) return;
  const chosen = types.includes(select.value) ? select.value : "";
  select.replaceChildren(new Option("All types", ""), ...types.map((name) => new Option(name, name)));
  select.dataset.types = JSON.stringify(types);
  select.value = chosen;
}

// The server counts code points, and JavaScript's strings count UTF-16 units.
export const letters = (text) => Array.from(text);
