"""A run's folder. While it trains, it holds one file to resume from. Only a finished run looks like a checkpoint."""

from __future__ import annotations

import os
import pickle
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ..checkpoints.folder import is_finished
from ..checkpoints.writing import save_trained
from ..data.records import Row
from ..inference.errors import IN_PROGRESS, InputError, first_line
from ..storage import TEMPORARY_PREFIX, is_hidden, is_vacant, put, writing
from .settings import TrainingSettings

if TYPE_CHECKING:
    from ..inference.classifier import Classifier


_STATE_NAME, _PARTIAL_NAME = "state.pt", "state.partial"
_SHARE_OF_TIME_SAVING = 0.02
_ASSUMED_BYTES_A_SECOND = 500e6
_MAX_SECONDS_UNSAVED = 600


def require_run_place(folder: Path, overwrite: bool) -> None:
    if not folder.exists() or (folder / IN_PROGRESS / _STATE_NAME).exists():
        return
    if is_finished(folder):
        if not overwrite:
            raise InputError(f"{folder} holds a finished run: choose another folder, or replace it with --overwrite.")
    elif not (_was_started(folder) or is_vacant(folder)):
        raise InputError(f"{folder} exists and is not a training run: choose a new or empty folder.")


def _was_started(folder: Path) -> bool:
    """A user's own folder may have the same name as the one that holds a run's state."""
    progress = folder / IN_PROGRESS
    return progress.is_dir() and all(name == _PARTIAL_NAME or is_hidden(name) for name in os.listdir(progress))


def require_same_run(place: int) -> None:
    """`place` is where this process is about to resume."""
    from accelerate.utils import gather_object

    if len(set(gather_object([place]))) > 1:
        raise InputError("The processes found different runs to resume: give an output folder that they all share.")


class RunFolder:
    """`identity` is everything that decides the result. Every process reads, and the main one writes."""

    def __init__(self, path: Path, identity: Row, save_every: float | None, weight_bytes: int) -> None:
        self.path = path
        self._identity = identity
        self._state = path / IN_PROGRESS / _STATE_NAME
        self._save_every = save_every
        self._save_seconds = 4 * weight_bytes / _ASSUMED_BYTES_A_SECOND  # weights, two moments, the best weights
        self._saved_at = time.monotonic()

    def load_state(self, overwrite: bool) -> Row | None:
        import torch

        if not self._state.exists():
            return None
        try:
            state: Row = torch.load(self._state, map_location="cpu", weights_only=True)
            state["identity"] = asdict(TrainingSettings()) | state["identity"]  # it may predate a setting
            changed = [key for key, value in self._identity.items() if state["identity"].get(key) != value]
        except (EOFError, KeyError, OSError, RuntimeError, pickle.UnpicklingError) as error:
            problem = f"whose saved state is damaged ({first_line(error):.100}):"
        else:
            if not changed:
                return state
            was = ", ".join(f"{key} {state['identity'].get(key)!r:.60}" for key in changed)
            problem = f"with other settings ({was}): repeat those to resume it, or"
        if overwrite:
            return None
        raise InputError(f"{self.path} holds an unfinished run {problem} start again with --overwrite.")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self._state.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is training into {self.path}: wait for it, or choose another folder."
            ) from None
        with lock:
            yield

    def save_is_due(self) -> bool:
        usual = min(self._save_seconds / _SHARE_OF_TIME_SAVING, _MAX_SECONDS_UNSAVED)
        return time.monotonic() - self._saved_at >= (usual if self._save_every is None else self._save_every)

    def save_state(self, state: Row) -> None:
        import torch

        start = time.monotonic()
        partial = self._state.with_name(_PARTIAL_NAME)
        with writing(self._state), partial.open("wb") as file:
            try:
                torch.save(state | {"identity": self._identity}, file)
            except RuntimeError as error:  # how torch reports a full disk
                raise OSError("there is no room for it") from error
        put(partial, self._state)
        self._saved_at = time.monotonic()
        self._save_seconds = self._saved_at - start

    def finish(self, classifier: Classifier, history: Row) -> None:
        save_trained(classifier, history, self.path, within=self._state.parent)
        # Only what training left is removed, since someone may have put files of their own beside it.
        self._state.unlink(missing_ok=True)
        self._state.with_name(_PARTIAL_NAME).unlink(missing_ok=True)
        for left_by_a_kill in self._state.parent.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(left_by_a_kill)
        with suppress(OSError):
            self._state.parent.rmdir()
