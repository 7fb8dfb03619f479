"""A checkpoint's card. Every figure in it comes from an evaluation of these very weights."""

import json
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cards import CARD_NAME, card_text, earlier_cards, with_languages
from ..checkpoints.folder import EVALUATIONS, read_history
from ..checkpoints.identity import head_digest, public_name, without_paths
from ..data.records import Row
from ..evaluation.report import METRICS_NAME, PICTURE_NAME, with_interval
from ..inference.batching import items_of
from ..inference.checkpoint import CONFIG_KEY, CONFIG_NAME
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.corpus import is_on_hub
from ..inference.errors import InputError
from ..inference.hub import Destination, explained_failure, fetch_folder
from ..inference.interfaces import Result
from ..inference.sentences import unwrap
from ..storage import write_json
from .requirements import inference_requirements

_EVIDENCE = ["The harbour bridge opened to traffic in March 1932.", "Drivers pay a toll to cross it."]
_CLAIMS = ["The harbour bridge opened in the 1930s.", "Crossing the harbour bridge is free."]
_METRIC_NAMES = {"accuracy": "Accuracy", "precision": "Macro precision", "recall": "Macro recall", "f1": "Macro F1"}


@dataclass(frozen=True)
class CardOptions:
    license: str | None = None
    examples: Sequence[str] = ()
    evaluations: Sequence[Path] = ()


def write_model_card(
    verifier: LoadedVerifier, folder: Path, destination: Destination, options: CardOptions, tags: Sequence[str]
) -> None:
    """`folder` holds the saved pipeline. The evaluations go there too, so that it can be published again from there."""
    record = json.loads((folder / CONFIG_NAME).read_text())[CONFIG_KEY]
    training = record.get("training")
    origin = Path(verifier.checkpoint)
    repository = destination.name
    header, body = earlier_cards(origin, destination.card)
    evaluations = _evaluations(verifier, options.evaluations, record)
    history = read_history(origin)
    validation = _validation_scores(history)
    base = training["model"] if training else public_name(verifier.checkpoint)
    examples = _examples(verifier, record["corpus"], options.examples)

    header = {key: value for key, value in header.items() if key not in ("base_model", "model-index")}
    header |= {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": list(dict.fromkeys([*items_of(header.get("tags") or []), "fact-checking", "derec", *tags])),
        "widget": list(map(_widget, examples, verifier.verify(examples))),
    }
    header = with_languages(header, [verifier.settings.language])
    if options.license:
        header["license"] = options.license
    if "/" in base and base != repository:
        header["base_model"] = base
    results = [_result(found["dataset"], found["split"], found["scores"]["model"]) for found in evaluations.values()]
    if not results and validation and training:
        scores = {key: validation[f"validation_{key}"] for key in ("accuracy", "f1")}
        results = [_result(training["dataset"], "validation", scores)]
    if results:
        header["model-index"] = [{"name": repository.rpartition("/")[2], "results": results}]

    datasets = [metrics["dataset"] for metrics in evaluations.values()] + ([training["dataset"]] if training else [])
    context = record | {
        "repository": repository,
        "base": base,
        "training": training,
        "train_claims": _train_claims(history, training),
        "top_k": verifier.settings.effective_top_k,
        "warnings": list(dict.fromkeys(about["warning"] for about in datasets if about.get("warning"))),
        "requirements": inference_requirements(),
        "example": examples[0],
        "evaluations": list(evaluations.values()),
        "pictures": _copy_evaluations(evaluations, folder),
        "with_interval": with_interval,
        "validation": validation,
        "is_weighed": verifier.settings.weighing is not None,
        "is_nli": verifier.settings.is_nli,
        "window": verifier.classifier.window,
        "license": header.get("license"),
    }
    (folder / CARD_NAME).write_text(card_text(header, "model", context, body), encoding="utf-8")


def _validation_scores(history: Row) -> Row | None:
    """Those of the weights that training kept."""
    if not history:
        return None
    return dict(history.get("refitted_head") or history["epochs"][history["best_epoch"] - 1])


