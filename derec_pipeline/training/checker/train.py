"""From marked texts to a stock token-classification checkpoint that records how it was made."""

import math
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from ...data.labels import claim_hash
from ...data.marked import MarkedText
from ...data.records import TRAIN, Row
from ...inference.batching import chunks
from ...inference.checker import Checker
from ...inference.checker_calibration import CheckerCalibration
from ...inference.checkpoint import CONFIG_KEY, read_record
from ...inference.errors import InputError
from ...inference.passages import passages_of, sentences_of
from ...inference.settings import language_entry
from ...processes import describe_training, start_accelerator
from ...storage import digest
from ..backbone import pinned
from ..run_folder import RunFolder, require_run_place, require_same_run
from ..schedule import epoch_steps, learning_rate
from ..settings import RunOptions
from .adapters import adapted
from .backbone import load_start
from .calibration import calibrated, held_out
from .examples import Example, Reader, examples_of
from .loss import CheckerLearner
from .settings import CheckerSettings

_LONG_TOKENS = 480
_STEPS_PER_REPORT = 50
_ADAPTER_BYTES = 10_000_000  # roughly, to tell how long saving them will take
_CALIBRATED = "Calibrated on {texts:,} other texts: balanced accuracy {balanced_accuracy:.1%}, AUROC {auroc:.2f}"
_TOO_FEW = "There are too few texts to measure or calibrate on, so the calibration stays as it was"


def train(
    texts: Sequence[MarkedText],
    validation: Sequence[MarkedText] | None,
    output: Path,
    settings: CheckerSettings,
    options: RunOptions,
    report: Callable[[str], None],
) -> Row:
    """Train, or resume an unfinished run of the same settings and data. Return the run's history."""
    require_run_place(output, options.overwrite)
    accelerator = start_accelerator(options.device, settings.mixed_precision)
    settings = replace(pinned(settings), mixed_precision=accelerator.mixed_precision)
    checker = load_start(settings)
    earlier = read_record(checker.model.config)
    reader = Reader.of(checker, options.corpus, accelerator.device)
    texts, validation = held_out(texts) if validation is None else (texts, validation)
    texts, validation = _fitting(texts, checker, report), _fitting(validation, checker, report)
    if not texts:
        raise InputError("There is nothing to train on: split the texts into shorter sentences.")
    examples = list(examples_of(texts, reader, settings.seed))
    report(f"Training on {len(texts):,} texts, which make {sum(own.length for own in examples):,} tokens")
    report(describe_training(accelerator.device, accelerator.mixed_precision))
    identity = asdict(settings) | {"data": digest([own.identity for own in examples])}
    folder = RunFolder(output, identity, options.save_every, _ADAPTER_BYTES)
    with folder.claimed() if accelerator.is_main_process else nullcontext():
        torch.manual_seed(settings.seed)  # loading draws random numbers, and fewer where it finds a cache
        with adapted(checker.model, settings.rank, in_bfloat16=accelerator.mixed_precision == "bf16"):
            history = _run(checker, examples, settings, accelerator, folder, options.overwrite, report)
        merged = Checker(checker.model.to(accelerator.device), checker.tokenizer, language=checker.language)
        exact = replace(reader, checker=merged)
        before = CheckerCalibration.read(earlier.get("checker", {}))
        calibration, history["validation"] = calibrated(validation, exact, accelerator, before)
        report(_CALIBRATED.format(**history["validation"]) if history["validation"] else _TOO_FEW)
        history["claims"] = {TRAIN: [claim_hash(text.text) for text in texts]}
        record: Row = {"checker": asdict(calibration), "training": identity | {"texts": len(texts)}}
        record |= {"from_shipped": earlier["from_shipped"], **language_entry(checker.language)}
        setattr(checker.model.config, CONFIG_KEY, record)
        if accelerator.is_main_process:
            folder.finish(checker, history)
    accelerator.wait_for_everyone()
    return history


def _fitting(texts: Sequence[MarkedText], checker: Checker, report: Callable[[str], None]) -> list[MarkedText]:
    """Those without a sentence that `check` would refuse."""
    kept = []
    for text in texts:
        try:
            for passage in passages_of(text.text, sentences_of(text.text, checker.language), None):
                for sentence in passage.sentences:
                    checker.require_fits(sentence.text)
            kept.append(text)
        except InputError as error:
            report(f"The text {text.text[:40]!r} is left out, since {error}")
    return kept


def _steps(lengths: Sequence[int], settings: CheckerSettings) -> list[list[int]]:
    """A step of long texts is made two, since otherwise long documents would take much of the time and teach little."""
    steps = []
    for epoch in range(settings.epochs):
        own: list[list[int]] = []
        for step in epoch_steps(lengths, settings, epoch):
            is_long = len(step) > 1 and fmean(lengths[position] for position in step) > _LONG_TOKENS
            own += chunks(step, math.ceil(len(step) / 2)) if is_long else [step]
        steps += random.Random(f"{settings.seed} {epoch}").sample(own, len(own))
    return steps


def _run(
    checker: Checker,
    examples: Sequence[Example],
    settings: CheckerSettings,
    accelerator: Accelerator,
    folder: RunFolder,
    overwrite: bool,
    report: Callable[[str], None],
) -> Row:
    """There is no dropout: each text is seen once or twice, and a step is faster without."""
    learner = CheckerLearner(checker.eval(), accelerator, settings)
    steps = _steps([example.length for example in examples], settings)
    history: Row = {"losses": [], "seconds": 0.0}
    if state := folder.load_state(overwrite):
        learner.restore(state)
        history = state["history"]
        report(f"Resuming after step {len(history['losses']):,} of {len(steps):,}")
    losses: list[float] = history["losses"]
    require_same_run(len(losses))
    started = time.perf_counter() - history["seconds"]
    hidden = None if accelerator.is_main_process else True
    for positions in tqdm(
        steps[len(losses) :], "Training", len(steps), initial=len(losses), unit="step", disable=hidden
    ):
        rate = learning_rate(settings, len(losses), len(steps))
        loss = accelerator.reduce(learner.step([examples[position] for position in positions], rate), "sum").item()
        if not math.isfinite(loss):
            raise InputError(
                f"The loss or its gradient is not a number at step {len(losses) + 1:,}: start again with --overwrite "
                "and a lower --learning-rate, or --mixed-precision no."
            )
        losses.append(round(loss, 4))
        history["seconds"] = time.perf_counter() - started
        if len(losses) % _STEPS_PER_REPORT == 0:
            recent = sum(losses[-_STEPS_PER_REPORT:]) / _STEPS_PER_REPORT
            report(f"Step {len(losses):,} of {len(steps):,}: loss {recent:.3f} after {history['seconds']:.0f} s")
        if accelerator.is_main_process and folder.save_is_due():
            folder.save_state(learner.state() | {"history": history})
    return history
