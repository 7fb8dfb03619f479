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
# The systems that the paper compares with, as it lists them: macro-F1, and seconds in all on one A40.
_OTHERS_F1 = {
    "rawfc": {"L-Defense with ChatGPT": 61.20, "FactLLaMA with knowledge": 56.11},
    "liar-raw": {"L-Defense with ChatGPT": 30.53, "FactLLaMA with knowledge": 32.46},
}
_OTHERS_SECONDS = {"rawfc": {"L-Defense with LLaMA2": 27_252}, "liar-raw": {"L-Defense with LLaMA2": 101_543}}
_MEASURES = ("precision", "recall", "f1")


def render_results(results: Row) -> list[str]:
    """Lines of text: quality in percent and time by stage, each beside the paper's, and peak memory."""
    about, training = results["dataset"], results["training"]
    metrics = results["runs"][0]["metrics"]
    published = _PUBLISHED[about["benchmark"]]
    compared = {name: figures for name, figures in published.items() if results["recipe"] in (name, "cpu")}
    way = "as the authors' code does" if results["as_authors"] else "with prompts and without repeated sentences"
    input_format = metrics["run_with"]["input_format"]  # a recipe may leave it to the model
    heading = (
        f"{about['name']}, {metrics['claims']:,} test claims, recipe {results['recipe']}: "
        f"{about['embedder']['model']} and {training['model']}, input format {input_format}, {way}."
    )
    quality = _quality_table(results["runs"], compared, _OTHERS_F1[about["benchmark"]])
    times = _time_table(results, compared)
    return [heading, "", *quality, "", *times, "", _memory(results), *_remarks(results), *metrics["warnings"]]


def _quality_table(runs: list[Row], published: Published, others: dict[str, float]) -> list[str]:
    def cells(scores: Row) -> list[str]:
        return [with_interval(scores, measure) for measure in _MEASURES]

    def means(by_seed: list[Row]) -> list[str]:
        columns = ([100 * scores[measure] for scores in by_seed] for measure in _MEASURES)
        return [f"{statistics.mean(column):.1f} (sd {statistics.stdev(column):.1f})" for column in columns]

    rows = [[f"Seed {run['seed']}", *cells(run["metrics"]["scores"]["model"])] for run in runs]
    if len(runs) > 1:
        rows.append(["Mean of the seeds", *means([run["metrics"]["scores"]["model"] for run in runs])])
        rows.append(["Mean with shuffled evidence", *means([run["shuffled"] for run in runs])])
    else:
        rows.append(["With shuffled evidence", *cells(runs[0]["shuffled"])])
    for name, scores in runs[0]["metrics"]["scores"].items():
        if name != "model":
            rows.append([f"Baseline: {name}", *cells(scores)])
    for name, (percentages, _) in published.items():
        rows.append([f"Paper: DeReC-{name}", *(f"{value:.2f}" for value in percentages)])
    rows += [[f"Paper: {name}", "", "", f"{f1:.2f}"] for name, f1 in others.items()]
    return table([["Percent (95% interval)", "Macro-P", "Macro-R", "Macro-F1"], *rows])


def _time_table(results: Row, published: Published) -> list[str]:
    def clock(seconds: float) -> str:
        return "{}:{:02}".format(*divmod(round(seconds), 60))

    building = results["dataset"]["seconds"]
    per_seed = statistics.mean(sum(run["seconds"].values()) for run in results["runs"])
    times = {"This run, for one seed": (building["embed"], building["retrieve"], per_seed)}
    times |= {f"Paper: DeReC-{name}, one A40": seconds for name, (_, seconds) in published.items()}
    rows = [[name, *map(clock, stages), clock(sum(stages))] for name, stages in times.items()]
    others = _OTHERS_SECONDS[results["dataset"]["benchmark"]]
    rows += [[f"Paper: {name}, one A40", "", "", "", clock(seconds)] for name, seconds in others.items()]
    return table([["Minutes:seconds", "Embed", "Retrieve", "Train and evaluate", "Total"], *rows])


def _memory(results: Row) -> str:
    """A reused stage counts with the peak that it had when it ran."""
    stages = [results["dataset"]["memory"], *(run["memory"].get("train") for run in results["runs"])]
    measured = [*filter(None, stages), *(run["memory"]["evaluate"] for run in results["runs"])]
    places = {"host": "on the host", "gpu": "on the GPU"}
    peaks = {place: max(stage.get(key, 0) for stage in measured) for key, place in places.items()}
    figures = " and ".join(f"{peak / 1e9:.1f} GB {place}" for place, peak in peaks.items() if peak)
    missing = "" if all(stages) else " That leaves out reused stages whose memory was not recorded."
    return f"Peak memory of one process: {figures}.{missing}"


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
