"""The paper's experiment from the raw download: build, train and evaluate, skipping the stages that are finished."""

import hashlib
import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from .data.benchmarks import read_benchmark
from .data.download import Files
from .data.records import SPLITS, TEST, Row, Source
from .data.retrieval import Retrieval
from .evaluation.report import METRICS_NAME, table, with_interval, write_report
from .inference.errors import InputError
from .inference.index import folder_lock
from .inference.presets import as_settings
from .storage import digest, write_json
from .training.run_folder import EVALUATIONS, is_finished, read_history
from .training.settings import RunOptions, TrainingSettings


@dataclass(frozen=True)
class Recipe:
    embedder: str
    training: TrainingSettings


# The paper names the model. The rest is what its authors' code and later work use.
_PAPER = TrainingSettings("microsoft/deberta-v3-large", input_format="paper", epochs=5, learning_rate=5e-6, warmup=0.0)
RECIPES = {
    "nomic": Recipe("nomic", _PAPER),
    "qwen": Recipe("qwen", _PAPER),
    "cpu": Recipe(
        "minilm",
        TrainingSettings(
            "cross-encoder/nli-deberta-v3-small",
            input_format="paper",
            epochs=1,
            learning_rate=5e-5,
            freeze=4,
            balance_classes=True,
        ),
    ),
}
# Macro precision, recall and F1, then seconds on one A40 to embed, to retrieve, and for "veracity prediction".
_PUBLISHED = {
    "rawfc": {
        "nomic": ((64.48, 65.57, 64.61), (230, 122, 1_064)),
        "qwen": ((65.58, 64.56, 64.60), (2_115, 446, 1_290)),
    },
    "liar-raw": {
        "nomic": ((33.19, 31.50, 31.79), (557, 1_812, 5_685)),
        "qwen": ((35.94, 32.24, 33.13), (5_361, 2_713, 5_393)),
    },
}
_MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Experiment:
    name: str  # of the recipe that it started from
    recipe: Recipe
    as_authors: bool
    seeds: Sequence[int]
    options: RunOptions


def reproduce(
    files: Files,
    identity: str,
    benchmark: str | None,
    output: Path,
    experiment: Experiment,
    report: Callable[[str], None],
) -> Row:
    """A stage's folder is named after all that decides its result, so a changed setting never reuses it."""
    from . import load
    from .data.loading import load_evidence_dataset
    from .evaluation.evaluate import evaluate
    from .processes import start_accelerator
    from .training.backbone import pinned
    from .training.train import train

    settings = experiment.recipe.training
    settings = replace(settings, input_format="authors") if experiment.as_authors else settings
    accelerator = start_accelerator(experiment.options.device, settings.mixed_precision)
    source = read_benchmark(files, identity, benchmark, skip_malformed=False)
    if missing := [split for split in SPLITS if split not in source.splits]:
        raise InputError(f"The source has no {missing[0]} split: give the whole download of {source.name}.")
    settings = pinned(settings)  # a wrong name is found before hours of embedding
    folder, built = _dataset(source, files, output, experiment, accelerator, report)
    dataset = load_evidence_dataset(str(folder), built["config"])
    runs = []
    for seed in experiment.seeds:
        own = replace(settings, seed=seed, mixed_precision=accelerator.mixed_precision)
        run = output / "runs" / f"{experiment.name}-seed{seed}-{digest([asdict(own), dataset.digest(*SPLITS)])}"
        if is_finished(run):
            report(f"Reusing the checkpoint {run}")
        else:
            train(dataset, run, own, experiment.options, report)
        evaluated = (run / EVALUATIONS / METRICS_NAME).exists()
        accelerator.wait_for_everyone()
        if not evaluated:
            evaluation = evaluate(load(run, device=accelerator.device), dataset, TEST, accelerator)
            if accelerator.is_main_process:
                write_report(run / EVALUATIONS, evaluation.metrics, evaluation.predictions)
            accelerator.wait_for_everyone()
        metrics = json.loads((run / EVALUATIONS / METRICS_NAME).read_text())
        seconds = {"train": read_history(run)["seconds"], "evaluate": metrics["seconds"]}
        runs.append(
            {"seed": seed, "checkpoint": run.relative_to(output).as_posix(), "seconds": seconds, "metrics": metrics}
        )
    results = {
        "recipe": experiment.name,
        "as_authors": experiment.as_authors,
        "training": {key: value for key, value in asdict(own).items() if key != "seed"},
        "dataset": dataset.about | {"seconds": built["seconds"], "from_cached_vectors": built["cached"]},
        "runs": runs,
    }
    if accelerator.is_main_process:
        write_json(results_path(output, results), results)
    return results


