"""What could make an evaluation's scores misleading, as sentences for its reader."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ..checkpoints.folder import read_history
from ..data.labels import claim_hash
from ..data.loading import EvidenceDataset, evidence_texts
from ..data.records import TRAIN, VALIDATION, Row
from ..inference.checkpoint import read_record
from ..inference.checkpoint_calibration import read_report
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.claims import Claim
from ..inference.classifier_input import MAX_TOKENS
from ..inference.interfaces import Evidence, Result
from ..inference.presets import as_settings

_SAMPLED_CLAIMS = 32


def caveats(
    verifier: LoadedVerifier,
    dataset: EvidenceDataset,
    split: str,
    predictable: Collection[int],
    results: Sequence[Result],
) -> list[str]:
    """`predictable` holds the ids of the dataset's labels for which the model has a class."""
    about = dataset.about
    training = read_record(verifier.model.config).get("training")
    found = [about["warning"]] if about.get("warning") else []
    never = [label for number, label in enumerate(dataset.labels) if number not in predictable]
    if never:
        found.append(f"The model has no class for {', '.join(never)}, so it gets those claims wrong (see --label-map).")
    changed = training and _retrieval_changes(about, training.get("dataset", {}), training.get("joint", False))
    if changed:
        found.append(f"The model was trained on evidence that was retrieved with another {', '.join(changed)}.")
    counts = _claims_seen(Path(verifier.checkpoint), dataset, split, was_trained="dataset" in (training or {}))
    counts["have no evidence"] = sum(not result["evidence"] for result in results)
    if not verifier.settings.reranker:
        pairs = zip(dataset.splits[split], results, strict=True)
        cut = sum(len(result["evidence"]) < len(evidence_texts(row)) for row, result in pairs)
        counts["have more evidence than the model's top k, and it was cut"] = cut
    found += [f"{count:,} of these claims {what}." for what, count in counts.items() if count]
    found += reading_caveats(verifier, dataset, split, [(result["claim"], result["evidence"]) for result in results])
    if about.get("skipped"):
        found.append(f"{about['skipped']:,} malformed records were left out.")
    return found


def reading_caveats(
    verifier: LoadedVerifier, dataset: EvidenceDataset, split: str, retrieved: Sequence[tuple[str, Sequence[Evidence]]]
) -> list[str]:
    """Why the classifier reads less than its top k. `retrieved` has claims of the split, each with its evidence."""
    found = []
    top_k = verifier.settings.top_k
    held = dataset.about.get("top_k") or max(len(evidence_texts(row)) for row in dataset.splits[split])
    if top_k and 0 < held < top_k:
        found.append(f"The claims come with at most {held:,} sentences each, and the model's top k is {top_k:,}.")
    sentences = sum(len(evidence) for _, evidence in retrieved)
    inputs = (verifier.classifier.encode(claim, [item["text"] for item in evidence]) for claim, evidence in retrieved)
    fitting = sum(encoded.sentences_read for encoded in inputs)
    probe = verifier.classifier.probe
    fate = "count only by their words" if probe and probe.weighs_words else "are never read"
    if fitting < sentences / 2 and verifier.classifier.window <= MAX_TOKENS:  # `encode` fills no larger window
        found.append(
            f"The classifier's window holds only {fitting / len(retrieved):.1f} of a claim's "
            f"{sentences / len(retrieved):.1f} sentences on average, so most {fate}."
        )
    return found


def sampled_evidence(verifier: LoadedVerifier, rows: Sequence[Row]) -> list[tuple[str, Sequence[Evidence]]]:
    """For `reading_caveats`, where there are no results to take it from."""
    admitted = map(verifier.admit, rows[:: math.ceil(len(rows) / _SAMPLED_CLAIMS)])
    claims = verifier.retrieve([claim for claim in admitted if isinstance(claim, Claim)])
    return [(claim.text, claim.evidence) for claim in claims]


def _retrieval_changes(about: Row, trained_on: Row, is_joint: bool) -> list[str]:
    """The settings in which this dataset's retrieval differs from that of the dataset that the model learnt from."""
    if "embedder" not in about or "embedder" not in trained_on:
        return []
    keys = ("top_k", "scope", "drop_fact_checks", "keep_repeats")
    changed = [key for key in keys if about[key] != trained_on.get(key)]
    ours, theirs = as_settings(about["embedder"]), as_settings(trained_on["embedder"])
    # An embedder that was tuned with the model is known by its config or its folder: both are named after its weights.
    is_known = about["config"] == trained_on.get("config") or Path(ours.model).name == Path(theirs.model).name
    if ours.contradicts(theirs) or (is_joint and not is_known):
        changed.append("embedder")
    return changed


def _claims_seen(checkpoint: Path, dataset: EvidenceDataset, split: str, was_trained: bool) -> dict[str, int]:
    """How many of the split's claims had a part in making the model, by the part that they had."""
    evaluated = Counter(claim_hash(row["claim"]) for row in dataset.splits[split])

    def count(hashes: Iterable[str]) -> int:
        return sum(evaluated[claim] for claim in set(hashes))

    seen = read_history(checkpoint).get("claims")
    if seen is None:  # a checkpoint from the Hub does not say which claims it saw, so the train split stands in
        train = dataset.splits.get(TRAIN, []) if was_trained else []
        seen = {TRAIN: [claim_hash(row["claim"]) for row in train]}
    return {
        "were used to train the model, so its score is too high": count(seen[TRAIN]),
        "were used to choose the model's epoch": count(seen.get(VALIDATION, [])),
        "were used to calibrate the model": count(read_report(checkpoint).get("claim_hashes", [])),
    }
