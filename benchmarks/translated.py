"""English claims in German, French and Romanian, by a small translation model. It makes some mistakes of its own."""

import zlib
from collections.abc import Sequence
from typing import Any

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from derec_pipeline.inference.batching import chunks

TRANSLATOR = "google-t5/t5-small"
_LANGUAGES = ("German", "French", "Romanian")
_MOST_TOKENS = 160


def translated(texts: Sequence[str]) -> list[str]:
    """Each text into one of the languages, and always into the same one."""
    model: Any = AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR)
    tokenizer = AutoTokenizer.from_pretrained(TRANSLATOR)
    prompts = [f"translate English to {_LANGUAGES[zlib.crc32(t.encode()) % len(_LANGUAGES)]}: {t}" for t in texts]
    translations: dict[str, str] = {}
    for some in chunks(sorted(prompts, key=len), 32):
        inputs = tokenizer(some, padding=True, truncation=True, return_tensors="pt")
        made = model.generate(**inputs, max_length=min(_MOST_TOKENS, 2 * inputs.input_ids.shape[1]))
        translations.update(zip(some, tokenizer.batch_decode(made, skip_special_tokens=True), strict=True))
    return [translations[prompt] for prompt in prompts]
