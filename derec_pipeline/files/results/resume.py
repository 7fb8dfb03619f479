"""The results that a run has finished, kept beside its output until it ends, so that it can be run again and go on."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ...storage import append, digest, place_in_cache, writing

T = TypeVar("T")

_OWNER_ONLY = 0o600  # it holds the claims and their evidence, whoever may read the output


class Journal:
    """`run` is all that decides a result but the claim. Results that were found under another are not used."""

    def __init__(self, output: Path, run: object) -> None:
        self._output = output
        self._path = _journal_path(output)
        self._run = digest(run)
        self._finished: dict[str, Any] = {}
        with suppress(OSError):
            self._path.chmod(_OWNER_ONLY)
        with suppress(OSError), self._path.open("rb") as file:
            for line in file:
                with suppress(TypeError, ValueError):  # a kill may have cut it short
                    key, result = json.loads(line)
                    self._finished[key] = result

    def count(self, inputs: Sequence[object]) -> int:
        return sum(self._key(value) in self._finished for value in inputs)

    def results(self, inputs: Sequence[object], verify: Callable[[Iterator[object]], Iterator[T]]) -> Iterator[T]:
        keys = list(map(self._key, inputs))
        fresh = verify(value for key, value in zip(keys, inputs, strict=True) if key not in self._finished)
        self._add("\n")  # ends a line that was cut short
        for key in keys:
            result = self._finished.get(key)
            if result is None:
                result = next(fresh)
                self._add(json.dumps([key, result]) + "\n")
            yield result

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _add(self, line: str) -> None:
        is_beside = self._path.parent == self._output.parent
        with writing(self._output) if is_beside else suppress(OSError):  # a run can finish without the cache
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=_OWNER_ONLY)
            append(self._path, line.encode())

    def _key(self, value: object) -> str:
        return digest([self._run, json.dumps(value, default=repr)])  # a Parquet file's contexts may hold dates


def _journal_path(output: Path) -> Path:
    """Beside the output, or in the cache if that folder is read-only or someone else's file has the name."""
    name = os.fsencode(output.name)[-200:].decode(errors="ignore")
    path = output.with_name(f".{name}.unfinished")
    is_taken = os.path.lexists(path)
    with suppress(OSError), path.open("rb") as file:
        is_taken = file.read(1) not in (b"", b"\n", b"\r")  # a journal starts with an empty line
    return path if os.access(path.parent, os.W_OK) and not is_taken else place_in_cache("unfinished", output)
