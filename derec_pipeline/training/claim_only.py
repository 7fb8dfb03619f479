"""Say when a run has learnt less than a model that never reads the evidence."""

import warnings

import torch

from ..data.loading import EvidenceDataset
from ..data.records import VALIDATION, Row
from ..evaluation.baselines import baselines
from ..evaluation.metric import scores
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.presets import default_embedder


def warn_if_claim_only_wins(
    kept: Row,
    dataset: EvidenceDataset,
    splits: dict[str, list[Row]],
    language: str,
    device: torch.device,
    suggest_probe: bool,
) -> None:
    """`kept` has the model's validation scores. The baseline is the one that `derec evaluate` shows."""
    embedder = Embedder(dataset.about.get("embedder") or default_embedder(language), device)
    try:
        predicted, _ = baselines(splits, VALIDATION, embedder.embed_claims, len(dataset.labels))
    except InputError as error:  # the run is saved by now, and must not be reported as failed
        warnings.warn(f"The model was not compared with the claim-only baseline. {error}", stacklevel=2)
        return
    held = splits[VALIDATION]
    baseline = float(scores([row["label"] for row in held], predicted["claim-only"], len(dataset.labels))["f1"])
    if kept["validation_f1"] < baseline:
        advice = " With few claims, --epochs 0 --probe often does better." if suggest_probe else ""
        warnings.warn(
            f"The model loses to a baseline that reads only the claim: macro-F1 {kept['validation_f1']:.1%} against "
            f"{baseline:.1%} on {len(held):,} validation claims. Read the dataset's evidence, and add claims.{advice}",
            stacklevel=2,
        )
