"""A checkpoint's card. Every figure in it comes from an evaluation of these very weights."""

import json
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cards import CARD_NAME, card_text, earlier_cards
from ..data.records import Row
from ..evaluation.report import METRICS_NAME, PICTURE_NAME, with_interval
from ..files.results.report import public_name
from ..inference.batching import each
from ..inference.checkpoint_bundling import CORPUS_FOLDER, EMBEDDER_FOLDER
from ..inference.corpus import is_on_hub
from ..inference.errors import InputError
from ..inference.hub import Destination, explained, fetch_folder
from ..inference.sentences import unwrap
from ..storage import head_digest, write_json
from ..training.run_folder import EVALUATIONS, read_history
from .requirements import inference_requirements

_EVIDENCE = ["The harbour bridge opened to traffic in March 1932.", "Drivers pay a toll to cross it."]
_CLAIMS = ["The harbour bridge opened in the 1930s.", "Crossing the harbour bridge is free."]
_METRIC_NAMES = {"accuracy": "Accuracy", "precision": "Macro precision", "recall": "Macro recall", "f1": "Macro F1"}


@dataclass(frozen=True)
class CardOptions:
    license: str | None = None
    examples: Sequence[str] = ()
    evaluations: Sequence[Path] = ()


def write_model_card(verify: Any, folder: Path, there: Destination, options: CardOptions, tags: Sequence[str]) -> None:
    """`folder` holds the saved pipeline. The evaluations go there too, so that it can be published again from there."""
    record = json.loads((folder / "config.json").read_text())["derec"]
    origin, training, repository = Path(verify.model.name_or_path), record.get("training"), there.name
    header, body = earlier_cards(origin, there.card)
    found = _evaluations(verify, options.evaluations, record)
    pictures = []
    for number, (path, metrics) in enumerate(found.items(), 1):
        (copy := folder / EVALUATIONS / str(number)).mkdir(parents=True)
        write_json(copy / METRICS_NAME, without_paths(metrics))
        has_picture = (path / PICTURE_NAME).is_file() and shutil.copyfile(path / PICTURE_NAME, copy / PICTURE_NAME)
        pictures.append(f"{EVALUATIONS}/{number}/{PICTURE_NAME}" if has_picture else None)
    history = read_history(origin)
    validation = history.get("refitted_head") or history["epochs"][history["best_epoch"] - 1] if history else None
    base = training["model"] if training else public_name(verify.model.name_or_path)
    inputs = _examples(verify, record["corpus"], options.examples)

    header = {key: value for key, value in header.items() if key not in ("base_model", "model-index")}
    header |= {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": list(dict.fromkeys([*each(header.get("tags") or []), "fact-checking", "derec", *tags])),
        "widget": list(map(_widget, inputs, verify(inputs))),
    }
    header |= {"license": options.license} if options.license else {}
    header |= {"base_model": base} if "/" in base and base != repository else {}
    results = [_result(m["dataset"], m["split"], m["scores"]["model"]) for m in found.values()]
    if not results and validation and training:
        scores = {key: validation[f"validation_{key}"] for key in ("accuracy", "f1")}
        results = [_result(training["dataset"], "validation", scores)]
    header |= {"model-index": [{"name": repository.rpartition("/")[2], "results": results}]} if results else {}

    datasets = [metrics["dataset"] for metrics in found.values()] + ([training["dataset"]] if training else [])
    context = record | {
        "repository": repository,
        "base": base,
        "training": training,
        "train_claims": len(history.get("claims", {}).get("train", []))
        or (training and training["dataset"].get("counts", {}).get("train", {}).get("claims")),
        "top_k": verify._top_k,
        "warnings": list(dict.fromkeys(about["warning"] for about in datasets if about.get("warning"))),
        "requirements": inference_requirements(),
        "example": inputs[0],
        "evaluations": list(found.values()),
        "pictures": pictures,
        "with_interval": with_interval,
        "validation": validation,
        "is_nli": verify._settings.is_nli,
        "window": verify._format.window,
        "license": header.get("license"),
    }
    (folder / CARD_NAME).write_text(card_text(header, "model", context, body), encoding="utf-8")


def without_paths(value: Any) -> Any:
    """A record in which each local model is named by its folder alone."""
    if not isinstance(value, dict):
        return value
    name = value.get("model", "")
    local = isinstance(name, str) and name and not name.startswith((f"./{CORPUS_FOLDER}", f"./{EMBEDDER_FOLDER}"))
    return {key: without_paths(item) for key, item in value.items()} | ({"model": public_name(name)} if local else {})


def _evaluations(verify: Any, given: Sequence[Path], record: Row) -> dict[Path, Row]:
    """Those of these weights, in this input format, with no more sentences than the checkpoint will read."""
    own = Path(verify.model.name_or_path, EVALUATIONS)
    if not given and "training" in record and is_on_hub(verify.model.name_or_path):
        with explained(f"fetch the evaluations of {verify.model.name_or_path}"):
            own = fetch_folder(verify.model.name_or_path, EVALUATIONS)
    found = {}
    for folder in given or sorted(path.parent for path in own.rglob(METRICS_NAME)):
        try:
            metrics = json.loads((folder / METRICS_NAME).read_text())
            run = metrics["run_with"]
            same = (metrics["head"], run["input_format"]) == (head_digest(verify.model), record["input_format"])
            same &= run["most_sentences"] <= (record["top_k"] or run["most_sentences"])
            same &= run.get("reranker") == record["reranker"]
            same &= run.get("two_sided", False) == verify._calibration.two_sided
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


def _examples(verify: Any, corpus: str | None, claims: Sequence[str]) -> list[Row]:
    """Sentences are borrowed only from a corpus that is published in the same repository."""
    if not corpus:
        if claims:
            raise InputError("An example claim needs something to be checked against: give --corpus too.")
        return [{"claim": claim, "evidence": _EVIDENCE} for claim in _CLAIMS]
    if not claims and corpus.startswith("./"):
        claims = [unwrap(item["text"])[:200] for item in verify.index.search(_CLAIMS[0], k=2)]
    return [{"claim": claim} for claim in claims or _CLAIMS]


def _widget(given: Row, result: Row) -> Row:
    text = given["claim"] + (f"\n\nEvidence: {' '.join(given['evidence'])}" if "evidence" in given else "")
    ranked = sorted(result["scores"].items(), key=lambda pair: -pair[1])
    output = [{"label": label, "score": round(score, 6)} for label, score in ranked]
    return {"text": text, "example_title": given["claim"][:60], "output": output}


def _result(about: Row, split: str, scores: Row) -> Row:
    """A reduced set gets a name of its own, so that no leaderboard takes it for the benchmark."""
    reduced = bool(about.get("warning"))
    dataset = {
        "name": about["name"] + " (not the full benchmark)" * reduced,
        "type": about["name"].lower() + "-reduced" * reduced,
        "split": split,
    }
    return {
        "task": {"type": "text-classification", "name": "Fact verification"},
        "dataset": dataset | ({"config": about["config"]} if about.get("config") else {}),
        "metrics": [
            {"type": key, "name": name, "value": scores[key]} for key, name in _METRIC_NAMES.items() if key in scores
        ],
    }
