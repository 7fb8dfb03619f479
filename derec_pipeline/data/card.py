"""The dataset card: the configs that `load_dataset` reads, our record of how each was built, and both in prose."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ..files.writing import digest
from .benchmarks import BENCHMARKS, differences
from .records import Row

CARD_NAME = "README.md"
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

_OWN_NOTES = "<!-- The text above is written again by every build. What you add below is kept. -->"
_FRONT_MATTER = re.compile(r"---[^\S\n]*\n(.*?)\n---[^\S\n]*(?:\n|$)", re.DOTALL)


def split_card(text: str) -> tuple[Row, str]:
    found = _FRONT_MATTER.match(text)
    header = found and yaml.safe_load(found[1])
    return (header, text[found.end() :]) if found and isinstance(header, dict) else ({}, text)


def listed_files(record: Row) -> list[str]:
    return [path for files in _files_by_config(record).values() for path in files.values()]


def count_warning(record: Row, config: str) -> str | None:
    """Why scores on this config cannot stand beside published ones, if its counts are not the paper's."""
    if record["benchmark"] and (found := differences(record["benchmark"], record["configs"][config]["counts"])):
        return (
            f"This is not the full {record['name']} benchmark, so scores on it are not comparable with published ones. "
            f"In train / validation / test it has {'; '.join(found)}."
        )
    return None


def render_card(record: Row, earlier: str = "") -> str:
    """The header's other keys, such as a licence, and the user's own notes are carried over from `earlier`."""
    header, body = split_card(earlier)
    configs: list[Row] = [
        {
            "config_name": name,
            # The cache of load_dataset does not look at the files, but it does at this.
            "description": f"content {digest(files)}",
            "data_files": [{"split": split, "path": path} for split, path in files.items()],
        }
        for name, files in _files_by_config(record).items()
    ]
    configs[0]["default"] = True
    warnings = {name: warning for name in record["configs"] if (warning := count_warning(record, name))}
    title = record["name"] + (" (not the full benchmark)" if warnings else "")
    header = {"task_categories": ["text-classification"], "tags": ["fact-checking", "derec"]} | header
    header |= {"pretty_name": title, "configs": configs, RECORD_KEY: record}

    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"code": _code, "number": "{:,}".format}
    template = environment.from_string(Path(__file__).with_name("card.md").read_text(encoding="utf-8"))
    prose = template.render(
        record | {"title": title, "warnings": warnings, "paper": BENCHMARKS.get(record["benchmark"])}
    )
    notes = body.rpartition(_OWN_NOTES)[2] if _OWN_NOTES in body else "\n"
    # Through JSON, so that no two entries share an object and YAML needs no aliases.
    plain = json.loads(json.dumps(header, default=str))
    return f"---\n{yaml.safe_dump(plain, sort_keys=False, width=10**9)}---\n{prose}\n\n{_OWN_NOTES}{notes}"


def _files_by_config(record: Row) -> dict[str, dict[str, str]]:
    files = {name: config["files"] for name, config in record.get("configs", {}).items()}
    return files | ({REPORTS: record[REPORTS]} if record.get(REPORTS) else {})


def _code(value: Any) -> str:
    """Users' text as a code span on one line, which neither Markdown nor a table reads as markup."""
    text = json.dumps(str(value), ensure_ascii=False)
    text = text if value != str(value).strip() or not value else text[1:-1]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}".replace("|", "\\|")
