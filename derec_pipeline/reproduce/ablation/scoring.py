"""Score each row as `derec evaluate` would, and compare it with the first on the same resamples of the claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np
from accelerate import Accelerator

from ...data.loading import EvidenceDataset
from ...data.records import Row
from ...evaluation.evaluate import MODEL, RESTRICTED, Evaluation, evaluate
from ...evaluation.metric import interval, resampled
from ...inference.checkpoint_loading import LoadedVerifier
from .evidence import VariedEvidence
from .recall import Gold
from .variants import NONE, TOP_K, Variant


@dataclass(frozen=True)
class Scoring:
    split: str
    verifier_for: Callable[[Variant, EvidenceDataset], LoadedVerifier]
    accelerator: Accelerator
    label_map: Mapping[str, str] | None
    skip_malformed: bool


def ablate(
    evidence: VariedEvidence, variants: Sequence[Variant], gold: Gold, scoring: Scoring, report: Callable[[str], None]
) -> Row:
    rows: list[Row] = []
    resamples, metrics, remarks = [], [], [gold.remark]
    for number, variant in enumerate(variants, 1):
        report(f"Row {number} of {len(variants)}: {variant.name}")
        dataset = evidence.dataset(variant)
        verifier = scoring.verifier_for(variant, dataset)
        # A checkpoint's own top k would cut the row's evidence. A reranker's says how much of it to keep.
        if variant.kind == TOP_K or not verifier.settings.reranker:
            verifier = verifier.with_options(top_k=variant.top_k(evidence.own_k))
        if variant.kind == NONE and not verifier.settings.asks_classifier([]):
            remarks.append("This model is never asked without evidence: it then answers not-enough-evidence.")
        found = evaluate(
            verifier, dataset, scoring.split, scoring.accelerator, scoring.label_map, scoring.skip_malformed
        )
        metrics.append(found.metrics)
        resamples.append(_resampled_f1(found))
        gain = found.metrics["scores"][MODEL]["f1"] - metrics[0]["scores"][MODEL]["f1"]
        difference = {"f1": gain, "interval": interval(resamples[-1] - resamples[0])} if rows else None
        recall = gold.recall(dataset.splits[scoring.split])
        names = {"row": variant.name, "title": variant.title}
        rows.append(names | _figures(found) | {"difference": difference, "recall": recall})
        del verifier  # or it would take up a GPU while the next row's model is trained
    if not evidence.can_search:
        remarks.append("The dataset keeps nothing to search, so there is no row for a larger k, dimensions or BM25.")
    first = metrics[0]
    return {
        **{key: first[key] for key in ("dataset", "split", "claims", "baselines_fitted")},
        "rows": rows,
        "claim_only": _claim_only(first),
        "remarks": remarks,
        "warnings": first["warnings"],
    }


def _figures(evaluation: Evaluation) -> Row:
    scores = evaluation.metrics["scores"]
    evidence = [prediction["evidence"] for prediction in evaluation.predictions]
    read = (sum(item["read"] for item in items) for items in evidence)
    return {
        "model": evaluation.metrics["model"],
        "scores": scores[MODEL],
        "held_to_labels": scores.get(RESTRICTED),
        "sentences": {"given": mean(map(len, evidence)), "read": mean(read)},
    }


def _resampled_f1(evaluation: Evaluation) -> np.ndarray:
    names = evaluation.metrics["predicted_labels"]
    references = [names.index(prediction["reference"]) for prediction in evaluation.predictions]
    predicted = [names.index(prediction["prediction"]) for prediction in evaluation.predictions]
    return resampled(references, predicted, len(evaluation.metrics["labels"]))["f1"]


def _claim_only(first: Row) -> Row | None:
    gain = first.get("gain_over_claim_only")
    if gain is None:
        return None
    low, high = gain["interval"]
    return {"scores": first["scores"]["claim-only"], "difference": {"f1": -gain["f1"], "interval": [-high, -low]}}
