"""From a dataset to a checkpoint that records how to use it and how it was made."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from transformers import PreTrainedModel

from ..data.labels import claim_hash, stratified_split
from ..data.loading import EvidenceDataset, evidence_texts
from ..data.records import TRAIN, VALIDATION, Row
from ..evaluation.calibration import fit_calibration
from ..inference.calibration import Calibration
from ..inference.checkpoint import CONFIG_KEY
from ..inference.claims import require_claim
from ..inference.classifier import Classifier
from ..inference.corpus import is_on_hub, locate_corpus
from ..inference.errors import InputError
from ..inference.index import is_index
from ..inference.index_embedder import require_reads
from ..inference.index_store import Store
from ..inference.language_warning import LanguageWatch
from ..inference.languages import ENGLISH
from ..inference.settings import Settings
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
    language: str = ENGLISH,
) -> Row:
    """Train, or resume an unfinished run of the same settings and data. Return the run's history."""
    require_run_place(output, options.overwrite)
    train_rows, validation_rows = _splits(dataset, report)
    corpus = options.corpus and _corpus_name(options.corpus, language)
    LanguageWatch().look(language, [[row["claim"] for row in train_rows]])
    accelerator = _accelerator(output, settings, options)
    settings = pinned(settings)
    model, tokenizer, input_format = load_backbone(settings, dataset.labels)
    if options.gradient_checkpointing:
        _enable_checkpointing(model)
    classifier = Classifier(model, tokenizer, input_format)
    examples = [_example(row, classifier) for row in train_rows]
    validation = [_example(row, classifier) for row in validation_rows]

    settings = replace(settings, input_format=input_format, mixed_precision=accelerator.mixed_precision)
    identity = asdict(settings) | {"data": dataset.digest(TRAIN, VALIDATION)}
    trained_bytes = sum(weight.nbytes for weight in model.parameters() if weight.requires_grad)
    folder = RunFolder(output, identity, options.save_every, trained_bytes)
    loop = Loop(classifier, examples, validation, settings, accelerator, report)
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        loop.resume(folder.load_state(options.overwrite))
        with _tracking(accelerator, identity):
            progress = loop.run(folder)
        history: Row = {"best_epoch": progress.best_epoch, "epochs": progress.epochs, "seconds": progress.seconds}
        if settings.refit_head:
            so_far = progress.epochs[progress.best_epoch - 1]["validation_f1"]
            refitted = refit_head(classifier, examples, validation, so_far, accelerator)
            history["refitted_head"] = refitted
            if refitted:
                report(f"Refitted the head: validation macro-F1 {refitted['validation_f1']:.1%}")
            else:
                report("The head stays as training left it")
        history["claims"] = {
            TRAIN: [claim_hash(row["claim"]) for row in train_rows],
            VALIDATION: [claim_hash(row["claim"]) for row in validation_rows],
        }
        embedder = dataset.embedder_for(language)
        usage = Settings(
            input_format=input_format,
            labels=dataset.labels,
            language=language,
            calibration=_calibration(classifier, validation, dataset.labels, accelerator),
            recorded_embedder=embedder,
            recorded_corpus=corpus,
            least_similarity=dataset.about.get("least_similarity") if embedder else None,
            top_k=dataset.about.get("top_k"),
        )
        training = identity | {"dataset": dataset.about, "best_epoch": progress.best_epoch}
        setattr(model.config, CONFIG_KEY, usage.as_record() | {"training": training})
        if accelerator.is_main_process:
            folder.finish(classifier, history)
    accelerator.wait_for_everyone()
    return history


def _enable_checkpointing(model: PreTrainedModel) -> None:
    if not model.supports_gradient_checkpointing:
        raise InputError(f"{model.name_or_path} has no gradient checkpointing: leave that option out.")
    model.activation_checkpointing_enable()
    model.disable_input_require_grads()  # or gradients would pass through the frozen layers


@contextmanager
def _tracking(accelerator: Accelerator, identity: Row) -> Iterator[None]:
    accelerator.init_trackers("derec", {key: str(value) for key, value in identity.items()})
    try:
        yield
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()


def _calibration(
    classifier: Classifier, validation: list[Example], labels: list[str], accelerator: Accelerator
) -> Calibration:
    inputs, targets = zip(*validation, strict=True)
    logits = shared_map(lambda share: classifier.logits(share).tolist(), inputs, accelerator)
    return fit_calibration(np.array(logits), np.array(targets), labels)


def _splits(dataset: EvidenceDataset, report: Callable[[str], None]) -> tuple[list[Row], list[Row]]:
    rows, held = dataset.splits.get(TRAIN, []), dataset.splits.get(VALIDATION, [])
    if len({row["label"] for row in rows}) < 2:
        raise InputError(f"Training needs a train split with two or more labels, and {dataset.about['name']} has none.")
    if not held:
        places = stratified_split([row["claim"] for row in rows], [row["label"] for row in rows], (9, 1, 0), seed=0)
        held = [row for row, place in zip(rows, places, strict=True) if place == VALIDATION]
        rows = [row for row, place in zip(rows, places, strict=True) if place == TRAIN]
        if not held:
            raise InputError("There are too few claims to hold any out for validation: add more.")
        report(f"There is no validation split, so {len(held):,} claims of train are held out as one")
    return rows, held


def _example(row: Row, classifier: Classifier) -> Example:
    try:
        return classifier.encode(require_claim(row["claim"]), evidence_texts(row)), row["label"]
    except InputError as error:
        raise InputError(f"Cannot train on the claim {row['id']}: {error}.") from None


def _corpus_name(corpus: str, language: str) -> str:
    path = locate_corpus(corpus)
    if not is_index(path):
        raise InputError(f"The corpus {corpus!r} is not an index: make one with `derec index`.")
    with closing(Store(path)) as store:
        require_reads(store, language)
    return corpus if is_on_hub(corpus) else str(path.absolute())


def _accelerator(output: Path, settings: TrainingSettings, options: RunOptions) -> Accelerator:
    from accelerate.tracking import get_available_trackers

    available = [str(name) for name in get_available_trackers()]
    missing = [name for name in options.report_to or [] if isinstance(name, str) and name not in available]
    if missing:
        raise InputError(f"The tracker {missing[0]!r} is not installed: install it, or choose from {available}.")
    trackers = {"log_with": options.report_to, "project_dir": output / "logs"} if options.report_to else {}
    return start_accelerator(options.device, settings.mixed_precision, **trackers)
