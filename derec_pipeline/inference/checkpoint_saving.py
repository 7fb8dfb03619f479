"""Save a verifier as a pipeline that works on another machine, with or without the package."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from .checkpoint import CONFIG_KEY, PROBE_NAME, read_record, updated_record
from .checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER, bundle_embedder, bundle_index
from .checkpoint_calibration import CALIBRATION_NAME, carry_report
from .checkpoint_licences import BASE_SUFFIX, CODE_LICENCE, carry_licences, write_code_licence
from .checkpoint_loading import LoadedVerifier
from .hub import LICENCE_PATTERNS
from .presets import DEFAULT_MODEL, TASK, EmbedderSettings

# What an earlier upload may have left, and a new one replaces.
CHECKPOINT_FILES = (
    f"{CORPUS_FOLDER}/*",
    f"{EMBEDDER_FOLDER}/*",
    "model*.safetensors*",
    PROBE_NAME,
    CALIBRATION_NAME,
    *(f"{pattern}{BASE_SUFFIX}*" for pattern in LICENCE_PATTERNS),
    "evaluation/[0-9]*/metrics.json",
    "evaluation/[0-9]*/confusion-matrix.png",
)
# The entry of the config by which transformers finds the code.
_CUSTOM_PIPELINE = {
    "impl": "pipeline.FactVerificationPipeline",
    "default": {"model": [DEFAULT_MODEL, "main"]},
    "type": "text",
}


def save_verifier(verifier: LoadedVerifier, folder: Path, corpus: bool, **options: object) -> None:
    """Write the classifier, its settings, the code of `inference/`, and copies of what is not on the Hub.

    `corpus` False leaves the corpus out. `options` are for the `save_pretrained` of the model and the tokenizer.
    """
    loader = "AutoModelForTokenClassification" if verifier.settings.is_checker else "AutoModelForSequenceClassification"
    with settings_in_config(verifier, folder, corpus):
        verifier.model.config.update({"custom_pipelines": {TASK: _CUSTOM_PIPELINE | {"pt": [loader]}}})
        _copy_code(folder)
        verifier.classifier.save(folder, **options)


@contextmanager
def settings_in_config(verifier: LoadedVerifier, folder: Path, corpus: bool) -> Iterator[None]:
    """Copy what travels with the weights into `folder`, and have the model's config name it while it is saved there."""
    folder.mkdir(parents=True, exist_ok=True)
    corpus_name, embedder = _bundle(verifier, folder, corpus)
    config = verifier.model.config
    record = updated_record(read_record(config), verifier.settings)
    record |= carry_licences(verifier.checkpoint, record, verifier.download, folder)
    write_code_licence(folder / CODE_LICENCE)
    carry_report(verifier.checkpoint, verifier.settings.calibration, verifier.download, folder)
    config.update({CONFIG_KEY: record | {"embedder": asdict(embedder), "corpus": corpus_name}})
    try:
        yield
    finally:
        # Names inside that folder would mean nothing to another pipeline that is made from this model.
        config.update({CONFIG_KEY: record | {"embedder": asdict(verifier.embedder.settings), "corpus": None}})


def _bundle(verifier: LoadedVerifier, folder: Path, corpus: bool) -> tuple[str | None, EmbedderSettings]:
    """Return the corpus and the embedder as the checkpoint is to name them."""
    if not corpus or verifier.index is None:
        return None, bundle_embedder(verifier.embedder, folder)
    if verifier.corpus_on_hub:
        return verifier.corpus_on_hub, bundle_embedder(verifier.embedder, folder)
    embedder = bundle_index(verifier.index, folder / CORPUS_FOLDER)
    if embedder.model.startswith("./"):
        embedder = replace(embedder, model=f"./{CORPUS_FOLDER}/{EMBEDDER_FOLDER}")
    return f"./{CORPUS_FOLDER}", embedder


def _copy_code(folder: Path) -> None:
    pipeline = Path(__file__).with_name("pipeline.py")
    for module in [pipeline, *map(Path, get_relative_import_files(pipeline))]:
        shutil.copyfile(module, folder / module.name)
