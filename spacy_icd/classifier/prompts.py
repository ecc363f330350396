"""The cloze prompts, and their word pieces."""

import re
from typing import Any, NamedTuple

SENTENCE, MASK, TOKEN = "[SENTENCE]", "[MASK]", "[TOKEN]"
_SOFT = "[TOKEN] [TOKEN] [SENTENCE] [TOKEN] [TOKEN] [MASK]"
PROMPTS = {
    "en": {
        "main": "[SENTENCE] This sentence describes a [MASK] event",
        "prompt_1": "What happened? [SENTENCE] This sentence describes a [MASK] event",
        "prompt_2": "[SENTENCE] What event does the previous sentence describe? "
        "It was a [MASK] event",
        "prompt_3": "[SENTENCE] It was [MASK]",
        "prompt_4": "A [MASK] event: [SENTENCE]",
        "soft": _SOFT,
    },
    "zh": {
        "main": "[SENTENCE]这句话描述了一个[MASK]事件",
        "prompt_1": "发生了什么？[SENTENCE]这句话描述了一个[MASK]事件",
        "prompt_2": "[SENTENCE]上一句话描述了什么事件？是一个[MASK]事件",
        "prompt_3": "[SENTENCE]这是[MASK]",
        "prompt_4": "一个[MASK]事件：[SENTENCE]",
        "soft": _SOFT,
    },
}
_NONE = {"zh": "无"}
_SLOT = re.compile(f"({'|'.join(map(re.escape, (SENTENCE, MASK, TOKEN)))})")


class Prompt(NamedTuple):
    ids: list[int]
    mask: int  # Where the answer goes, among the ids.


def template_of(prompt: str, lang: str) -> str:
    """`prompt` is the name of a built-in one, or a template."""
    named = PROMPTS.get(lang, PROMPTS["en"])
    template = named.get(prompt, prompt)
    for slot in (MASK, SENTENCE):
        if template.count(slot) != 1:
            raise ValueError(
                f"the prompt {prompt!r} has {slot} {template.count(slot)} times, and needs it "
                f"once. Write one like {named['main']!r}, or name one of: {', '.join(named)}."
            )
    return template


def none_word(lang: str) -> str:
    return _NONE.get(lang, "none")


def to_pieces(template: str, tokenizer: Any, mask_id: int) -> Prompt:
    """The prompt without its sentence. A soft token starts as one more mask."""
    ids: list[int] = []
    for part in _SLOT.split(template):
        if part == MASK:
            mask = len(ids)
        if part in (MASK, TOKEN):
            ids.append(mask_id)
        elif part != SENTENCE and part.strip():
            ids += tokenizer(f" {part.strip()}", add_special_tokens=False)["input_ids"]
    return Prompt(ids, mask)
