"""An experiment's results as text, beside the figures of the paper."""

import statistics
from dataclasses import asdict

from ..data.records import Row
from ..evaluation.report import table, with_interval
from ..inference.presets import as_settings
from .recipes import PAPER_TRAINING, RECIPES

Figures = tuple[float, float, float]
Published = dict[str, tuple[Figures, Figures]]

# Macro precision, recall and F1, then seconds on one A40 to embed, to retrieve, and for "veracity prediction".
_PUBLISHED: dict[str, Published] = {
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


def render_results(results: Row) -> list[str]:
    """Lines of text: quality in percent and time by stage, each beside the paper's."""
    about, training = results["dataset"], results["training"]
    metrics = results["runs"][0]["metrics"]
    published = _PUBLISHED[about["benchmark"]]
    compared = {name: figures for name, figures in published.items() if results["recipe"] in (name, "cpu")}
    way = "as the authors' code does" if results["as_authors"] else "with prompts and without repeated sentences"
    heading = (
        f"{about['name']}, {metrics['claims']:,} test claims, recipe {results['recipe']}: "
        f"{about['embedder']['model']} and {training['model']}, input format {training['input_format']}, {way}."
    )
    quality = _quality_table(results["runs"], compared)
    times = _time_table(results, compared)
    return [heading, "", *quality, "", *times, "", *_remarks(results), *metrics["warnings"]]


def _quality_table(runs: list[Row], published: Published) -> list[str]:
    def cells(scores: Row) -> list[str]:
        return [with_interval(scores, measure) for measure in _MEASURES]

    by_seed = {run["seed"]: run["metrics"]["scores"]["model"] for run in runs}
    rows = [[f"Seed {seed}", *cells(scores)] for seed, scores in by_seed.items()]
    if len(runs) > 1:
        columns = ([100 * scores[measure] for scores in by_seed.values()] for measure in _MEASURES)
        means = [f"{statistics.mean(column):.1f} (sd {statistics.stdev(column):.1f})" for column in columns]
        rows.append(["Mean of the seeds", *means])
    for name, scores in runs[0]["metrics"]["scores"].items():
        if name != "model":
            rows.append([f"Baseline: {name}", *cells(scores)])
    for name, (percentages, _) in published.items():
        rows.append([f"Paper: DeReC-{name}", *(f"{value:.2f}" for value in percentages)])
    return table([["Percent (95% interval)", "Macro-P", "Macro-R", "Macro-F1"], *rows])


def _time_table(results: Row, published: Published) -> list[str]:
    def clock(seconds: float) -> str:
        return "{}:{:02}".format(*divmod(round(seconds), 60))

    building = results["dataset"]["seconds"]
    per_seed = statistics.mean(sum(run["seconds"].values()) for run in results["runs"])
    times = {"This run, for one seed": (building["embed"], building["retrieve"], per_seed)}
    times |= {f"Paper: DeReC-{name}, one A40": seconds for name, (_, seconds) in published.items()}
    rows = [[name, *map(clock, stages), clock(sum(stages))] for name, stages in times.items()]
    return table([["Minutes:seconds", "Embed", "Retrieve", "Train and evaluate", "Total"], *rows])


def _remarks(results: Row) -> list[str]:
    """How this run differs from the paper's."""
    about, training = results["dataset"], results["training"]
    recipe = RECIPES[results["recipe"]]
    remarks = []
    if about["from_cached_vectors"]:
        remarks.append("Vectors from an earlier build were reused, so embedding took less than its full time.")
    other_classifier = training["model"] != PAPER_TRAINING.model
    other_embedder = about["embedder"]["model"] != as_settings(recipe.embedder).model
    if other_classifier or other_embedder or results["recipe"] == "cpu":
        remarks.append("These are not the paper's models, so its figures are only for orientation.")
    exempt = ("model", "revision", "input_format", "seed", "mixed_precision")
    usual = {key: value for key, value in asdict(recipe.training).items() if key not in exempt}
    changed = [f"{key} {training[key]}" for key, value in usual.items() if training[key] != value]
    if changed:
        remarks.append(f"These settings are not the recipe's: {', '.join(changed)}.")
    return remarks