def results_path(output: Path, results: Row) -> Path:
    return output / f"{results['dataset']['benchmark']}-{results['recipe']}{'-as-authors' * results['as_authors']}.json"


def _dataset(
    source: Source, files: Files, output: Path, experiment: Experiment, accelerator: Any, report: Callable[[str], None]
) -> tuple[Path, Row]:
    """Of several processes, the first to get here builds it and the others find it finished."""
    from .data.build import build_dataset

    retrieval = Retrieval(keep_repeats=experiment.as_authors, prompts=not experiment.as_authors)
    embedder = as_settings(experiment.recipe.embedder)
    bf16 = accelerator.mixed_precision == "bf16"
    key = [
        asdict(embedder),
        asdict(retrieval),
        bf16,
        *(_file_digest(files, p) for p in source.paths),
    ]
    folder = output / "datasets" / f"{source.benchmark}-{digest(key)}"
    stage = folder / ".stage.json"
    folder.mkdir(parents=True, exist_ok=True)
    with folder_lock(folder.parent):
        if stage.exists():
            report(f"Reusing the dataset {folder}")
        else:
            options: Row = {"embedding": True, "device": str(accelerator.device), "bf16": bf16}
            built = build_dataset(source, folder, experiment.recipe.embedder, retrieval, **options)
            write_json(stage, {"config": built.config, "seconds": built.seconds, "cached": built.cached})
    return folder, json.loads(stage.read_text())


def _file_digest(files: Files, path: PurePosixPath) -> str:
    content = hashlib.sha256(ascii(path.parts[-2:]).encode())
    with files[path]() as stream:
        while block := stream.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def render_results(results: Row) -> list[str]:
    """Lines of text: quality in percent and time by stage, each beside the paper's."""
    about, runs, training = results["dataset"], results["runs"], results["training"]
    published = _PUBLISHED[about["benchmark"]]
    published = {name: own for name, own in published.items() if results["recipe"] in (name, "cpu")}
    way = "as the authors' code does" if results["as_authors"] else "with prompts and without repeated sentences"
    lines = [
        f"{about['name']}, {runs[0]['metrics']['claims']:,} test claims, recipe {results['recipe']}: "
        f"{about['embedder']['model']} and {training['model']}, input format {training['input_format']}, {way}.",
        "",
    ]
    ours = [run["metrics"]["scores"]["model"] for run in runs]
    rows = [
        [f"Seed {run['seed']}", *(with_interval(own, m) for m in _MEASURES)]
        for run, own in zip(runs, ours, strict=True)
    ]
    if len(runs) > 1:
        columns = ([100 * own[measure] for own in ours] for measure in _MEASURES)
        rows.append(
            ["Mean of the seeds", *(f"{statistics.mean(c):.1f} (sd {statistics.stdev(c):.1f})" for c in columns)]
        )
    others = {name: own for name, own in runs[0]["metrics"]["scores"].items() if name != "model"}
    rows += [[f"Baseline: {name}", *(with_interval(own, m) for m in _MEASURES)] for name, own in others.items()]
    rows += [[f"Paper: DeReC-{name}", *(f"{value:.2f}" for value in own[0])] for name, own in published.items()]
    lines += [*table([["Percent (95% interval)", "Macro-P", "Macro-R", "Macro-F1"], *rows]), ""]

    last = statistics.mean(sum(run["seconds"].values()) for run in runs)
    times = {"This run, for one seed": (about["seconds"]["embed"], about["seconds"]["retrieve"], last)}
    times |= {f"Paper: DeReC-{name}, one A40": own[1] for name, own in published.items()}
    rows = [
        [name, *("{}:{:02}".format(*divmod(round(s), 60)) for s in (*own, sum(own)))] for name, own in times.items()
    ]
    lines += [*table([["Minutes:seconds", "Embed", "Retrieve", "Train and evaluate", "Total"], *rows]), ""]
    if about["from_cached_vectors"]:
        lines.append("Vectors from an earlier build were reused, so embedding took less than its full time.")
    paper = RECIPES[results["recipe"]]
    if (
        training["model"] != _PAPER.model
        or about["embedder"]["model"] != as_settings(paper.embedder).model
        or results["recipe"] == "cpu"
    ):
        lines.append("These are not the paper's models, so its figures are only for orientation.")
    usual = asdict(paper.training).items()
    same = ("model", "revision", "input_format", "seed", "mixed_precision")
    if changed := [f"{key} {training[key]}" for key, value in usual if key not in same and training[key] != value]:
        lines.append(f"These settings are not the recipe's: {', '.join(changed)}.")
    return lines + runs[0]["metrics"]["warnings"]
