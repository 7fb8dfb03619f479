"""The tokenizer of a default classifier, as `AutoTokenizer` would make it, in about half the time."""

import json
import os
import tempfile
from pathlib import Path
from typing import Unpack

from huggingface_hub import resolve_revision
from huggingface_hub.errors import RevisionResolutionError
from transformers import DebertaV2Tokenizer

from .errors import loading
from .hub import Download, fetch_exactly

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


def tokenizer_options(name: str, **download: Unpack[Download]) -> dict[str, object]:
    """The `tokenizer` and `revision` for `pipeline()`, or nothing if that must fetch the model or say why it cannot.

    Knowing the model's files saves five requests to the Hub at every start.
    """
    try:
        revision = download["revision"] = resolve_revision(name, **download)
    except (OSError, RevisionResolutionError, ValueError):
        return {}
    folder = fetch_exactly(name, _FILES, **download)
    if folder is None:
        return {}
    with loading(name):
        return {"tokenizer": _load(name, revision, folder / "tokenizer.json"), "revision": revision}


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
