"""An evaluation as tables of text, and as files."""

import io
import json
import warnings
from pathlib import Path

from ..data.records import Row
from ..inference.errors import InputError
from ..storage import json_bytes, writing
from ..storage.keeping import replace_files

METRICS_NAME, PREDICTIONS_NAME, PICTURE_NAME = "metrics.json", "predictions.jsonl", "confusion-matrix.png"
_MEASURES = {"accuracy": "Accuracy", "precision": "Macro-P", "recall": "Macro-R", "f1": "Macro-F1"}


def require_report_place(folder: Path) -> None:
    """An earlier evaluation is replaced, but not another program's metrics or predictions."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"Cannot write the evaluation to {folder}: give a folder, not a file.")
    taken = [name for name in (METRICS_NAME, PREDICTIONS_NAME) if (folder / name).exists()]
    metrics = folder / METRICS_NAME
    is_ours = metrics.is_file() and b'"baselines_fitted"' in metrics.read_bytes()
    if taken and not is_ours:
        raise InputError(f"{folder / taken[0]} is not from an evaluation: choose another folder.")


def write_report(folder: Path, metrics: Row, predictions: list[Row]) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    contents = {
        PICTURE_NAME: _confusion_picture(metrics),
        METRICS_NAME: json_bytes(metrics),
        PREDICTIONS_NAME: "".join(json.dumps(row) + "\n" for row in predictions).encode(),
    }
    replace_files({folder / name: content for name, content in contents.items()})


def render_metrics(metrics: Row) -> list[str]:
    """Lines of text, in percent."""
    about, found = metrics["dataset"], metrics["scores"]
    name = about["name"] + (f" ({about['config']})" if about.get("config") else "")
    lines = [f"{name}, {metrics['split']}: {metrics['claims']:,} claims. Percent, with 95% intervals.", ""]
    rows = [[key, *(with_interval(scores, measure) for measure in _MEASURES)] for key, scores in found.items()]
    lines += [*table([["", *_MEASURES.values()], *rows]), ""]
    rows = [
        [
            label,
            *(with_interval(scores, measure) for measure in ("precision", "recall", "f1")),
            f"{scores['support']:,}",
        ]
        for label, scores in found["model"]["per_class"].items()
    ]
    lines += [*table([["The model on", "Precision", "Recall", "F1", "Claims"], *rows]), ""]
    gain = metrics.get("gain_over_claim_only")
    if gain:
        low, high = (100 * end for end in gain["interval"])
        lines.append(f"Macro-F1 over the claim-only baseline: {100 * gain['f1']:+.1f} ({low:+.1f} to {high:+.1f}).")
    lines += [render_reliability(metrics["calibration"])] if "calibration" in metrics else []
    return [*lines, f"The baselines were fitted {metrics['baselines_fitted']}.", *metrics["warnings"]]


def render_reliability(found: Row) -> str:
    line = f"Calibration error: {found['error']:.3f}."
    if "answered" in found:
        line += f" {found['answered']:.1%} of the verdicts reach the threshold."
    if "accuracy" in found:
        line += " Of those, {:.1%} are right ({:.1%} to {:.1%}).".format(found["accuracy"], *found["interval"])
    return line


def with_interval(scores: Row, measure: str) -> str:
    low, high = scores["intervals"][measure]
    return f"{100 * scores[measure]:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _confusion_picture(metrics: Row) -> bytes:
    from matplotlib.figure import Figure

    matrix = metrics["scores"]["model"]["confusion_matrix"]
    height, width = len(matrix), len(matrix[0])
    figure = Figure((3 + 0.7 * width, 2.5 + 0.6 * height), layout="constrained")
    axes = figure.subplots()
    axes.imshow(matrix, cmap="Blues", vmin=0)
    names = [label[:30] for label in metrics["predicted_labels"]]
    axes.set_xticks(range(width), names[:width], rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(height), names[:height], parse_math=False)
    axes.set(xlabel="Predicted", ylabel="Labelled")
    about = metrics["dataset"]
    remark = "\n(not the full benchmark)" if about.get("warning") else ""
    axes.set_title(f"{about['name']:.40}, {metrics['split']}{remark}", parse_math=False)
    largest = max(map(max, matrix))
    for row, counts in enumerate(matrix):
        for column, count in enumerate(counts):
            axes.text(column, row, str(count), ha="center", va="center", c="white" if count > largest / 2 else "black")
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a label in a script that the font lacks
        figure.savefig(picture, format="png", dpi=150)
    return picture.getvalue()
