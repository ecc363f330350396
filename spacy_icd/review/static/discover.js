// The discovery view: look at a cluster, drop its strays, and name it.

import { $, api, element, letters, say } from "./common.js";

export async function openDiscovery() {
  const { is_running, done, total, clusters, problem } = await api("discovery");
  $("discover").disabled = is_running;
  $("discovery-status").textContent = is_running ? `Read ${done} of ${total} texts…` : problem ?? "";
  if (is_running) setTimeout(openDiscovery, 500);
  // Redrawing would lose what the reviewer has unticked or named.
  const key = JSON.stringify(clusters);
  if ($("clusters").dataset.key !== key) $("clusters").replaceChildren(...(clusters ?? []).map(card));
  $("clusters").dataset.key = key;
}

function card(cluster) {
  const boxes = cluster.typical.map(() => element("input", { type: "checkbox", checked: true }));
  const members = cluster.typical.map(({ text, start, end, trigger }, i) => element("li", {}, element(
    "label", {}, boxes[i], letters(text).slice(0, start).join(""), element("mark", {}, trigger), letters(text).slice(end).join(""),
  )));
  const name = element("input", { placeholder: "Name this type", ariaLabel: "Name this type", required: true });
  const form = element(
    "form",
    { className: "card" },
    element("h2", {}, cluster.triggers.join(", ")),
    element("small", {}, `${cluster.size} texts · cohesion ${cluster.cohesion.toFixed(2)} · ${cluster.keywords.join(", ")}`),
    element("ul", { className: "members" }, ...members),
    element("div", { className: "row" }, name, element("button", { className: "primary" }, "Teach the ticked ones")),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    const type = name.value.trim();
    const records = cluster.typical.filter((_, i) => boxes[i].checked)
      .map(({ text, start, end }) => ({ text, events: [{ type, start, end }], checked_types: [type] }));
    await api("teach", "POST", { records });
    say(`Taught ${type} from ${records.length} examples.`);
    form.remove();
  };
  return form;
}

$("discover").onclick = () => api("discovery", "POST").then(openDiscovery);
