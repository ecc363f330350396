// The types view and the history of decisions.

import { $, api, element, say, tinted } from "./common.js";
import { pickType } from "./picker.js";
import { reopen } from "./review.js";

export async function openTypes() {
  const types = await api("types");
  $("types").replaceChildren(...types.map((type) => row(type, types.map((one) => one.name))));
}

function row(type, names) {
  const { name } = type;
  const relabel = async (target, question) => {
    if (question && !confirm(question)) return;
    await api("relabel", "POST", { changes: { [name]: target } });
    say(null);
    await openTypes();
  };
  const moveTo = (target) => target && target !== name && relabel(
    target, names.includes(target) && `Merge ${name} into ${target}? This can't be undone.`,
  );
  const actions = {
    Rename: () => moveTo(prompt(`A new name for ${name}`, name)?.trim()),
    Define: async () => {
      const definition = prompt(`What happens in a ${name} event? One plain line.`, type.definition ?? "");
      if (definition === null) return;
      await api("types", "POST", { name, definition });
      await openTypes();
    },
    Merge: async () => moveTo(await pickType(names.filter((one) => one !== name))),
    Remove: () => relabel(null, `Remove ${name} from every review? This can't be undone.`),
  };
  const showExamples = () => {
    $("history-type").replaceChildren(new Option(name, name));
    $("history-type").dataset.types = "";
    location.hash = "history";
  };
  const advice = [
    type.needs_more !== false && "needs more examples",
    type.confused_with?.length && `confused with ${type.confused_with.join(", ")}`,
  ];
  const cells = [
    [tinted(element("mark", { title: type.definition ?? "" }, name), name)],
    [element("button", { onclick: showExamples, title: "Show them" }, type.triggers)],
    trend(type.first_right),
    [advice.filter(Boolean).join("; ")],
    Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label)),
  ];
  return element("tr", {}, ...cells.map((children) => element("td", {}, ...children)));
}

function trend(shares) {
  if (!shares.length) return ["–"];
  const percents = shares.map((share) => `${Math.round(100 * share)}%`);
  const bars = percents.map((percent) => {
    const bar = element("i", { title: percent });
    bar.style.height = percent;
    return bar;
  });
  return [element("span", { className: "bars" }, ...bars), percents.at(-1)];
}

export async function openHistory(offset = 0) {
  const found = await api(`history?${new URLSearchParams({ type: $("history-type").value, offset })}`);
  if (!offset) $("history").replaceChildren();
  $("history").append(...found.map(({ id, text, labels }) => {
    const events = (labels?.events ?? []).map(({ type, trigger }) => tinted(element("mark", {}, `${type} ${trigger ?? ""}`), type));
    const note = events.length ? events : [element("small", {}, labels ? "no event" : "skipped")];
    return element("li", {}, element("button", { onclick: () => reopen(id) }, text, ...note));
  }));
  $("older").hidden = found.length < 50;
}

$("history-type").onchange = () => openHistory();
$("older").onclick = () => openHistory($("history").children.length);
