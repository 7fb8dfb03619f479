"""The licences that go with a checkpoint: that of its copy of this code, and those of its weights."""

import json
import os
import re
import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from .checkpoint import CONFIG_KEY, CONFIG_NAME
from .errors import InputError
from .hub import CARD_NAME, LICENCE_PATTERNS, fetch_files, is_repository_name
from .hub_cache import Download

# A file called LICENSE is taken to cover the weights, and may be the user's own.
CODE_LICENCE = "LICENSE-code"
BASE_SUFFIX = "-base-model"
LICENCE_KEYS = ("license", "license_name", "license_link")  # of a card's header
_LICENCE_NAME = re.compile(r"(LICEN[SC]E|NOTICE|COPYING)(-[\w.-]+?)?(\.(md|txt|rst))?")
_MOST_ANCESTORS = 8


def carry_licences(checkpoint: str, record: Mapping[str, Any], download: Download, folder: Path) -> dict[str, Any]:
    """Copy the licence files of a checkpoint and of its base model into `folder`.

    Return entries for the config's record, because a saved folder has no card to state a licence in.

    >>> carry_licences("cross-encoder/nli-deberta-v3-small", {}, {}, folder)
    {'base_model': 'cross-encoder/nli-deberta-v3-small', 'base_license': {'license': 'apache-2.0'}}
    """
    entries: dict[str, Any] = {}
    if is_repository_name(checkpoint) and not record.keys() & {"training", "base_model"}:
        entries["base_model"] = checkpoint
    for generation, (name, source) in enumerate(_lineage(checkpoint, download)):
        stored = _stored_record(source)
        is_base = generation > 0 or not stored
        terms = _stated_terms(source) or dict(stored.get("license") or {})
        # Offline, the client gives whatever its cache holds, and loading a model never puts the card there.
        if is_base and not terms and not os.path.isdir(name) and not (source / CARD_NAME).exists():
            reason = "its card was not found: if you are offline, save or publish again when you are not"
            warnings.warn(f"The licence of {name} is left out, since {reason}", stacklevel=2)
        copy_licence_files(source, folder, BASE_SUFFIX if is_base else "")
        if is_base:
            terms = _with_outside_link(terms, name)
        if terms:
            entries["base_license" if is_base else "license"] = terms
        if stored.get("base_license"):
            entries.setdefault("base_license", stored["base_license"])
        if "base_license" in entries:
            break
    return entries


def weights_licence(record: Mapping[str, Any]) -> dict[str, Any]:
    """Entries for a card's header. Weights that were given no licence of their own keep their base model's."""
    return dict(record.get("license") or record.get("base_license") or {})


def copy_licence_files(source: Path, folder: Path, suffix: str = "") -> None:
    """A file that is already there stays, unless it is a base model's, which only we name so."""
    for file in sorted(source.iterdir()):
        found = _LICENCE_NAME.fullmatch(file.name)
        if not found or not file.is_file() or (suffix and file.name == CODE_LICENCE):
            continue
        extension = found[3] or ""
        stem = file.name.removesuffix(extension).removesuffix(suffix)
        copy = folder / f"{stem}{suffix}{extension}"
        if not copy.exists() or (BASE_SUFFIX in copy.name and not copy.samefile(file)):
            shutil.copyfile(file, copy)


def write_code_licence(path: Path) -> None:
    """Without the package there is no text to write, so remote code relies on the copy from its own checkpoint."""
    # In a clone, the first to be found may be the egg-info that a build left there, which has no licence.
    packages = distributions(name="derec-pipeline")
    texts = (package.read_text(name) for package in packages for name in ("licenses/LICENSE", "LICENSE"))
    text = next(filter(None, texts), None)
    if text:
        path.write_text(text, encoding="utf-8")
    elif not path.exists():
        warnings.warn(f"The code is under Apache-2.0, whose text was not found: add it as {path.name}", stacklevel=2)


def _lineage(name: str, download: Download) -> Iterator[tuple[str, Path]]:
    """The name and folder of a checkpoint, then those of the model which it was made from, and so on."""
    for _ in range(_MOST_ANCESTORS if name else 0):
        try:
            folder = fetch_files(name, [CONFIG_NAME, CARD_NAME, *LICENCE_PATTERNS], **download)
        except InputError as error:
            warnings.warn(f"The licence of {name} is left out, since it cannot be read ({error})", stacklevel=2)
            return
        yield name, folder
        stored = _stored_record(folder)
        training = stored.get("training") or {}
        base = str(training.get("model") or stored.get("base_model"))
        is_local_run = os.path.isdir(name) and os.path.isabs(base)
        if not is_local_run and not is_repository_name(base):
            return
        name, download = base, {**download, "revision": training.get("revision")}


def _with_outside_link(terms: dict[str, Any], model: str) -> dict[str, Any]:
    """The Hub takes only LICENSE or LICENSE.md for a link within a repository, and our copy has another name."""
    link = str(terms.get("license_link", ""))
    if not link or "://" in link:
        return terms
    if os.path.isdir(model):
        return {key: value for key, value in terms.items() if key != "license_link"}
    return terms | {"license_link": f"https://huggingface.co/{model}/blob/main/{link}"}


def _stored_record(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads((folder / CONFIG_NAME).read_bytes()).get(CONFIG_KEY) or {})
    return {}


def _stated_terms(folder: Path) -> dict[str, Any]:
    from huggingface_hub import metadata_load

    with suppress(Exception):  # no card, or one whose header the YAML parser refuses
        header = metadata_load(folder / CARD_NAME) or {}
        if header.get("license"):
            return {key: header[key] for key in LICENCE_KEYS if header.get(key)}
    return {}
