// Ask for a line of text. The dialog stays open, with the reason, if `action` refuses the answer.

import { $, onSubmit } from "./dom.js";

export function ask(title, value, label, action, { mayBeEmpty = false } = {}) {
  const dialog = $("question"), input = $("question-input");
  $("question-title").textContent = title;
  $("question-send").textContent = label;
  $("question-problem").textContent = "";
  Object.assign(input, { value, required: !mayBeEmpty });
  onSubmit(dialog.querySelector("form"), async () => {
    try {
      await action(input.value.trim());
      dialog.close();
    } catch (error) {
      $("question-problem").textContent = error.message;
    }
  });
  dialog.showModal();
  input.select();
}
