"""From a dataset to a checkpoint that records how to use it and how it was made."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from transformers import PreTrainedModel

from ..checkpoints.folder import validation_scores
from ..data.labels import claim_hash
from ..data.loading import EvidenceDataset
from ..data.records import TRAIN, VALIDATION, Row
from ..evaluation.calibration import fit_calibration
from ..inference.checkpoint import CONFIG_KEY
from ..inference.classifier import Classifier
from ..inference.corpus import is_on_hub, locate_corpus
from ..inference.errors import InputError
from ..inference.index import is_index
from ..inference.index_embedder import require_reads
from ..inference.index_store import Store
from ..inference.language_warning import LanguageWatch
from ..inference.languages import ENGLISH
from ..inference.settings import Settings
from ..processes import describe_training, shared_map, start_accelerator
from .backbone import load_backbone, pinned
from .claim_only import warn_if_claim_only_wins
from .examples import Examples, training_splits
from .head import refit_head
from .joint_search import JointSearch, require_joint_fits
from .loop import Loop
from .probing import Probing, obstacle_to_probe
from .run_folder import RunFolder, require_run_place
from .settings import RunOptions, TrainingSettings

_HEAD_STAYS = "The head stays as training left it"
_NO_PROBE = "The probe did no better on validation, so it is not kept"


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
    rows = training_splits(dataset)
    if not dataset.splits.get(VALIDATION):
        report(f"There is no validation split, so {len(rows[VALIDATION]):,} claims of train are held out as one")
    if settings.joint:
        require_joint_fits(dataset, options.corpus)
    corpus = options.corpus and _corpus_name(options.corpus, language)
    LanguageWatch().look(language, [[row["claim"] for row in rows[TRAIN]]])
    accelerator = _accelerator(output, settings, options)
    classifier, settings = _classifier(dataset.labels, pinned(settings), options, accelerator)
    examples = Examples.of(dataset, classifier)
    obstacle = settings.probe and obstacle_to_probe(classifier, dataset.labels, examples)
    if obstacle and not settings.epochs:
        raise InputError(obstacle)
    if obstacle:
        report(f"There will be no probe. {obstacle}")
        settings = replace(settings, probe=False, probe_words=False)
    search = JointSearch(dataset, accelerator) if settings.joint else None
    loop = Loop(classifier, examples, search, settings, accelerator, report) if settings.epochs else None

    identity = asdict(settings) | {"data": dataset.digest(TRAIN, VALIDATION)}
    resumed_by = identity | ({"search": search.identity} if search else {})
    folder = RunFolder(output, resumed_by, options.save_every, loop.trained_bytes if loop else 0)
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        state = folder.load_state(options.overwrite)
        probing = Probing(classifier, accelerator, folder, state, loop.state if loop else dict)
        if loop:
            loop.resume(state)
        del state  # it is several times the size of the weights
        history: Row = {"best_epoch": 0, "epochs": [], "seconds": 0.0}
        if loop:
            report(describe_training(accelerator.device, accelerator.mixed_precision))
            with _tracking(accelerator, identity):
                progress = loop.run(folder)
            history = {"best_epoch": progress.best_epoch, "epochs": progress.epochs, "seconds": progress.seconds}
        started = time.perf_counter()
        embedder = dataset.embedder_for(language)
        if search:
            dataset, inside = search.publish(output)
            embedder = dataset.about["embedder"] | {"model": f"./{inside}"}
            examples = Examples.of(dataset, classifier)
            report(f"The tuned embedder's evidence is in the dataset, as the config {dataset.about['config']}")
        logits = _fit_heads(classifier, examples, settings, probing, history, accelerator, report)
        history["seconds"] += probing.earlier_seconds + time.perf_counter() - started
        history["claims"] = {split: [claim_hash(row["claim"]) for row in own] for split, own in rows.items()}

        usage = Settings(
            input_format=str(settings.input_format),
            labels=dataset.labels,
            language=language,
            calibration=fit_calibration(logits, np.array([row["label"] for row in rows[VALIDATION]]), dataset.labels),
            recorded_embedder=embedder,
            recorded_corpus=corpus,
            least_similarity=dataset.about.get("least_similarity") if embedder else None,
            top_k=dataset.about.get("top_k"),
        )
        training = identity | {"dataset": dataset.about, "best_epoch": history["best_epoch"]}
        record = usage.as_record() | ({"probe": True} if classifier.probe else {})
        setattr(classifier.model.config, CONFIG_KEY, record | {"training": training})
        if accelerator.is_main_process:
            folder.finish(classifier, history)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        was_only_a_probe = settings.probe and not settings.epochs
        suggest_probe = not (was_only_a_probe or obstacle)
        warn_if_claim_only_wins(validation_scores(history), dataset, rows, language, accelerator.device, suggest_probe)
    return history


def _classifier(
    labels: list[str], settings: TrainingSettings, options: RunOptions, accelerator: Accelerator
) -> tuple[Classifier, TrainingSettings]:
    """The one to start from, and the settings with what was left open filled in."""
    model, tokenizer, input_format = load_backbone(settings, labels)
    if options.gradient_checkpointing:
        _enable_checkpointing(model)
    classifier = Classifier(model, tokenizer, input_format).to(accelerator.device)
    return classifier, replace(settings, input_format=input_format, mixed_precision=accelerator.mixed_precision)


def _fit_heads(
    classifier: Classifier,
    examples: Examples,
    settings: TrainingSettings,
    probing: Probing,
    history: Row,
    accelerator: Accelerator,
    report: Callable[[str], None],
) -> np.ndarray:
    """Each is kept only if it does better on validation than what there is. Return the logits of those claims."""

    def to_beat() -> float:
        return float(validation_scores(history).get("validation_f1", -1))

    def keep(key: str, scores: Row | None, done: str, otherwise: str) -> None:
        history[key] = scores
        report(f"{done}: validation macro-F1 {scores['validation_f1']:.1%}" if scores else otherwise)

    if settings.refit_head:
        refitted = refit_head(classifier, examples.train, examples.validation, to_beat(), accelerator)
        keep("refitted_head", refitted, "Refitted the head", _HEAD_STAYS)
    if settings.probe:
        probe, logits, scores = probing.fit(examples, settings.probe_words)
        is_better = scores["validation_f1"] > to_beat()
        keep("probe", scores if is_better else None, "Fitted a probe", _NO_PROBE)
        if is_better:
            classifier.probe = probe
            return logits
    if not validation_scores(history):
        raise InputError("No head could be fitted, and there was no epoch: give --epochs 1 or more.")
    inputs = [item for item, _ in examples.validation]
    return np.array(shared_map(lambda share: classifier.logits(share).tolist(), inputs, accelerator))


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
