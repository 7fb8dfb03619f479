"""What the user asks of an ablation, and what can be refused before any model is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...data.records import TEST
from ...inference.errors import InputError
from .variants import Variant

RESULTS_NAME = "ablation.json"


@dataclass(frozen=True)
class Request:
    """Each field is the flag of its name."""

    dataset: str
    model: str | None = None
    rows: Sequence[Variant] | None = None
    train: bool = False
    output: Path | None = None
    split: str = TEST
    config: str | None = None
    gold_column: str | None = None
    seed: int = 0
    input_format: str | None = None
    labels: Sequence[str] | None = None
    label_map: Mapping[str, str] | None = None
    skip_malformed: bool = False
    gradient_checkpointing: bool = False
    language: str | None = None
    device: str | None = None

    def require_consistent(self) -> None:
        if self.train and not (self.model and self.output):
            raise InputError("--train needs a --model to take the settings from, and an --output for the new models.")
        if self.train and (self.input_format or self.labels or self.label_map):
            raise InputError(
                "--train uses the model's recorded settings: leave out --input-format, --labels and --label-map."
            )


def require_results_place(folder: Path) -> None:
    """An earlier ablation is replaced, but not another program's file."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"Cannot write the ablation to {folder}: give a folder, not a file.")
    results = folder / RESULTS_NAME
    if results.exists() and not (results.is_file() and b'"claim_only"' in results.read_bytes()):
        raise InputError(f"{results} is not from `derec ablate`: choose another folder.")
