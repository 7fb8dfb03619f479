"""English claims in German, French and Romanian, by a small translation model. It makes some mistakes of its own."""

import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from remembered import remembering
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from derec_pipeline.inference.batching import chunks

TRANSLATOR = "google-t5/t5-small"
_LANGUAGES = ("German", "French", "Romanian")
_MOST_TOKENS = 160


def translated(texts: Sequence[str]) -> list[str]:
    """Each text into one of the languages, and always into the same one."""
    prompts = [f"translate English to {_LANGUAGES[zlib.crc32(t.encode()) % len(_LANGUAGES)]}: {t}" for t in texts]
    ids = remembering(TRANSLATOR, _generate)(prompts)
    return [_translator()[1].decode(row.astype(int), skip_special_tokens=True) for row in ids]


def _generate(prompts: Sequence[str]) -> np.ndarray:
    model, tokenizer = _translator()
    ids = np.full((len(prompts), _MOST_TOKENS), tokenizer.pad_token_id)
    for rows in chunks(np.argsort([len(prompt) for prompt in prompts]).tolist(), 32):
        inputs = tokenizer([prompts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            made = model.generate(**inputs, max_length=min(_MOST_TOKENS, 2 * inputs.input_ids.shape[1]))
        ids[rows, : made.shape[1]] = made.numpy()
    return ids


@cache
def _translator() -> tuple[Any, Any]:
    return AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR), AutoTokenizer.from_pretrained(TRANSLATOR)
