"""Build, train and evaluate, skipping the stages that are finished."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, cast

from ..checkpoints.folder import EVALUATIONS, is_finished, read_history
from ..data.benchmarks import read_benchmark
from ..data.download import Files
from ..data.records import SPLITS, TEST, Row, Source
from ..data.retrieval import Retrieval
from ..evaluation.report import METRICS_NAME, write_report
from ..inference.errors import InputError
from ..inference.index import folder_lock
from ..inference.presets import PRESETS, as_settings
from ..storage import digest, json_bytes, write_json
from ..storage.keeping import replace_files
from ..training.settings import RunOptions, TrainingSettings
from .memory import peak_memory
from .recipes import Experiment
from .runs import run_digest
from .shuffling import with_shuffled_evidence

if TYPE_CHECKING:
    from accelerate import Accelerator

    from ..data.loading import EvidenceDataset

_STAGE_NAME = ".stage.json"  # what was measured in a stage, for a later run that reuses it


def reproduce(
    files: Files,
    identity: str,
    benchmark: str | None,
    output: Path,
    experiment: Experiment,
    report: Callable[[str], None],
) -> Row:
    """A stage's folder is named after all that decides its result, so a changed setting never reuses it."""
    from ..data.loading import load_evidence_dataset
    from ..processes import start_accelerator
    from ..training.backbone import pinned

    settings = experiment.recipe.training
    settings = replace(settings, input_format="authors") if experiment.as_authors else settings
    accelerator = start_accelerator(experiment.options.device, settings.mixed_precision)
    source = read_benchmark(files, identity, benchmark, skip_malformed=False)
    missing = [split for split in SPLITS if split not in source.splits]
    if missing:
        raise InputError(f"The source has no {missing[0]} split: give the whole download of {source.name}.")
    settings = pinned(settings)  # a wrong name is found before hours of embedding
    folder, built = _dataset(source, files, output, experiment, accelerator, report)
    dataset = load_evidence_dataset(str(folder), built["config"])
    runs = []
    for seed in experiment.seeds:
        seeded = replace(settings, seed=seed, mixed_precision=accelerator.mixed_precision)
        run = output / "runs" / f"{experiment.name}-seed{seed}-{run_digest(seeded, dataset)}"
        figures = _run(dataset, run, seeded, experiment.options, accelerator, report)
        runs.append({"seed": seed, "checkpoint": run.relative_to(output).as_posix(), **figures})
    building = {"seconds": built["seconds"], "from_cached_vectors": built["cached"], "memory": built.get("memory")}
    results = {
        "recipe": experiment.name,
        "as_authors": experiment.as_authors,
        "training": {key: value for key, value in asdict(seeded).items() if key != "seed"},
        "dataset": dataset.about | building,
        "runs": runs,
    }
    if accelerator.is_main_process:
        replace_files({results_path(output, results): json_bytes(results)})
    return results


def results_path(output: Path, results: Row) -> Path:
    return output / f"{results['dataset']['benchmark']}-{results['recipe']}{'-as-authors' * results['as_authors']}.json"


def _run(
    dataset: EvidenceDataset,
    folder: Path,
    settings: TrainingSettings,
    options: RunOptions,
    accelerator: Accelerator,
    report: Callable[[str], None],
) -> Row:
    """Train one seed, and score it with its own evidence and with shuffled evidence."""
    from .. import load
    from ..evaluation.evaluate import MODEL, evaluate
    from ..training.train import train
    from ..workflow.labelled import dataset_for

    stage_path, metrics_path = folder / _STAGE_NAME, folder / EVALUATIONS / METRICS_NAME
    stage = json.loads(stage_path.read_text()) if stage_path.exists() else {"memory": {}}

    def finish(step: str) -> None:
        stage["memory"][step] = peak_memory(accelerator.device)
        if accelerator.is_main_process:
            write_json(stage_path, stage)
        accelerator.wait_for_everyone()

    if is_finished(folder):
        report(f"Reusing the checkpoint {folder}")
    else:
        train(dataset, folder, settings, options, report)
        finish("train")
    evaluated = metrics_path.exists()
    accelerator.wait_for_everyone()
    if not evaluated or "shuffled" not in stage:
        if settings.joint:  # it is scored on what its own embedder finds
            dataset = dataset_for(str(folder), dataset.location)
        verifier = load(folder, device=accelerator.device).verifier
        if not evaluated:
            evaluation = evaluate(verifier, dataset, TEST, accelerator)
            if accelerator.is_main_process:
                write_report(folder / EVALUATIONS, evaluation.metrics, evaluation.predictions)
        splits = dataset.splits | {TEST: with_shuffled_evidence(dataset.splits[TEST], settings.seed)}
        shuffled = evaluate(verifier, replace(dataset, splits=splits), TEST, accelerator)
        stage["shuffled"] = shuffled.metrics["scores"][MODEL]
        finish("evaluate")
    metrics = json.loads(metrics_path.read_text())
    seconds = {"train": read_history(folder)["seconds"], "evaluate": metrics["seconds"]}
    return {"seconds": seconds, "metrics": metrics, **stage}


def _dataset(
    source: Source,
    files: Files,
    output: Path,
    experiment: Experiment,
    accelerator: Accelerator,
    report: Callable[[str], None],
) -> tuple[Path, Row]:
    """Of several processes, the first to get here builds it and the others find it finished."""
    from ..data.build import build_dataset

    retrieval = Retrieval(keep_repeats=True, prompts=False) if experiment.as_authors else experiment.recipe.retrieval
    embedder = as_settings(experiment.recipe.embedder)
    if experiment.as_authors and embedder.model == PRESETS["qwen"].model:
        embedder = replace(embedder, bidirectional=False)  # they run the model's own code, which is causal
    bf16 = accelerator.mixed_precision == "bf16"
    key = [
        asdict(embedder),
        asdict(retrieval),
        bf16,
        *(_file_digest(files, p) for p in source.paths),
    ]
    folder = output / "datasets" / f"{source.benchmark}-{digest(key)}"
    stage = folder / _STAGE_NAME
    folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(folder.parent):
        if stage.exists():
            report(f"Reusing the dataset {folder}")
        else:
            options: Row = {"embedding": True, "device": str(accelerator.device), "bf16": bf16}
            built = build_dataset(source, folder, asdict(embedder), retrieval, **options)
            measured = {"seconds": built.seconds, "cached": built.cached, "memory": peak_memory(accelerator.device)}
            write_json(stage, {"config": built.config, **measured})
    return folder, json.loads(stage.read_text())


def _file_digest(files: Files, path: PurePosixPath) -> str:
    named = hashlib.sha256(ascii(path.parts[-2:]).encode())
    with files[path]() as stream:
        return hashlib.file_digest(cast(BufferedReader, stream), lambda: named).hexdigest()
