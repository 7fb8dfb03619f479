"""Run the pipeline itself over a split, so that what is scored is what users get."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tqdm.auto import tqdm

from ..data.labels import claim_key, meanings
from ..data.loading import EvidenceDataset
from ..data.records import TRAIN, Row
from ..inference.checkpoint import CONFIG_KEY
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.presets import as_settings
from ..processes import shared_map
from .baselines import baselines
from .metric import FactVerification, interval, resampled

MODEL, RESTRICTED = "model", "model, held to the data's labels"


@dataclass
class Evaluation:
    metrics: Row
    predictions: list[Row]


def evaluate(
    verify: Any, dataset: EvidenceDataset, split: str, label_map: Mapping[str, str], accelerator: Any
) -> Evaluation:
    rows, labels = dataset.splits[split], dataset.labels
    id_of = _label_ids(labels, verify.labels, label_map)
    names = labels + [label for label, position in id_of.items() if position >= len(labels)]
    for row in rows:  # before any time is spent on the others
        if reason := getattr(verify._check(row, None), "reason", None):
            raise InputError(f"Cannot evaluate the claim {row['id']}: {reason}.")

    def verified(own: Sequence[Row]) -> list[Row]:
        hidden = None if accelerator.is_main_process else True
        return list(tqdm(verify(iter(own)), "Evaluating", len(own), unit="claim", disable=hidden, smoothing=0))

    start = time.perf_counter()
    results = shared_map(verified, rows, accelerator)
    seconds = time.perf_counter() - start

    predicted = {MODEL: [id_of[result["label"]] for result in results]}
    if len(names) > len(labels):
        allowed = [label for label, position in id_of.items() if position < len(labels)]
        predicted[RESTRICTED] = [id_of[max(allowed, key=result["scores"].get)] for result in results]
    named = dataset.about.get("embedder")
    embedder = Embedder(named, verify.device) if named else verify._embedder
    others, fitted = baselines(dataset.splits, split, embedder.embed_claims, len(labels))
    predicted |= others

    references = [row["label"] for row in rows]
    metric = FactVerification(keep_in_memory=True)
    found = {name: metric.compute(predictions=p, references=references, labels=labels) for name, p in predicted.items()}
    metrics = {
        "model": verify.model.name_or_path,
        "dataset": dataset.about,
        "split": split,
        "claims": len(rows),
        "labels": labels,
        "predicted_labels": names,
        "scores": found,
        "baselines_fitted": fitted,
        "warnings": _warnings(verify, dataset, split, id_of),
        "seconds": seconds,
    }
    if "claim-only" in predicted:
        ours, theirs = (resampled(references, predicted[name], len(labels))["f1"] for name in (MODEL, "claim-only"))
        gain = found[MODEL]["f1"] - found["claim-only"]["f1"]
        metrics["gain_over_claim_only"] = {"f1": gain, "interval": interval(ours - theirs)}
    predictions = [
        {"id": row["id"], "reference": labels[row["label"]], "prediction": names[position]} | result
        for row, position, result in zip(rows, predicted[MODEL], results, strict=True)
    ]
    return Evaluation(metrics, predictions)


def _label_ids(labels: list[str], known: list[str], label_map: Mapping[str, str]) -> dict[str, int]:
    """For each of the model's labels, the data's label that it counts as, or else an id past those."""
    matches: dict[str, list[int]] = {name: [] for name in known}
    for position, shares in enumerate(meanings(labels, known, label_map)):
        if len(shares) == 1:
            matches[known[min(shares)]].append(position)
    if not any(matches.values()):
        raise InputError(
            f"None of the labels {', '.join(labels)} is one of the model's ({', '.join(known)}): "
            f"say which is which, as in --label-map {labels[0]}={known[0]}."
        )
    extra = iter(range(len(labels), len(labels) + len(known)))
    # Of several that mean one class, such as false and pants-fire, the one that was asked for, then the plainest.
    asked = {claim_key(label) for label in label_map}
    return {
        name: min(own, key=lambda i: (claim_key(labels[i]) not in asked, len(labels[i]))) if own else next(extra)
        for name, own in matches.items()
    }


def _warnings(verify: Any, dataset: EvidenceDataset, split: str, id_of: dict[str, int]) -> list[str]:
    about, record = dataset.about, getattr(verify.model.config, CONFIG_KEY, None) or {}
    found = [about["warning"]] if about.get("warning") else []
    if never := [label for position, label in enumerate(dataset.labels) if position not in id_of.values()]:
        found.append(f"The model has no class for {', '.join(never)}, so it gets those claims wrong (see --label-map).")
    trained_on = record.get("training", {}).get("dataset", {})
    if "embedder" in about and "embedder" in trained_on:
        keys = ("top_k", "scope", "drop_fact_checks", "keep_repeats")
        changed = [key for key in keys if about[key] != trained_on.get(key)]
        if as_settings(about["embedder"]).contradicts(as_settings(trained_on["embedder"])):
            changed.append("embedder")
        if changed:
            found.append(f"The model was trained on evidence that was retrieved with another {', '.join(changed)}.")
    if "training" in record:
        seen = {claim_key(row["claim"]) for row in dataset.splits.get(TRAIN, [])}
        if count := sum(claim_key(row["claim"]) in seen for row in dataset.splits[split]):
            found.append(f"{count:,} of these claims are in the train split: a model trained on it has seen them.")
    return found
