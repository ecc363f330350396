// Choose a name by typing, or make one. It opens and answers at once, so no fast key goes astray.

import { $, element, fill, isComposing } from "./dom.js";
import { typeChip } from "./status.js";

const EXACT = 0, PREFIX = 1, NEW = 2, INSIDE = 3;
// The server takes names that differ only in these ways for one.
const spelling = (name) => name.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, "");

function rankOf(name, typed) {
  const wanted = spelling(typed), parts = [name, ...name.split(/[:./]|(?<=\p{Script=Han})-/u)].map(spelling);
  if (parts[0] === wanted) return EXACT;
  return parts.some((part) => part.startsWith(wanted)) ? PREFIX : parts[0].includes(wanted) ? INSIDE : null;
}

// Each kind has its `noun`, its `names`, perhaps a `note`, whether one `mayBeNew`, and `choose(name)`.
function optionsFor(kinds, typed) {
  return kinds.flatMap((kind) => {
    const known = kind.names.map((name) => ({ kind, name, rank: rankOf(name, typed) }));
    const isNew = typed && kind.mayBeNew && !known.some(({ rank }) => rank === EXACT);
    return [...known.filter(({ rank }) => rank !== null), ...(isNew ? [{ kind, name: typed, rank: NEW }] : [])];
  }).sort((a, b) => a.rank - b.rank);
}

export function pick(title, kinds) {
  const [dialog, input, list] = ["picker", "picker-input", "picker-options"].map($);
  let options, place;

  function choose({ kind, name }) {
    dialog.close();
    input.blur();
    kind.choose(name);
  }

  function row(option, i) {
    const { kind, name, rank } = option;
    const label = rank === NEW ? `Create the ${kind.noun} “${name}”` : kind.noun === "type" ? typeChip(name) : name;
    const properties = { id: `option-${i}`, role: "option", ariaSelected: i === place, onclick: () => choose(option) };
    return element("li", properties, element("span", {}, label), element("small", {}, kind.note));
  }

  function show(wanted) {
    place = Math.max(0, Math.min(options.length - 1, wanted));
    const nothing = kinds.some((kind) => kind.mayBeNew) ? "Type a name to create the first one." : "None has that name.";
    fill(list, options.length ? options.map(row) : element("li", { className: "muted" }, nothing));
    input.setAttribute("aria-activedescendant", `option-${place}`);
    list.children[place].scrollIntoView({ block: "nearest" });
  }

  input.oninput = () => {
    options = optionsFor(kinds, input.value.trim());
    show(0);
  };
  input.onkeydown = (event) => {
    event.stopPropagation();
    if (isComposing(event) || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key !== "Enter") show(place + (event.key === "ArrowDown" ? 1 : -1));
    else if (options.length) choose(options[place]);
  };
  $("picker-title").textContent = title;
  input.value = "";
  dialog.showModal();
  input.oninput();
}
