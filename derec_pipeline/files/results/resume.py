"""The results that a run has finished, kept beside its output until it ends, so that it can be run again and go on."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ...storage import digest

T = TypeVar("T")


class Journal:
    """`run` is all that decides a result but the claim. Results that were found under another are not used."""

    def __init__(self, output: Path, run: object) -> None:
        self._path = output.with_name(f".{output.name[-200:]}.unfinished")
        self._run = digest(run)
        self._finished: dict[str, Any] = {}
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
        path = self._path if os.access(self._path.parent, os.W_OK) else Path(os.devnull)
        with path.open("a", buffering=1, encoding="ascii") as file:
            file.write("\n")  # ends a line that was cut short
            for key in keys:
                result = self._finished.get(key)
                if result is None:
                    result = next(fresh)
                    file.write(json.dumps([key, result]) + "\n")
                yield result

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _key(self, value: object) -> str:
        return digest([self._run, value])
