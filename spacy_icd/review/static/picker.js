// Choose a type by typing, or make one.

import { $, api, element } from "./common.js";

export function pickType(types) {
  const [dialog, input, list] = ["picker", "picker-input", "picker-options"].map($);
  let options, place;

  function filter() {
    const typed = input.value.trim(), wanted = typed.toLowerCase();
    const rank = (name) => (name.toLowerCase() === wanted ? -1 : name.toLowerCase().indexOf(wanted));
    options = types.filter((name) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
    if (typed && !options.some((name) => rank(name) < 0)) options.push(typed);
    show(0);
  }

  function show(wanted) {
    place = Math.max(0, Math.min(options.length - 1, wanted));
    list.replaceChildren(...options.map((name, i) => element(
      "li",
      { role: "option", ariaSelected: i === place, onclick: () => dialog.close(name) },
      types.includes(name) ? name : `Create “${name}”`,
    )));
    list.children[place]?.scrollIntoView({ block: "nearest" });
  }

  input.oninput = filter;
  input.onkeydown = (event) => {
    // While Chinese is being composed, these keys belong to the input method.
    if (event.isComposing || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key !== "Enter") show(place + (event.key === "ArrowDown" ? 1 : -1));
    else if (options.length) dialog.close(options[place]);
  };
  input.value = dialog.returnValue = "";
  dialog.showModal();
  filter();
  return new Promise((resolve) => (dialog.onclose = resolve)).then(async () => {
    const name = dialog.returnValue;
    input.blur();
    return name && !types.includes(name) ? (await api("types", "POST", { name })).name : name;
  });
}
