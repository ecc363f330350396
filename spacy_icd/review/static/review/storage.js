// Drafts outlive a reload, in the tab's own storage. Edited ones outlive the tab too.

import { randomId } from "../common/dom.js";
import { warn } from "../common/notice.js";
import { status } from "../common/status.js";
import { isEdited } from "./draft.js";

export const tab = (sessionStorage.tab ??= randomId());

const prefix = () => `draft ${status.workspace} `;
const nameOf = (id, owner = tab) => `${prefix()}${owner} ${id}`;

// The first value that fits.
function store(storage, name, ...values) {
  for (const value of values) {
    try {
      return storage.setItem(name, JSON.stringify(value));
    } catch {
      storage.removeItem(name);
    }
  }
  warn("This draft is too large for the browser to keep, so a reload would lose it. Save it first.");
}

const shortened = (draft) => draft && { ...draft, past: draft.past.slice(-1) };

export function keepDesk({ draft, decided, doubt }) {
  const short = { draft: shortened(draft), decided: [], doubt: doubt && { ...doubt, draft: shortened(doubt.draft) } };
  store(sessionStorage, `desk ${status.workspace}`, { draft, decided, doubt }, short);
}

export const keptDesk = () => JSON.parse(sessionStorage.getItem(`desk ${status.workspace}`));

export function keepDraft(draft) {
  if (isEdited(draft)) store(localStorage, nameOf(draft.item.id), draft, shortened(draft));
  else dropDraft(draft.item.id);
}

export const dropDraft = (id, owner) => localStorage.removeItem(nameOf(id, owner));

export const keptDraft = (id, owner) => JSON.parse(localStorage.getItem(nameOf(id, owner)));

// Where the edited drafts are, of this tab and of others.
export const keptDrafts = () => Object.keys(localStorage).filter((name) => name.startsWith(prefix())).sort().map((name) => {
  const [owner, id] = name.slice(prefix().length).split(" ");
  return { id: Number(id), owner };
});
