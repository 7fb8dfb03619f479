"""Saving a pipeline, to a folder or to the Hub, so that it works on another machine."""

import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import Pipeline
from transformers.dynamic_module_utils import custom_object_save

from .checkpoint import CONFIG_KEY, CheckpointSettings
from .checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER, bundle_embedder, bundle_index
from .embedder import Embedder
from .errors import InputError
from .hub import look_up, upload
from .index import EvidenceIndex, is_index

# What an earlier upload may have left, and a new one replaces.
CHECKPOINT_FILES = (
    *(f"{CORPUS_FOLDER}/*", f"{EMBEDDER_FOLDER}/*", "model*.safetensors*"),
    *("evaluation/[0-9]*/metrics.json", "evaluation/[0-9]*/confusion-matrix.png"),
)

# Set by the installed package: it adds a card and the files of an Inference Endpoint to a saved pipeline.
publisher: Callable[..., None] | None = None


class SavedPipeline(Pipeline):
    index: EvidenceIndex | None
    _embedder: Embedder
    _settings: CheckpointSettings
    _hub_corpus: dict[Any, str | None]

    def save_pretrained(self, save_directory: str | os.PathLike[str], corpus: bool = True, **options: Any) -> None:
        """Save the classifier with this code, a record of how to use it, and a copy of the corpus, text included.

        A corpus or an embedder from the Hub is only named. `corpus=False` leaves the corpus out.
        """
        folder = Path(save_directory)
        if options.pop("push_to_hub", False):
            names = ("private", "token", "commit_message", "create_pr", "revision")
            pushing = {name: options.pop(name) for name in names if name in options}
            self.push_to_hub(options.pop("repo_id", folder.name), corpus=corpus, **pushing)
        self._save(folder, corpus, **options)
        if is_index(copy := folder / CORPUS_FOLDER):
            advice = "corpus=False leaves it out" if corpus and self.index is not None else "an earlier save left it"
            warnings.warn(f"{copy} holds the full text of a corpus: {advice}.", stacklevel=2)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        corpus: bool = True,
        tags: list[str] | None = None,
        max_shard_size: int | str | None = "50GB",
        **commit: Any,
    ) -> Any:
        """Upload what `save_pretrained` writes, with a card. A new repository is private unless `private=False`."""
        there = look_up(repo_id, "model", token)
        if there.public and private:
            raise InputError(f"{there.name} exists and is public: make it private on the Hub, or choose another name.")
        if there.public and private is None and corpus and self._copies_corpus():
            warnings.warn(f"{there.name} is public, so the corpus is left out: private=False adds it.", stacklevel=2)
            corpus = False
        with tempfile.TemporaryDirectory() as name:
            self._save(folder := Path(name), corpus, max_shard_size=max_shard_size)
            if publisher is not None:
                publisher(self, folder, there, tags=tags or [])
            return upload(folder, there.name, "model", private is not False, CHECKPOINT_FILES, token, **commit)

    @property
    def _stated_top_k(self) -> int | None:
        """The pipeline's own, or else the checkpoint's."""
        return self._preprocess_params.get("top_k", self._settings.top_k)

    def _save(self, folder: Path, corpus: bool, **options: Any) -> None:
        name = self._hub_corpus.get(self._corpus_state()) if corpus else None
        if corpus and self.index is not None and name is None:
            name, embedder = f"./{CORPUS_FOLDER}", bundle_index(self.index, folder / CORPUS_FOLDER)
            if embedder.model.startswith("./"):
                embedder = replace(embedder, model=f"{name}/{EMBEDDER_FOLDER}")
        else:
            embedder = bundle_embedder(self._embedder, folder)
        settings = replace(self._settings, embedder=self._embedder.settings, top_k=self._stated_top_k, corpus=None)
        if (threshold := self._postprocess_params.get("threshold")) is not None:
            calibration = (settings.calibration or {}) | {"threshold": threshold, "accuracy": None}
            settings = replace(settings, calibration=calibration)
        config = self.model.config
        record = (getattr(config, CONFIG_KEY, None) or {}) | asdict(settings)
        setattr(config, CONFIG_KEY, record | {"embedder": asdict(embedder), "corpus": name})
        try:
            super().save_pretrained(folder, **options)
        finally:  # names inside that folder mean nothing to another pipeline over this model
            setattr(config, CONFIG_KEY, record)
        custom_object_save(self, folder)  # transformers leaves the code out when it was itself loaded as code

    def _corpus_state(self) -> Any:
        return None if self.index is None else (id(self.index), self.index._store.get("generation"))

    def _copies_corpus(self) -> bool:
        return self.index is not None and not self._hub_corpus.get(self._corpus_state())
