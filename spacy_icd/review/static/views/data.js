// The data view: texts come in, and reviews and the pipeline go out.

import { Failure, call, get, write } from "../common/api.js";
import { $, count, element, fillOptions, onSubmit } from "../common/dom.js";
import { say } from "../common/notice.js";
import { refreshStatus } from "../common/status.js";
import { cut, guessCut } from "./paste.js";

const MAX_BYTES = 32 * 2 ** 20;
const paste = $("add-texts"), upload = $("upload");
let isCutChosen = false;

export const openData = async () => fillOptions(upload.elements.format, await get("formats"));

const pasted = () => cut($("new-texts").value, paste.elements.cut.value);
const toReview = () => element("a", { href: "#review" }, "Review");

paste.oninput = (event) => {
  isCutChosen ||= event.target.name === "cut";
  if (!isCutChosen) paste.elements.cut.value = guessCut($("new-texts").value);
  const { length } = pasted();
  Object.assign($("add"), { disabled: !length, textContent: length ? `Add ${count(length, "text")}` : "Add" });
};

onSubmit(paste, async () => {
  const texts = pasted(), { added } = await write("texts", { texts });
  paste.reset();
  isCutChosen = false;
  paste.oninput({ target: paste });
  const repeats = texts.length - added;
  say(`Added ${count(added, "new text")}.${repeats ? ` ${repeats} ${repeats === 1 ? "was" : "were"} here already.` : ""}`, toReview());
  await refreshStatus();
});

onSubmit(upload, async () => {
  const body = new FormData(upload);
  if (!body.get("label_config").name) body.delete("label_config");
  if (body.getAll("files").reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
    throw new Failure("That is over 32 MB. Send it in parts, or add it with `spacy icd review --add`.");
  }
  $("upload-report").hidden = true;
  const { added, reviewed, report } = await write("upload", body);
  upload.reset();
  Object.assign($("upload-report"), { textContent: report, hidden: false });
  say(`Added ${count(added, "new text")}${body.has("labels") ? `, and saved ${count(reviewed, "review")}` : ""}.`, toReview());
  await refreshStatus();
});

onSubmit($("export-pipeline"), async () => {
  say("Saving the pipeline…");
  say(`Saved the pipeline on the server, in ${(await call("export/pipeline")).folder}`);
});
