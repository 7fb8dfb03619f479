"""From a dataset to a checkpoint that records how to use it and how it was made."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.labels import claim_hash, stratified_split
from ..data.loading import EvidenceDataset, evidence_texts
from ..data.records import TRAIN, VALIDATION, Row
from ..evaluation.calibration import fit_calibration
from ..inference.calibration import Calibration
from ..inference.checkpoint import CONFIG_KEY, CheckpointSettings
from ..inference.claims import require_claim
from ..inference.classifier import Classifier
from ..inference.classifier_input import InputFormat
from ..inference.corpus import is_on_hub, locate_corpus
from ..inference.errors import InputError
from ..inference.index import is_index
from ..processes import shared_map, start_accelerator
from .backbone import load_backbone, pinned
from .head import refit_head
from .learner import Example
from .loop import Loop
from .run_folder import RunFolder, require_run_place
from .settings import RunOptions, TrainingSettings


def train(
    dataset: EvidenceDataset,
    output: Path,
    settings: TrainingSettings,
    options: RunOptions,
    report: Callable[[str], None],
) -> Row:
    """Train, or resume an unfinished run of the same settings and data. Return the run's history."""
    require_run_place(output, options.overwrite)
    splits = _splits(dataset, report)
    corpus = options.corpus and _corpus_name(options.corpus)
    accelerator = _accelerator(output, settings, options)
    settings = pinned(settings)
    model, tokenizer, input_format = load_backbone(settings, dataset.labels)
    if options.gradient_checkpointing:
        if not model.supports_gradient_checkpointing:
            raise InputError(f"{settings.model} has no gradient checkpointing: leave that option out.")
        model.activation_checkpointing_enable()
        model.disable_input_require_grads()  # or gradients would pass through the frozen layers
    classifier = Classifier(model, tokenizer)
    layout = InputFormat(input_format, tokenizer, classifier.window)
    examples = [[_example(row, layout) for row in rows] for rows in splits]

    settings = replace(settings, input_format=input_format, mixed_precision=accelerator.mixed_precision)
    identity = asdict(settings) | {"data": dataset.digest(TRAIN, VALIDATION)}
    folder = RunFolder(
        output, identity, options.save_every, sum(p.nbytes for p in model.parameters() if p.requires_grad)
    )
    loop = Loop(classifier, examples[0], examples[1], settings, accelerator, report)
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        loop.resume(folder.load_state(options.overwrite))
        accelerator.init_trackers("derec", {key: str(value) for key, value in identity.items()})
        try:
            progress = loop.run(folder)
        finally:
            for tracker in accelerator.trackers:
                tracker.finish()
        history: Row = {"best_epoch": progress.best_epoch, "epochs": progress.epochs, "seconds": progress.seconds}
        if settings.refit_head:
            so_far = progress.epochs[progress.best_epoch - 1]["validation_f1"]
            history["refitted_head"] = found = refit_head(classifier, examples[0], examples[1], so_far, accelerator)
            report(
                f"Refitted the head: validation macro-F1 {found['validation_f1']:.1%}"
                if found
                else "The head stays as training left it"
            )
        seen = ([claim_hash(row["claim"]) for row in rows] for rows in splits)
        history["claims"] = dict(zip((TRAIN, VALIDATION), seen, strict=True))
        about = dataset.about
        usage = CheckpointSettings(input_format, dataset.labels, about.get("embedder"), about.get("top_k"), corpus)
        calibration = asdict(_calibration(classifier, examples[1], dataset.labels, accelerator))
        usage = replace(usage, calibration=calibration, least_similarity=about.get("least_similarity"))
        training = identity | {"dataset": about, "best_epoch": progress.best_epoch}
        setattr(model.config, CONFIG_KEY, asdict(usage) | {"training": training})
        if accelerator.is_main_process:
            folder.finish(model, tokenizer, history)
    accelerator.wait_for_everyone()
    return history


def _calibration(classifier: Classifier, validation: list[Example], labels: list[str], accelerator: Any) -> Calibration:
    inputs, targets = zip(*validation, strict=True)
    logits = shared_map(lambda own: classifier.logits(own).tolist(), inputs, accelerator)
    return fit_calibration(np.array(logits), np.array(targets), labels)


def _splits(dataset: EvidenceDataset, report: Callable[[str], None]) -> tuple[list[Row], list[Row]]:
    rows, held = dataset.splits.get(TRAIN, []), dataset.splits.get(VALIDATION, [])
    if len({row["label"] for row in rows}) < 2:
        raise InputError(f"Training needs a train split with two or more labels, and {dataset.about['name']} has none.")
    if not held:
        places = stratified_split([row["claim"] for row in rows], [row["label"] for row in rows], (9, 1, 0), seed=0)
        rows, held = ([r for r, own in zip(rows, places, strict=True) if own == split] for split in (TRAIN, VALIDATION))
        if not held:
            raise InputError("There are too few claims to hold any out for validation: add more.")
        report(f"There is no validation split, so {len(held):,} claims of train are held out as one")
    return rows, held


def _example(row: Row, layout: InputFormat) -> Example:
    try:
        return layout.encode(require_claim(row["claim"]), evidence_texts(row)), row["label"]
    except InputError as error:
        raise InputError(f"Cannot train on the claim {row['id']}: {error}.") from None


def _corpus_name(corpus: str) -> str:
    if not is_index(path := locate_corpus(corpus)):
        raise InputError(f"The corpus {corpus!r} is not an index: make one with `derec index`.")
    return corpus if is_on_hub(corpus) else str(path.absolute())


def _accelerator(output: Path, settings: TrainingSettings, options: RunOptions) -> Any:
    from accelerate.tracking import get_available_trackers

    available = [str(name) for name in get_available_trackers()]
    if missing := [name for name in options.report_to or [] if isinstance(name, str) and name not in available]:
        raise InputError(f"The tracker {missing[0]!r} is not installed: install it, or choose from {available}.")
    trackers = {"log_with": options.report_to, "project_dir": output / "logs"} if options.report_to else {}
    return start_accelerator(options.device, settings.mixed_precision, **trackers)
