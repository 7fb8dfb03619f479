"""A checkpoint's card. Every figure in it comes from an evaluation of these very weights."""

import json
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cards import CARD_NAME, card_text, earlier_cards, with_languages
from ..checkpoints.folder import EVALUATIONS, read_history, validation_scores
from ..checkpoints.identity import head_digest, public_name, without_paths
from ..data.card import is_chosen_from_ruling
from ..data.records import Row
from ..evaluation.report import METRICS_NAME, PICTURE_NAME, with_interval
from ..inference.batching import items_of
from ..inference.checkpoint import CONFIG_KEY, CONFIG_NAME, derives_from_shipped, read_record
from ..inference.checkpoint_calibration import read_report
from ..inference.checkpoint_licences import LICENCE_KEYS, weights_licence
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.corpus import is_on_hub
from ..inference.errors import InputError
from ..inference.hub import Destination, explained_failure, fetch_folder
from ..inference.interfaces import Result
from ..inference.sentences import unwrap
from ..storage import write_json
from .card_header import listed_datasets, model_index
from .requirements import inference_requirements

_EVIDENCE = ["The harbour bridge opened to traffic in March 1932.", "Drivers pay a toll to cross it."]
_CLAIMS = ["The harbour bridge opened in the 1930s.", "Crossing the harbour bridge is free."]
_CHECKER_SETTINGS = ("revision", "epochs", "batch_size", "learning_rate", "rank", "seed", "mixed_precision")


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
    trained_on = training and training.get("dataset")  # a checker's texts come from no dataset of ours
    is_checker = verifier.settings.is_checker
    origin = Path(verifier.checkpoint)
    repository = destination.name
    header, body = earlier_cards(origin, destination.card)
    evaluations = _evaluations(verifier, options.evaluations, record)
    history = read_history(origin)
    validation = validation_scores(history)
    base = training["model"] if training else record.get("base_model") or public_name(verifier.checkpoint)
    examples = _examples(verifier, record["corpus"], options.examples)

    listed = listed_datasets(header, trained_on)
    header = {key: value for key, value in header.items() if key not in ("base_model", "datasets", "model-index")}
    header |= {
        "library_name": "transformers",
        "pipeline_tag": "token-classification" if is_checker else "text-classification",
        "tags": list(dict.fromkeys([*items_of(header.get("tags") or []), "fact-checking", "derec", *tags])),
        "widget": list(map(_widget, examples, verifier.verify(examples))),
    }
    if is_checker:  # the Hub's widget for it shows entities, not verdicts
        del header["widget"]
    header = with_languages(header, [verifier.settings.language])
    header = _with_licence(header, options.license, record)
    if listed:
        header["datasets"] = listed
    if "/" in base and base != repository:
        header["base_model"] = base
    results = [(found["dataset"], found["split"], found["scores"]["model"]) for found in evaluations.values()]
    if not results and validation and training:
        scores = {
            key: validation[f"validation_{key}"] for key in ("accuracy", "f1") if f"validation_{key}" in validation
        }
        results = [(training["dataset"], "validation", scores)]
    if results:
        header["model-index"] = model_index(repository, results)

    datasets = [metrics["dataset"] for metrics in evaluations.values()] + ([trained_on] if trained_on else [])
    context = record | {
        "repository": repository,
        "base": base,
        "training": training,
        "trained_on": trained_on or {},
        "labels": verifier.settings.labels,
        "is_checker": is_checker,
        "is_lettucedetect": verifier.checker and verifier.checker.is_lettucedetect,
        "from_shipped": verifier.checker and derives_from_shipped(read_record(verifier.checker.model.config)),
        "held_out": history.get("validation"),
        "training_settings": _settings_that_counted(training or {}),
        "train_claims": _count_claims(history, training, "train"),
        "top_k": verifier.settings.effective_top_k,
        "warnings": list(dict.fromkeys(about["warning"] for about in datasets if about.get("warning"))),
        "requirements": inference_requirements(),
        "example": examples[0],
        "evaluations": list(evaluations.values()),
        "pictures": _copy_evaluations(evaluations, folder),
        "with_interval": with_interval,
        "validation": validation,
        "is_nli": verifier.settings.is_nli,
        "probe": verifier.classifier.probe,
        "window": verifier.classifier.window,
        "license": _licence_name(header),
        "base_license": _licence_name(record.get("base_license", {})),
        "calibration_claims": read_report(folder).get("claims") or _validation_claims(history, record),
        "from_ruling": any(is_chosen_from_ruling(d.get("benchmark"), d.get("counts", {})) for d in datasets),
        "cites_benchmark": any(about.get("benchmark") for about in datasets),
    }
    (folder / CARD_NAME).write_text(card_text(header, "model", context, body), encoding="utf-8")


def _settings_that_counted(training: Row) -> Row:
    if "texts" in training:
        return {key: training[key] for key in _CHECKER_SETTINGS}
    unused = ["model", "dataset", "data", "input_format"] + (
        [] if training.get("joint") else ["retriever_learning_rate"]
    )
    counted = {key: value for key, value in training.items() if key not in unused and value not in (None, {})}
    if training.get("epochs") == 0:
        return {
            key: value
            for key, value in counted.items()
            if key in ("revision", "epochs", "refit_head", "probe", "probe_words")
        }
    return counted


def _with_licence(header: Row, given: str | None, record: Row) -> Row:
    """The user's choice, else what an earlier card states, else what came with the weights."""
    stated = {key: header[key] for key in LICENCE_KEYS if key in header}
    terms = stated if header.get("license") else weights_licence(record)
    if given and given != terms.get("license"):
        terms = {"license": given}
    return {key: value for key, value in header.items() if key in terms or key not in LICENCE_KEYS} | terms


def _licence_name(terms: Row) -> object:
    """One that is not on the Hub's list has the id "other", and a name beside it."""
    return terms.get("license_name") or terms.get("license")


def _count_claims(history: Row, training: Row | None, split: str) -> int | None:
    """A checkpoint from the Hub has no history, but its record has the counts of its dataset."""
    counts = training.get("dataset", {}).get("counts", {}) if training else {}
    return len(history.get("claims", {}).get(split, [])) or counts.get(split, {}).get("claims")


def _validation_claims(history: Row, record: Row) -> int | None:
    """How many claims training fitted its temperature on. Only a later calibration aims at an accuracy."""
    training = record.get("training")
    if "dataset" not in (training or {}) or (record.get("calibration") or {}).get("accuracy") is not None:
        return None
    return _count_claims(history, training, "validation")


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
            kept = fetch_folder(verifier.checkpoint, EVALUATIONS, **verifier.download)
    found = {}
    for folder in given or sorted(path.parent for path in kept.rglob(METRICS_NAME)):
        try:
            metrics = json.loads((folder / METRICS_NAME).read_text())
            run = metrics["run_with"]
            same = metrics["head"] == head_digest(verifier.classifier)
            same &= run["input_format"] == record["input_format"]
            same &= run["most_sentences"] <= (record["top_k"] or run["most_sentences"])
            same &= run.get("reranker") == record["reranker"]
            same &= not run.get("quick")
            same &= ("language" in run) == ("language" in record)
            same &= ("certain_findings" in run) == ("certain_findings" in record)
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
