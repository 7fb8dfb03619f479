"""An ablation's results as text."""

from ...data.records import Row
from ...evaluation.report import table, with_interval

_HEADINGS = ["Evidence", "Macro-F1", "Difference", "Held to labels", "Given", "Read", "Recall", "Any gold"]


def render_ablation(results: Row) -> list[str]:
    about, baseline = results["dataset"], results["claim_only"]
    name = about["name"] + (f" ({about['config']})" if about.get("config") else "")
    model = f"A model trained for each row as {results['model']} was" if results["trained"] else results["model"]
    rows = [_cells(row) for row in results["rows"]]
    if baseline:
        rows.append(_cells(baseline | {"title": "Baseline: claim-only"}))
    shown = [heading for heading in _HEADINGS if any(heading in row for row in rows)]
    lines = [
        f"{name}, {results['split']}: {results['claims']:,} claims. {model}. Percent, with 95% intervals.",
        "",
        *table([shown, *([row.get(heading, "") for heading in shown] for row in rows)]),
        "",
        "A difference is from the first row, on the same claims.",
        "Given and Read are a claim's sentences on average: those retrieved, and those that the classifier read whole.",
    ]
    if "Held to labels" in shown:
        lines.append("Held to labels is the macro-F1 when the model must choose among the data's labels.")
    if results["trained"]:
        lines.append("The intervals leave out the variation between training seeds.")
    return [*lines, *results["remarks"], *results["warnings"]]


def _cells(row: Row) -> dict[str, str]:
    cells = {"Evidence": row["title"], "Macro-F1": with_interval(row["scores"], "f1")}
    if row["difference"]:
        figures = (100 * value for value in (row["difference"]["f1"], *row["difference"]["interval"]))
        cells["Difference"] = "{:+z.1f} ({:+z.1f} to {:+z.1f})".format(*figures)
    if row.get("held_to_labels"):
        cells["Held to labels"] = with_interval(row["held_to_labels"], "f1")
    if row.get("sentences"):
        cells |= {"Given": f"{row['sentences']['given']:.1f}", "Read": f"{row['sentences']['read']:.1f}"}
    if row.get("recall"):
        cells |= {"Recall": f"{100 * row['recall']['sentences']:.1f}", "Any gold": f"{100 * row['recall']['any']:.1f}"}
    return cells
