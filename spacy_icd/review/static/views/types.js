// The types view: each type's definition, roles and examples, and changes to the types.

import { get, latestOnly, write } from "../common/api.js";
import { $, button, count, element, fill, onSubmit, redraw } from "../common/dom.js";
import { eventLines, excerpt } from "../common/excerpt.js";
import { dismiss, say } from "../common/notice.js";
import { pick } from "../common/picker.js";
import { ask } from "../common/question.js";
import { hueOf, refreshStatus, status, typeChip } from "../common/status.js";
import { reviewText } from "../review/view.js";

const latest = latestOnly();
// The types whose examples are unfolded.
const unfolded = new Set();

export async function openTypes() {
  $("types-waiting").hidden = false;
  const [types, undoable] = await latest(Promise.all([get("types", {}, { isPatient: true }), get("relabel"), refreshStatus()]));
  $("types-waiting").hidden = true;
  $("no-types").hidden = types.length > 0;
  redraw($("types"), types.map((type) => ({ ...type, hue: hueOf(type.name), position: status.position })), card);
  fill($("last-relabel"), undoable.slice(0, 1).map(undoBanner));
}

async function change(path, body) {
  await write(path, body);
  dismiss();
  openTypes();
}

const toldOf = (changes, noun = "") => Object.entries(changes).filter(([old, name]) => old !== name).map(([old, name]) =>
  (name === null ? `Removed ${noun}${old}.` : changes[name] === name ? `Merged ${noun}${old} into ${name}.` : `Renamed ${noun}${old} to ${name}.`));

function undoBanner({ id, types, roles }) {
  const told = [...toldOf(types), ...Object.entries(roles).flatMap(([type, changes]) => toldOf(changes, `${type}'s role `))];
  const undo = button("Undo", (click) => click.detail <= 1 && change(`relabel/${id}/undo`));
  return element("div", { className: "banner" }, element("span", {}, told.join(" ")), undo);
}

function card(type) {
  const { name, definition, roles } = type;
  const relabel = (target, merge) => change("relabel", { changes: { [name]: target }, merge });
  const others = () => ({ noun: "type", names: status.types.filter((other) => other !== name), choose: (target) => relabel(target, true) });
  const define = (text) => change("types", { name, definition: text });
  const controls = {
    Define: () => ask(`What happens in a ${name} event? One plain line.`, definition ?? "", "Define", define, { mayBeEmpty: true }),
    Rename: () => ask(`A new name for ${name}`, name, "Rename", (target) => relabel(target, false)),
    Merge: () => pick(`Merge ${name} into which type?`, [others()]),
    Remove: (click) => click.detail <= 1 && relabel(null),
  };
  const advice = [
    type.needs_more !== false && "It needs more examples, with other trigger words.",
    type.confused_with?.length > 0 && `It is confused with ${type.confused_with.join(", ")}.`,
  ].filter(Boolean);
  const fact = (term, ...children) => [element("dt", {}, term), element("dd", {}, children)];
  const muted = (words) => element("span", { className: "muted" }, words);
  return element("article", { className: "card", ariaLabel: name },
    element("div", { className: "row" }, element("h2", {}, typeChip(name)),
      element("div", { className: "row controls" }, Object.entries(controls).map(([label, action]) => button(label, action)))),
    element("dl", {},
      fact("Definition", definition || muted(definition === "" ? "None, so it goes by its name." : "None, so it goes by its examples.")),
      fact("Roles", roles.length ? roles.map((role) => roleChip(name, role)) : muted("None yet. Press R on an event to add one.")),
      type.first_right.length > 0 && fact("First suggestion right", trend(type.first_right)),
      advice.length > 0 && fact("Advice", advice.join(" "))),
    examples(type));
}

function roleChip(type, role) {
  const rename = (name) => change("relabel", { roles: { [type]: { [role.name]: name || null } } });
  const question = `A new name for the role ${role.name}. Another role's name merges the two, and none removes it.`;
  return button([role.name, element("small", {}, role.arguments || "")], () => ask(question, role.name, "Change", rename, { mayBeEmpty: true }),
    { className: "role-chip", title: `${count(role.arguments, "argument")}. Rename or remove it.` });
}

function trend(shares) {
  const percents = shares.map((share) => `${Math.round(100 * share)}%`);
  const bars = percents.map((percent) => {
    const bar = element("i", { title: percent });
    bar.style.height = percent;
    return bar;
  });
  return [percents.length > 1 && element("span", { className: "bars" }, bars), `${percents.at(-1)} of the latest reviewed events`];
}

function examples({ name, triggers, is_inherited }) {
  const list = element("ul", { className: "list" }), more = button("More", () => load(), { hidden: true });
  const note = element("p", { className: "muted" });
  async function load() {
    const offset = list.children.length, { total, examples: found } = await get("examples", { type: name, offset }, { isPatient: true });
    if (offset === list.children.length) list.append(...found.map(exampleRow));
    more.hidden = list.children.length >= total;
    note.textContent = is_inherited ? "The base pipeline learned this type from examples whose texts it doesn't have, or not all."
      : total ? "" : "None yet. Review a text that has such an event.";
  }
  const details = element("details", { open: unfolded.has(name) }, element("summary", {}, count(triggers, "example")), list, note, more);
  details.ontoggle = () => {
    unfolded[details.open ? "add" : "delete"](name);
    if (details.open && !list.children.length) load();
  };
  return details;
}

function exampleRow({ text, events, is_reviewed }) {
  const correct = async () => reviewText((await write("texts/find", { text })).id);
  return element("li", {},
    element("div", {}, excerpt(text, events), eventLines({ events }), !is_reviewed && element("small", {}, "From the base pipeline")),
    button("Correct", correct));
}

// This form is in the review view too, while there is no type.
for (const form of document.querySelectorAll("form.define")) {
  onSubmit(form, async ({ name, definition }) => {
    const isKnown = status.types.includes(name.trim());
    await write("types", { name, definition });
    form.reset();
    document.activeElement.blur();
    say(isKnown ? `${name} has its new definition.` : `${name} is a type now, and is suggested from its ${definition.trim() ? "definition" : "name"}.`);
    await ($("types-view").hidden ? refreshStatus() : openTypes());
  });
}
