"""The tokenizer of a default classifier, as `AutoTokenizer` would make it, in about half the time."""

import json
import os
import tempfile
from pathlib import Path
from typing import Unpack

from transformers import DebertaV2Tokenizer

from .errors import loading
from .hub import fetch_exactly
from .hub_cache import Download

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


def default_tokenizer(name: str, **download: Unpack[Download]) -> DebertaV2Tokenizer | None:
    """None if `pipeline()` must fetch the model or say why it cannot.

    Knowing the model's files saves five requests to the Hub at every start.
    """
    folder = fetch_exactly(name, _FILES, **download)
    if folder is None:
        return None
    with loading(name):
        return _load(name, download.get("revision") or "main", folder / "tokenizer.json")


def _load(name: str, revision: str, file: Path) -> DebertaV2Tokenizer:
    """Transformers builds a whole tokenizer just to read the file's settings, so it is given one with few words."""
    description = json.loads(file.read_text(encoding="utf-8"))
    model = description["model"]
    vocabulary = list(map(tuple, model["vocab"]))
    model["vocab"] = vocabulary[: model["unk_id"] + 1]
    with tempfile.TemporaryDirectory() as folder:
        short = os.path.join(folder, file.name)
        Path(short).write_text(json.dumps({**description, "added_tokens": []}), encoding="utf-8")
        from_file = DebertaV2Tokenizer.convert_to_native_format(tokenizer_file=short)
        small = DebertaV2Tokenizer.from_pretrained(name, revision=revision, local_files_only=True, tokenizer_file=short)
    return DebertaV2Tokenizer(**{**small.init_kwargs, **from_file, "vocab": vocabulary})
