"""Run the pipeline itself over a split, so that what is scored is what users get."""

import time
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..data.labels import claim_hash, label_key, meanings
from ..data.loading import EvidenceDataset, evidence_texts
from ..data.records import TRAIN, VALIDATION, Row, Source
from ..inference.calibration import BELOW_THRESHOLD
from ..inference.checkpoint import CONFIG_KEY, nli_label
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.presets import as_settings
from ..inference.reranker import CANDIDATES
from ..processes import shared_map
from ..storage import head_digest
from ..training.run_folder import read_history
from .baselines import baselines
from .calibrate import calibrated_on
from .calibration import trust
from .metric import FactVerification, interval, resampled

MODEL, RESTRICTED = "model", "model, held to the data's labels"


@dataclass
class Evaluation:
    metrics: Row
    predictions: list[Row]


def evaluate(
    verify: Any,
    dataset: EvidenceDataset,
    split: str,
    accelerator: Any,
    label_map: Mapping[str, str] | None = None,
    skip_malformed: bool = False,
) -> Evaluation:
    label_map = label_map or {}
    meanings(dataset.labels, verify.labels, label_map)  # checks the map
    dataset, label_map = _merged(usable_claims(verify, dataset, split, skip_malformed), label_map)
    rows, labels = dataset.splits[split], dataset.labels
    id_of = _label_ids(labels, verify.labels, label_map)
    names = labels + [label for label, position in id_of.items() if position >= len(labels)]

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
        "head": head_digest(verify.model),
        "run_with": {
            "input_format": verify._format.name,
            "most_sentences": max(len(result["evidence"]) for result in results),
            "dtype": str(verify.model.dtype).removeprefix("torch."),
            "reranker": verify._settings.reranker,
            "two_sided": verify._calibration.two_sided,
            "labels": {label: names[position] for label, position in id_of.items()},
        },
        "dataset": dataset.about,
        "split": split,
        "claims": len(rows),
        "labels": labels,
        "predicted_labels": names,
        "scores": found,
        "calibration": _trust(verify, results, np.equal(predicted[MODEL], references)),
        "baselines_fitted": fitted,
        "warnings": _warnings(verify, dataset, split, id_of, results),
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


def _trust(verify: Any, results: list[Row], right: np.ndarray) -> Row:
    """An NLI model's verdict without evidence is fixed, and is left out unless there is no other."""
    asked = np.array([bool(result["evidence"]) or not verify._settings.is_nli for result in results])
    asked |= not asked.any()
    has_threshold = verify._postprocess_params.get("threshold", verify._calibration.threshold)
    answered = np.array([BELOW_THRESHOLD not in result["doubts"] for result in results])[asked]
    scores = np.array([result["score"] for result in results])
    return trust(scores[asked], right[asked], answered if has_threshold else None)


def usable_claims(verify: Any, dataset: EvidenceDataset, split: str, skip: bool) -> EvidenceDataset:
    """Check every claim before any time is spent on the first."""
    if verify._reranker and (given := dataset.about.get("top_k", CANDIDATES)) < CANDIDATES:
        message = f"The reranker gets {given} sentences here and {CANDIDATES} from a search"
        warnings.warn(f"{message}: build the dataset with --top-k {CANDIDATES}", stacklevel=2)
    source = Source("", "", [], {}, skipped=dataset.about.get("skipped", 0))
    rows = []
    for row in dataset.splits[split]:
        if reason := getattr(verify._check(row, None), "reason", None):
            source.refuse(f"the claim {row['id']}", reason, skip)
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"No claim of the {split} split can be used: mend those that are named above.")
    return replace(dataset, splits=dataset.splits | {split: rows}, about=dataset.about | {"skipped": source.skipped})


def _merged(dataset: EvidenceDataset, label_map: Mapping[str, str]) -> tuple[EvidenceDataset, dict[str, str]]:
    """Labels that the user maps to one class of the model become one label."""
    target = {label_key(label): nli_label(label_key(name)) for label, name in label_map.items()}
    groups: dict[Any, list[str]] = {}
    for position, label in enumerate(dataset.labels):
        groups.setdefault(target.get(label_key(label), position), []).append(label)
    labels = [" or ".join(group) for group in groups.values()]
    new_id = {dataset.labels.index(label): i for i, group in enumerate(groups.values()) for label in group}
    splits = {name: [row | {"label": new_id[row["label"]]} for row in rows] for name, rows in dataset.splits.items()}
    stated = {label: key for label, key in zip(labels, groups, strict=True) if isinstance(key, str)}
    return EvidenceDataset(labels, splits, dataset.about), stated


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
    return {
        name: min(own, key=lambda i: (labels[i] not in label_map, labels[i] != name, len(labels[i])))
        if own
        else next(extra)
        for name, own in matches.items()
    }


def _warnings(
    verify: Any, dataset: EvidenceDataset, split: str, id_of: dict[str, int], results: list[Row]
) -> list[str]:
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
    rows = dataset.splits[split]
    # A checkpoint from the Hub does not say which claims it saw, so the train split stands in for them.
    train = [claim_hash(row["claim"]) for row in dataset.splits.get(TRAIN, []) if "training" in record]
    seen = read_history(Path(verify.model.name_or_path)).get("claims", {TRAIN: train})
    hashes = Counter(claim_hash(row["claim"]) for row in rows)
    found_less = (len(ours["evidence"]) < len(evidence_texts(row)) for row, ours in zip(rows, results, strict=True))
    calibrated = set(calibrated_on(verify.model.name_or_path))
    counts = {
        "were used to train the model, so its score is too high": sum(hashes[h] for h in set(seen[TRAIN])),
        "were used to choose the model's epoch": sum(hashes[h] for h in set(seen.get(VALIDATION, []))),
        "were used to calibrate the model": sum(hashes[h] for h in calibrated),
        "have no evidence": sum(not result["evidence"] for result in results),
        "have more evidence than the model's top k, and it was cut": 0 if verify._reranker else sum(found_less),
    }
    found += [f"{count:,} of these claims {what}." for what, count in counts.items() if count]
    return found + ([f"{about['skipped']:,} malformed records were left out."] if about.get("skipped") else [])
