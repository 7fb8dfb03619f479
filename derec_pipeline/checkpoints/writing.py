"""Write a trained classifier, a calibrated one or a tuned embedder, so that a kill never leaves half of one to load."""

from __future__ import annotations

import json
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..inference.checkpoint import CONFIG_KEY, CONFIG_NAME, PROBE_NAME, read_record, updated_record
from ..inference.checkpoint_calibration import CALIBRATION_NAME, hide_claims
from ..inference.checkpoint_licences import CODE_LICENCE, carry_licences
from ..inference.corpus import is_on_hub, named_corpus
from ..inference.presets import SETTINGS_NAME
from ..storage import TEMPORARY_PREFIX, put, write_json, writing
from ..storage.keeping import keep, keep_unless_ours
from ..storage.written import remember
from .folder import EVALUATIONS, HISTORY_NAME, is_finished, is_own_folder
from .identity import without_paths

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

    from ..inference.checkpoint_loading import LoadedVerifier
    from ..inference.classifier import Classifier
    from ..inference.embedder import Embedder
    from ..inference.settings import Settings


@contextmanager
def staged(folder: Path, within: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder to fill, then move its files into `folder`.

    The config is moved last, because nothing loads a model without one. The empty folder is a hidden one in `folder`,
    or in `within`.
    """
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=within or folder, prefix=TEMPORARY_PREFIX) as name:
            staging = Path(name)
            yield staging
            config = staging / CONFIG_NAME
            others = sorted(path for path in staging.rglob("*") if path.is_file() and path != config)
            for file in [*others, config] if config.exists() else others:
                put(file, folder / file.relative_to(staging))


def _keep_namesakes(staging: Path, folder: Path) -> None:
    """For a folder that held no model when the work began. Whatever is in the way has been put there since."""
    for file in filter(Path.is_file, staging.rglob("*")):
        namesake = folder / file.relative_to(staging)
        if namesake.is_file():
            keep(namesake)


def save_trained(classifier: Classifier, history: Mapping[str, object], folder: Path, within: Path) -> None:
    """A checkpoint that is already in `folder` stays whole until the new one is ready to take its place."""
    with staged(folder, within) as staging:
        classifier.save(staging, max_shard_size="1000GB")
        write_json(staging / HISTORY_NAME, history)
        if (folder / CONFIG_NAME).exists() and not is_finished(folder):  # training writes its config last
            _keep_namesakes(staging, folder)
        keep_unless_ours(folder / CALIBRATION_NAME)
        # The old config goes first, so that a mix of old and new files never loads.
        (folder / CONFIG_NAME).unlink(missing_ok=True)
        (folder / CALIBRATION_NAME).unlink(missing_ok=True)
        (folder / PROBE_NAME).unlink(missing_ok=True)
        if (folder / EVALUATIONS).exists():  # of the weights that are being replaced
            (folder / EVALUATIONS).rename(folder / f"earlier-evaluation-{time.time_ns()}")


def save_calibrated(
    verifier: LoadedVerifier, folder: Path, report: Mapping[str, object], embedder: Mapping[str, object] | None
) -> None:
    """In the model's own folder only the config and the report change. Any other folder gets a copy of the model.

    `embedder` is the one that found the evidence, if that was not the verifier's.
    """
    in_place = is_own_folder(folder, verifier.checkpoint)
    settings = _settings_in(folder, verifier, embedder or asdict(verifier.embedder.settings), in_place)
    with staged(folder) as staging:
        if not in_place:
            _copy_checkpoint(verifier, staging)
        config = json.loads(((folder if in_place else staging) / CONFIG_NAME).read_text(encoding="utf-8"))
        if "custom_pipelines" in config:
            warnings.warn(f"The card and the code in {folder} are unchanged: `derec push` renews them", stacklevel=2)
        is_inherited = in_place and not read_record(verifier.model.config)
        config[CONFIG_KEY] = updated_record({} if is_inherited else config.get(CONFIG_KEY) or {}, settings)
        write_json(staging / CONFIG_NAME, config)
        write_json(staging / CALIBRATION_NAME, report)
        if in_place:
            keep_unless_ours(folder / CALIBRATION_NAME)
        else:
            _keep_namesakes(staging, folder)
    remember(folder / CALIBRATION_NAME)


def save_embedder(embedder: Embedder, folder: Path) -> None:
    """The model, and those of our settings that sentence-transformers does not save."""
    with staged(folder) as staging:
        prompts = {"query": embedder.settings.query_prompt, "document": embedder.settings.document_prompt}
        embedder.model.prompts = {name: prompt or "" for name, prompt in prompts.items()}
        embedder.model.save(str(staging), create_model_card=False)
        settings = {key: getattr(embedder.settings, key) for key in ("titles", "pooling", "bidirectional")}
        write_json(staging / SETTINGS_NAME, settings)
        _keep_namesakes(staging, folder)


def drop_remote_code_entries(config: PreTrainedConfig) -> None:
    """For a new checkpoint that does not carry the code of the one that it is made from."""
    for key in ("auto_map", "custom_pipelines"):
        vars(config).pop(key, None)


def hide_private(folder: Path) -> None:
    """What must not be published: the paths of local models, and the hashes of the claims of a calibration."""
    hide_claims(folder)
    config = json.loads((folder / CONFIG_NAME).read_text())
    write_json(folder / CONFIG_NAME, without_paths(config))


def _settings_in(folder: Path, verifier: LoadedVerifier, embedder: Mapping[str, object], in_place: bool) -> Settings:
    """The verifier's settings, with its embedder and corpus named so that they are found from `folder`."""
    settings = verifier.settings
    origin = verifier.checkpoint
    # An embedder inside the checkpoint keeps its relative name, so that the folder can still be moved.
    is_inside = Path(str(embedder["model"])).is_relative_to(folder.resolve())
    if not (in_place and is_inside and settings.recorded_embedder):
        settings = replace(settings, recorded_embedder=embedder)
    corpus = settings.recorded_corpus
    if corpus and not in_place and (corpus.startswith("./") or Path(origin, corpus).exists()):
        path = named_corpus(corpus, origin, **verifier.download)
        settings = replace(settings, recorded_corpus=str(path.absolute()))
    return settings


def _copy_checkpoint(verifier: LoadedVerifier, staging: Path) -> None:
    """The weights are loaded again, so that the copy has their stored precision, whatever they ran in."""
    from ..inference.checker_weights import shipped_checker
    from ..inference.checkpoint_loading import AutoVerdictModel

    origin = verifier.checkpoint
    model = AutoVerdictModel.from_pretrained(origin, dtype="auto", trust_remote_code=False, **verifier.download)
    if verifier.settings.is_checker:
        model = shipped_checker(model) or model
    drop_remote_code_entries(model.config)
    record = read_record(model.config)
    model.config.update({CONFIG_KEY: record | carry_licences(origin, record, verifier.download, staging)})
    (staging / CODE_LICENCE).unlink(missing_ok=True)  # the copy has no code
    model.save_pretrained(staging)
    verifier.classifier.tokenizer.save_pretrained(staging)
    if verifier.classifier.probe:
        verifier.classifier.probe.save(staging)
    if not is_on_hub(origin) and Path(origin, HISTORY_NAME).is_file():
        shutil.copyfile(Path(origin, HISTORY_NAME), staging / HISTORY_NAME)
    # File by file: copying a folder would copy its mode, and nothing can be moved out of a read-only one.
    for file in filter(Path.is_file, Path(origin, EVALUATIONS).rglob("*")):
        copy = staging / file.relative_to(origin)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
