"""The search of a joint run: the embedder that is being tuned, and the evidence that it finds."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from accelerate import Accelerator

from ..checkpoints.writing import save_embedder
from ..data.kept import Kept
from ..data.loading import EvidenceDataset, load_evidence_dataset
from ..data.records import TRAIN, VALIDATION, Row
from ..data.retrieval import find_evidence, with_repeats
from ..data.variant import add_config
from ..inference.batching import chunks
from ..inference.checkpoint import CONFIG_NAME
from ..inference.checkpoint_bundling import EMBEDDER_FOLDER
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.index import EvidenceIndex
from ..inference.index_update import EmbedLists
from ..inference.interfaces import Evidence
from ..processes import in_main_process, shared_map, with_others_embedding
from ..storage import digest

Found = dict[str, list[list[Evidence]]]  # for each split, each claim's


def require_joint_fits(dataset: EvidenceDataset, corpus: str | None) -> None:
    if corpus:
        raise InputError("An index holds another embedder's vectors: leave out --corpus, and index after the run.")
    if "embedder" not in dataset.about or not os.access(dataset.location, os.W_OK):
        raise InputError(
            f"Joint tuning adds its evidence to the dataset, so {dataset.location} must be a folder that "
            "`derec dataset` built and that you can write to: download or copy it first."
        )
    if not dataset.report_tables:
        raise InputError(
            f"Joint tuning embeds the documents again, and {dataset.location} does not keep this config's: "
            "build it again from the documents, not from an index."
        )


class JointSearch:
    def __init__(self, dataset: EvidenceDataset, accelerator: Accelerator) -> None:
        self.embedder = Embedder(dataset.about["embedder"], accelerator.device)
        if self.embedder.model.backend != "torch" or not any(p.requires_grad for p in self.embedder.model.parameters()):
            raise InputError(f"The embedder {self.embedder.settings} has no weights to tune: leave out --joint.")
        # Taken now, while it is untuned: a run resumes only with the same embedder and the same documents.
        self.identity = [self.embedder.settings.model, self.embedder.settings.revision, dataset.about["data"]]
        self.found: Found = {}
        self._dataset = dataset
        self._accelerator = accelerator
        self._kept = Kept(dataset.location, dataset.about["config"])

    @property
    def dataset(self) -> EvidenceDataset:
        """With the evidence of the last refresh."""
        splits = dict(self._dataset.splits)
        for split, found in self.found.items():
            splits[split] = [row | {"evidence": own} for row, own in zip(splits[split], found, strict=True)]
        return replace(self._dataset, splits=splits)

    def refresh(self) -> None:
        """Embed the documents with today's weights, and search for the train and validation claims again."""
        kept = self._kept
        splits = [split for split in (TRAIN, VALIDATION) if self._dataset.splits.get(split)]
        for part in dict.fromkeys(map(kept.part, splits)):
            documents = kept.documents(part)
            options: Row = {"language": kept.language, "search": "exact", "embed_lists": self._embed_together}
            with closing(EvidenceIndex.build(documents, embedder=self.embedder, **options)) as index:
                for split in (split for split in splits if kept.part(split) == part):
                    rows = kept.rows(split)
                    queries = self.embedder.embed_claims([row["claim"] for row in rows])
                    found = find_evidence(index, rows, queries, kept.retrieval)
                    if kept.retrieval.keep_repeats:
                        found = with_repeats(found, rows, documents, kept.retrieval)
                    self.found[split] = found

    def _embed_together(self, embedder: Embedder, lists: list[list[str]]) -> Iterator[np.ndarray]:
        """Every process builds the same index, and embeds only its share."""
        for one_round in chunks(lists, self._accelerator.num_processes):
            yield from shared_map(lambda share: list(map(embedder.embed_passages, share)), one_round, self._accelerator)

    def publish(self, output: Path) -> tuple[EvidenceDataset, str]:
        """Save the embedder in the checkpoint, and add its evidence to the dataset. Return that config and the folder.

        Both are named after the weights, so that a later run never replaces what an index or a config depends on.
        """
        start, location = self._dataset.about["config"], self._dataset.location

        def save() -> str:
            claims = [row["claim"] for row in self._dataset.splits[TRAIN][:2]]
            mark = digest([start, self.embedder.embed_claims(claims).tolist()])[:8]
            place = output / f"{EMBEDDER_FOLDER}-{mark}"
            if not (place / CONFIG_NAME).exists():  # written last. A resumed or repeated run ends with the same weights
                save_embedder(self.embedder, place)
            return mark

        mark = in_main_process(save, self._accelerator)
        folder, config = f"{EMBEDDER_FOLDER}-{mark}", f"joint-{mark}"
        tuned = replace(self.embedder.settings, model=os.path.abspath(output / folder), revision=None)

        def add(device: str | None, embed_lists: EmbedLists) -> None:
            add_config(Path(location), start, tuned, config, device, embed_lists)

        with_others_embedding(add, self._accelerator)
        dataset = load_evidence_dataset(location, config)
        dataset.about["tuned_from"] = start
        return dataset, folder
