"""Run the verifier itself over a split, so that what is scored is what users get."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from accelerate import Accelerator
from tqdm.auto import tqdm

from ..checkpoints.identity import head_digest
from ..data.labels import label_key, meanings, negatives_as_one, single_classes
from ..data.loading import EvidenceDataset
from ..data.records import Row, skip_or_refuse
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.claims import Refusal
from ..inference.embedder import Embedder
from ..inference.errors import InputError
from ..inference.interfaces import Result
from ..inference.labels import BELOW_THRESHOLD, nli_label
from ..inference.settings import RERANKER_CANDIDATES, Settings, language_entry
from ..inference.verifier import Verifier
from ..processes import shared_map
from .baselines import baselines
from .calibration import reliability
from .caveats import caveats
from .metric import FactVerification, interval, resampled

MODEL, RESTRICTED = "model", "model, held to the data's labels"


@dataclass
class Evaluation:
    metrics: Row
    predictions: list[Row]


def evaluate(
    verifier: LoadedVerifier,
    dataset: EvidenceDataset,
    split: str,
    accelerator: Accelerator,
    label_map: Mapping[str, str] | None = None,
    skip_malformed: bool = False,
) -> Evaluation:
    settings = verifier.settings
    meanings(dataset.labels, settings.labels, label_map or {})  # refuses a mistake in the map
    dataset = usable_claims(verifier, dataset, split, skip_malformed)
    dataset, label_map = _merged(dataset, negatives_as_one(dataset.labels, settings.labels, label_map or {}))
    rows, labels = dataset.splits[split], dataset.labels
    id_of = _label_ids(labels, settings.labels, label_map)
    names = labels + [label for label, number in id_of.items() if number >= len(labels)]

    start = time.perf_counter()
    results = _verify(verifier, rows, accelerator)
    seconds = time.perf_counter() - start

    predicted = {MODEL: _likeliest_ids(results, id_of)}
    if len(names) > len(labels):
        in_data = {label: number for label, number in id_of.items() if number < len(labels)}
        predicted[RESTRICTED] = _likeliest_ids(results, in_data)
    datasets_embedder = dataset.about.get("embedder")
    embedder = Embedder(datasets_embedder, verifier.model.device) if datasets_embedder else verifier.embedder
    by_baselines, how_fitted = baselines(dataset.splits, split, embedder.embed_claims, len(labels))
    predicted |= by_baselines

    references = [row["label"] for row in rows]
    metric = FactVerification(keep_in_memory=True)
    scores = {
        name: metric.compute(predictions=ids, references=references, labels=labels) for name, ids in predicted.items()
    }
    metrics = {
        "model": verifier.checkpoint,
        "head": head_digest(verifier.classifier),
        "run_with": {
            **language_entry(settings.language),
            "input_format": settings.input_format,
            "most_sentences": max(len(result["evidence"]) for result in results),
            "dtype": str(verifier.model.dtype).removeprefix("torch."),
            **({"quick": True} if settings.quick else {}),
            **({"certain_findings": True} if settings.certain_findings else {}),
            "reranker": settings.reranker,
            "two_sided": settings.calibration.two_sided,
            "labels": {label: names[number] for label, number in id_of.items()},
        },
        "dataset": dataset.about,
        "split": split,
        "claims": len(rows),
        "labels": labels,
        "predicted_labels": names,
        "scores": scores,
        "calibration": _reliability(settings, results, np.equal(predicted[MODEL], references)),
        "baselines_fitted": how_fitted,
        "warnings": caveats(verifier, dataset, split, set(id_of.values()), results),
        "seconds": seconds,
    }
    if "claim-only" in predicted:
        ours, theirs = (resampled(references, predicted[name], len(labels))["f1"] for name in (MODEL, "claim-only"))
        gain = scores[MODEL]["f1"] - scores["claim-only"]["f1"]
        metrics["gain_over_claim_only"] = {"f1": gain, "interval": interval(ours - theirs)}
    predictions = [
        {"id": row["id"], "reference": labels[row["label"]], "prediction": names[number], **result}
        for row, number, result in zip(rows, predicted[MODEL], results, strict=True)
    ]
    return Evaluation(metrics, predictions)


def usable_claims(verifier: Verifier, dataset: EvidenceDataset, split: str, skip: bool) -> EvidenceDataset:
    """Check every claim before any time is spent on the first."""
    retrieved = dataset.about.get("top_k", RERANKER_CANDIDATES)
    if verifier.settings.reranker and retrieved < RERANKER_CANDIDATES:
        message = f"The reranker gets {retrieved} sentences here and {RERANKER_CANDIDATES} from a search"
        warnings.warn(f"{message}: build the dataset with --top-k {RERANKER_CANDIDATES}", stacklevel=2)
    rows = []
    for row in dataset.splits[split]:
        admitted = verifier.admit(row)
        if isinstance(admitted, Refusal):
            skip_or_refuse(f"the claim {row['id']}", admitted.reason, skip)
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"No claim of the {split} split can be used: mend those that are named above.")
    skipped = dataset.about.get("skipped", 0) + len(dataset.splits[split]) - len(rows)
    return replace(dataset, splits=dataset.splits | {split: rows}, about=dataset.about | {"skipped": skipped})


def _verify(verifier: Verifier, rows: list[Row], accelerator: Accelerator) -> list[Result]:
    hidden = None if accelerator.is_main_process else True

    def verify_share(share: Sequence[Row]) -> list[Result]:
        return list(tqdm(verifier.verify(share), "Evaluating", len(share), unit="claim", disable=hidden, smoothing=0))

    return shared_map(verify_share, rows, accelerator)


def _likeliest_ids(results: Sequence[Result], id_of: Mapping[str, int]) -> list[int]:
    """For each result, the id of the likeliest label among those in `id_of`."""
    return [id_of[max(id_of, key=result["scores"].__getitem__)] for result in results]


def _reliability(settings: Settings, results: Sequence[Result], right: np.ndarray) -> Row:
    """A verdict that the classifier was not asked for says nothing about it, and counts only if there is no other."""
    counted = np.array([settings.asks_classifier(result["evidence"]) for result in results])
    if not counted.any():
        counted[:] = True
    scores = np.array([result["score"] for result in results])
    answered = np.array([BELOW_THRESHOLD not in result["doubts"] for result in results])
    return reliability(scores[counted], right[counted], answered[counted] if settings.effective_threshold else None)


def _merged(dataset: EvidenceDataset, label_map: Mapping[str, str]) -> tuple[EvidenceDataset, dict[str, str]]:
    """Labels that the user maps to one class of the model become one label. Return the map for the new labels too."""
    class_of = {label_key(label): nli_label(label_key(name)) for label, name in label_map.items()}
    groups: dict[str | int, list[str]] = {}  # by the class that they are mapped to, or else by their own id
    for number, label in enumerate(dataset.labels):
        groups.setdefault(class_of.get(label_key(label), number), []).append(label)
    labels = [" or ".join(group) for group in groups.values()]
    new_id = {dataset.labels.index(label): i for i, group in enumerate(groups.values()) for label in group}
    splits = {name: [row | {"label": new_id[row["label"]]} for row in rows] for name, rows in dataset.splits.items()}
    new_map = {label: key for label, key in zip(labels, groups, strict=True) if isinstance(key, str)}
    return EvidenceDataset(labels, splits, dataset.about), new_map


def _label_ids(labels: list[str], known: list[str], label_map: Mapping[str, str]) -> dict[str, int]:
    """For each of the model's labels, the id of the data's label that it counts as, or else an id past those."""
    matches: dict[str, list[int]] = {name: [] for name in known}
    for number, model_class in single_classes(labels, known, label_map).items():
        matches[known[model_class]].append(number)
    if not any(matches.values()):
        raise InputError(
            f"None of the labels {', '.join(labels)} is one of the model's ({', '.join(known)}): "
            f"say which is which, as in --label-map {labels[0]}={known[0]}."
        )
    spare_ids = iter(range(len(labels), len(labels) + len(known)))
    id_of = {}
    for name, numbers in matches.items():
        # Several labels may mean one class, as false and pants-fire do. The class then counts as the label that the
        # user mapped to it, or else the one of its own name, or else the shortest.
        ranked = [(labels[n] not in label_map, labels[n] != name, len(labels[n]), n) for n in numbers]
        id_of[name] = min(ranked)[-1] if ranked else next(spare_ids)
    return id_of
