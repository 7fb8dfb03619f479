"""Tune the embedder so that a claim lies nearer to its gold sentences than to those of other claims."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..checkpoints.writing import save_embedder
from ..data.gold import gold_sentences, titles_of
from ..data.records import TRAIN, Row, Source
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.languages import ENGLISH
from ..inference.presets import EmbedderSettings
from ..inference.sentences import unwrap
from ..storage import is_vacant

if TYPE_CHECKING:
    import torch
    from sentence_transformers import SentenceTransformerTrainer


@dataclass(frozen=True)
class RetrieverSettings:
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 2e-5
    seed: int = 0
    gold_column: str | None = None
    mixed_precision: str = "no"


def require_retriever_place(folder: Path) -> None:
    if not is_vacant(folder):
        raise InputError(f"{folder} is not empty, and indexes may depend on an embedder there: choose a new folder.")


def gold_pairs(source: Source, column: str | None, language: str = ENGLISH) -> list[tuple[str, str | None, str]]:
    """Each claim of the train split with the title and text of each of its gold sentences."""
    claims = list(source.splits.get(TRAIN, []))
    pairs = dict.fromkeys((claim.claim, text) for claim in claims for text in gold_sentences(claim, column, language))
    if len({claim for claim, _ in pairs}) < 2:
        raise InputError(
            f"The train split of {source.name} has no evidence marks and no {column or 'gold_sentences'!r} column for "
            "two or more claims: add one to the claims and build the dataset again, or name it with --gold-column."
        )
    reports: Iterable[Row] = source.corpus or (report for claim in claims for report in claim.reports)
    titles = titles_of((text for _, text in pairs), reports, language)
    return [(claim, titles.get(text), text) for claim, text in pairs]


def train_retriever(
    pairs: list[tuple[str, str | None, str]], embedder: Embedder, folder: Path, settings: RetrieverSettings
) -> EmbedderSettings:
    """The text is what retrieval would embed: the same prompts, titles and spelling of special tokens."""
    from accelerate.utils import patch_environment
    from datasets import Dataset
    from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss
    from transformers import PrinterCallback

    model = embedder.model
    prompts = {"query": embedder.settings.query_prompt or "", "document": embedder.settings.document_prompt or ""}
    columns = {
        "query": [embedder.as_plain_text(unwrap(claim)) for claim, _, _ in pairs],
        "document": [embedder.as_plain_text(embedder.heading(title) + unwrap(text)) for _, title, text in pairs],
    }
    trainer_class = _trainer_for(model.device)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=".") as name,
        patch_environment(accelerate_mixed_precision=settings.mixed_precision),  # no argument overrides it with "no"
    ):
        arguments = trainer_class.training_args_class(
            name,
            num_train_epochs=settings.epochs,
            per_device_train_batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            warmup_steps=0.1,
            seed=settings.seed,
            batch_sampler="no_duplicates",  # a claim's other gold sentence is no negative for it
            prompts=prompts,
            use_cpu=model.device.type == "cpu",
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=not os.isatty(2),
        )
        loss = MultipleNegativesRankingLoss(model)
        trainer = trainer_class(model, arguments, Dataset.from_dict(columns), loss=loss)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        if not all(weight.isfinite().all() for weight in model.parameters()):
            raise InputError("The weights are no longer numbers, so nothing was saved: lower --learning-rate.")
    save_embedder(embedder, folder)
    return replace(embedder.settings, model=os.path.abspath(folder), revision=None)


def _trainer_for(device: torch.device) -> type[SentenceTransformerTrainer]:
    """The trainer has no option for a device. It takes the first GPU, and spreads a larger batch over all of them."""
    import torch
    from accelerate.state import PartialState
    from accelerate.utils import patch_environment
    from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments

    if device.type != "cuda" or "LOCAL_RANK" in os.environ:  # a launcher gives each process its GPU
        return SentenceTransformerTrainer

    class Arguments(SentenceTransformerTrainingArguments):
        @cached_property
        def _setup_devices(self) -> torch.device:
            torch.cuda.set_device(device)
            with patch_environment(accelerate_torch_device=str(device)):
                self.distributed_state = PartialState()
            self.distributed_state.device = device  # in case Accelerate was started earlier in this process
            self._n_gpu = 1
            return device

    class Trainer(SentenceTransformerTrainer):
        training_args_class = Arguments  # it makes a second set of its own, which would select the first GPU again

    return Trainer
