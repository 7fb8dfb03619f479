"""The dataset card: the configs that `load_dataset` reads, our record of how each was built, and both in prose."""

from ..cards import card_text, with_languages
from ..inference.languages import ENGLISH
from ..storage import digest
from .benchmarks import BENCHMARKS, differences
from .records import Row

RECORD_KEY = "derec"
FORMAT_VERSION = 1
REPORTS = "reports"
UNFINISHED_CARD = f"""---
configs:
- config_name: unfinished
  data_files: the-build-of-this-dataset-did-not-finish.parquet
{RECORD_KEY}: {{}}
---
The build of this dataset did not finish. Run it again.
"""


def listed_files(record: Row) -> list[str]:
    return [path for files in _files_by_config(record).values() for path in files.values()]


def count_warning(record: Row, config: str) -> str | None:
    """Why scores on this config cannot stand beside published ones, if its counts are not the paper's."""
    found = differences(record["benchmark"], record["configs"][config]["counts"]) if record["benchmark"] else []
    if found:
        return (
            f"This is not the full {record['name']} benchmark, so scores on it are not comparable with published ones. "
            f"In train / validation / test it has {'; '.join(found)}."
        )
    return None


def is_chosen_from_ruling(benchmark: str | None, counts: Row) -> bool:
    """Whether these are the counts of a reduced set. It keeps a claim's `is_evidence` sentences as its one report."""
    reports = sum(split.get("reports", 0) for split in counts.values())
    return bool(benchmark) and 0 < reports <= sum(split.get("claims", 0) for split in counts.values())


def render_card(record: Row, earlier: tuple[Row, str], repository: str | None = None) -> str:
    """The header's other keys, such as a licence, and the user's own notes are carried over from `earlier`."""
    header, body = earlier
    configs: list[Row] = [
        {
            "config_name": name,
            # load_dataset would serve old rows from its cache after a rebuild, unless the description changes.
            "description": f"content {digest(files)}",
            "data_files": [{"split": split, "path": path} for split, path in files.items()],
        }
        for name, files in _files_by_config(record).items()
    ]
    configs[0]["default"] = True
    by_config = {name: count_warning(record, name) for name in record["configs"]}
    warnings = {name: warning for name, warning in by_config.items() if warning}
    title = record["name"] + (" (not the full benchmark)" if warnings else "")
    header = {"task_categories": ["text-classification"], "tags": ["fact-checking", "derec"]} | header
    header = with_languages(header, (config.get("language", ENGLISH) for config in record["configs"].values()))
    header |= {"pretty_name": title, "configs": configs, RECORD_KEY: record}

    context = record | {
        "repository": repository,
        "title": title,
        "warnings": warnings,
        "from_ruling": any(is_chosen_from_ruling(record["benchmark"], c["counts"]) for c in record["configs"].values()),
        "cites_benchmark": bool(record["benchmark"]),
        # Only when published: a rebuild would take prose that follows the header for an edit of the user's.
        "license": header.get("license") if repository else None,
        "paper": BENCHMARKS.get(record["benchmark"]),
    }
    return card_text(header, "dataset", context, body)


def _files_by_config(record: Row) -> dict[str, dict[str, str]]:
    files = {name: config["files"] for name, config in record.get("configs", {}).items()}
    return files | ({REPORTS: record[REPORTS]} if record.get(REPORTS) else {})
