"""A Space's repository holds far less than a model's."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from ..inference.errors import InputError

LIMIT = 10**9  # bytes


def require_room_for_weights(checkpoint: Path) -> None:
    """Known before any model is loaded. Weights that pass may still grow, when a CPU loads float16 as float32."""
    size = _size(checkpoint.glob("model*.safetensors")) or _size(checkpoint.glob("pytorch_model*.bin"))
    if size > LIMIT:
        raise InputError(_too_large(size, has_model=True))


def require_room(folder: Path, stored: int) -> None:
    """`folder` holds the Space as it is to be uploaded, and `stored` is what the Hub has of its earlier versions."""
    size = _size(folder.rglob("*"))
    if size > LIMIT:
        raise InputError(_too_large(size, has_model=(folder / "model").is_dir()))
    if size + stored > LIMIT:  # only a warning: a file that has not changed is not stored twice
        warnings.warn(
            f"The Space stores {_gigabytes(stored)} already, so this push may pass its limit of 1 GB: if it is "
            "refused, delete the old files under Storage in its settings, or choose another name",
            stacklevel=2,
        )


def _too_large(size: int, has_model: bool) -> str:
    remedy = (
        "publish the checkpoint with `derec push PATH my-name/my-model`, and then run "
        "`derec push my-name/my-model REPO_ID --space`"
        if has_model
        else "publish an index of the corpus with `derec push INDEX my-name/my-index`, and give that name as --corpus"
    )
    return f"The Space would hold {_gigabytes(size)}, and its limit is 1 GB: {remedy}."


def _size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def _gigabytes(size: int) -> str:
    return f"{size / 10**9:.2f} GB"