def _train_claims(history: Row, training: Row | None) -> int | None:
    """A checkpoint from the Hub has no history, but its record has the counts of its dataset."""
    counts = training["dataset"].get("counts", {}) if training else {}
    return len(history.get("claims", {}).get("train", [])) or counts.get("train", {}).get("claims")


def _copy_evaluations(evaluations: dict[Path, Row], folder: Path) -> list[str | None]:
    """Return the path in the repository of each one's picture, if it has one."""
    pictures: list[str | None] = []
    for number, (origin, metrics) in enumerate(evaluations.items(), 1):
        copy = folder / EVALUATIONS / str(number)
        copy.mkdir(parents=True)
        write_json(copy / METRICS_NAME, without_paths(metrics))
        if (origin / PICTURE_NAME).is_file():
            shutil.copyfile(origin / PICTURE_NAME, copy / PICTURE_NAME)
            pictures.append(f"{EVALUATIONS}/{number}/{PICTURE_NAME}")
        else:
            pictures.append(None)
    return pictures


def _evaluations(verifier: LoadedVerifier, given: Sequence[Path], record: Row) -> dict[Path, Row]:
    """Those of these weights, in this input format, with no more sentences than the checkpoint will read."""
    kept = Path(verifier.checkpoint, EVALUATIONS)
    if not given and "training" in record and is_on_hub(verifier.checkpoint):
        with explained_failure(f"fetch the evaluations of {verifier.checkpoint}"):
            kept = fetch_folder(verifier.checkpoint, EVALUATIONS)
    found = {}
    for folder in given or sorted(path.parent for path in kept.rglob(METRICS_NAME)):
        try:
            metrics = json.loads((folder / METRICS_NAME).read_text())
            run = metrics["run_with"]
            same = (metrics["head"], run["input_format"]) == (head_digest(verifier.model), record["input_format"])
            same &= run["most_sentences"] <= (record["top_k"] or run["most_sentences"])
            same &= run.get("reranker") == record["reranker"]
            same &= ("language" in run) == ("language" in record)
            same &= run.get("two_sided", False) == verifier.settings.calibration.two_sided
        except (KeyError, OSError, TypeError, ValueError):
            same = False
        problem = f"{folder} holds no evaluation of these weights and settings"
        if same:
            found[folder] = metrics
        elif given:
            raise InputError(f"{problem}: write one with `derec evaluate`.")
        else:
            warnings.warn(f"{problem}, so the card leaves it out", stacklevel=2)
    return found


def _examples(verifier: LoadedVerifier, corpus: str | None, claims: Sequence[str]) -> list[Row]:
    """Sentences are borrowed only from a corpus that is published in the same repository."""
    if not corpus:
        if claims:
            raise InputError("An example claim needs something to be checked against: give --corpus too.")
        return [{"claim": claim, "evidence": _EVIDENCE} for claim in _CLAIMS]
    if not claims and corpus.startswith("./") and verifier.index is not None:
        claims = [unwrap(item["text"])[:200] for item in verifier.index.search([_CLAIMS[0]], 2)[0]]
    return [{"claim": claim} for claim in claims or _CLAIMS]


def _widget(given: Row, result: Result) -> Row:
    text = given["claim"] + (f"\n\nEvidence: {' '.join(given['evidence'])}" if "evidence" in given else "")
    ranked = sorted(result["scores"].items(), key=lambda pair: -pair[1])
    output = [{"label": label, "score": round(score, 6)} for label, score in ranked]
    return {"text": text, "example_title": given["claim"][:60], "output": output}


def _result(about: Row, split: str, scores: Row) -> Row:
    """A reduced set gets a name of its own, so that no leaderboard takes it for the benchmark."""
    reduced = bool(about.get("warning"))
    dataset = {
        "name": about["name"] + (" (not the full benchmark)" if reduced else ""),
        "type": about["name"].lower() + ("-reduced" if reduced else ""),
        "split": split,
    }
    return {
        "task": {"type": "text-classification", "name": "Fact verification"},
        "dataset": dataset | ({"config": about["config"]} if about.get("config") else {}),
        "metrics": [
            {"type": key, "name": name, "value": scores[key]} for key, name in _METRIC_NAMES.items() if key in scores
        ],
    }
