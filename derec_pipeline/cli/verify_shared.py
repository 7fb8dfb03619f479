"""`derec verify` under a launcher. The main process reads, writes and resumes as it does alone, and all verify."""

import argparse
import os
import socket
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import islice
from typing import Any

from ..files.corpora import locate_corpora
from ..inference.batching import chunks
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.errors import InputError, first_line
from ..inference.interfaces import Result
from ..inference.language_warning import OPENING
from ..inference.verifier import whole_passages
from ..processes import LostProcessError, Team, is_main_process, start_accelerator, with_team
from ..storage import digest
from .checker import OpenChecker, Run
from .checker_local import LocalChecker
from .terminal import note


def run_shared(verify: Callable[[argparse.Namespace, OpenChecker], int], arguments: argparse.Namespace) -> int:
    """Every process ends with the main one's status, and one on each machine says what went wrong."""
    accelerator = start_accelerator(arguments.device, "no")
    if accelerator.num_processes == 1:  # Accelerate cannot join processes on this kind of device
        return verify(arguments, LocalChecker.open) if is_main_process() else 0
    is_accelerates = arguments.device in (None, accelerator.device.type)
    worker = _Worker(str(accelerator.device) if is_accelerates else arguments.device)
    try:
        return with_team(lambda team: verify(arguments, partial(_open_in_all, team, worker)), worker.serve, accelerator)
    except (InputError, OSError, LostProcessError) as error:
        if not accelerator.is_local_main_process:
            return 2
        if isinstance(error, LostProcessError):
            remedy = "run the same command again to carry on" if arguments.output else "run the command again"
            raise OSError(f"Another process was killed or cannot be reached: {remedy}.") from error
        raise


@dataclass(frozen=True)
class _Opening:
    """The request to load what the main process has loaded."""

    run: Run
    identity: str


@dataclass(frozen=True)
class _Verified:
    results: list[Result]
    warnings: list[str]


class _Worker:
    """One process's models, and the batches that it verifies with them."""

    checker: LocalChecker

    def __init__(self, device: str) -> None:
        self._device = device
        self._waiting: deque[object] = deque()
        self._results: Iterator[Result] = iter(())

    def open(self, run: Run) -> None:
        on_own_device = argparse.Namespace(**vars(run.arguments) | {"device": self._device})
        self.checker = LocalChecker.open(replace(run, arguments=on_own_device))

    def serve(self, request: _Opening | str, share: Sequence[Any]) -> Sequence[Any]:
        """A request is to open, or names the verifier's method for the batches in `share`."""
        with _naming_this_process():
            if isinstance(request, str):
                return [self._verify(request, batch) for batch in share]
            arguments = request.run.arguments
            self.open(
                replace(request.run, corpora=locate_corpora(arguments.corpus), leave_out=_file_of_rows(arguments))
            )
            if digest(self.checker.identity()) != request.identity:
                raise InputError("Its models or corpus differ from the main process's: give each machine the same.")
            return share

    def _verify(self, method: str, batch: list[Any]) -> _Verified:
        """Full batches pass through one call of the verifier, so that documents which recur are embedded once."""
        self._waiting.extend(batch)
        with _held_warnings() as held:
            results = list(islice(self._results, len(batch)))
            if not results:
                self._results = getattr(self.checker.verifier, method)(self._drain())
                results = list(islice(self._results, len(batch)))
        return _Verified(results, held)

    def _drain(self) -> Iterator[object]:
        while self._waiting:
            yield self._waiting.popleft()


@dataclass(frozen=True, kw_only=True, eq=False)
class _SharedVerifier(LoadedVerifier):
    """Deals out the batches that one process would make, one to each process at a time."""

    team: Team
    worker: _Worker

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]:
        return self._in_rounds("verify", inputs)

    def verify_sentences(self, claims: Iterable[object], verify_batch: object = None) -> Iterator[Result]:
        return self._in_rounds("verify_sentences", claims)

    def _in_rounds(self, method: str, inputs: Iterable[Any]) -> Iterator[Result]:
        said = {OPENING} if self.watch.said else set()
        for batches in chunks(whole_passages(inputs, self.settings.batch_size), self.team.size):
            for verified in self.team.share(partial(self.worker.serve, method), method, batches):
                for warning in verified.warnings:
                    subject = OPENING if warning.startswith(OPENING) else warning
                    if subject not in said:
                        said.add(subject)
                        note(warning)
                yield from verified.results


def _open_in_all(team: Team, worker: _Worker, run: Run) -> LocalChecker:
    """The main process goes first, so that the others find the models downloaded and the documents embedded."""
    worker.open(run)
    checker = worker.checker
    team.share(list, _Opening(run, digest(checker.identity())), range(team.size))
    parts = {part.name: getattr(checker.verifier, part.name) for part in fields(checker.verifier)}
    return replace(checker, verifier=_SharedVerifier(**parts, team=team, worker=worker))


def _file_of_rows(arguments: argparse.Namespace) -> list[os.stat_result]:
    """This machine's copy of it, if it has one, which is no evidence here either."""
    name = arguments.answers or arguments.claims or "-"
    with suppress(OSError):
        return [os.fstat(0) if name == "-" else os.stat(name)]
    return []


@contextmanager
def _naming_this_process() -> Iterator[None]:
    """Any failure, such as a GPU's running out of memory, becomes one that is passed to the other processes."""
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {first_line(error)}"
        raise OSError(f"Process {os.environ['RANK']} on {socket.gethostname()} failed. {reason}") from error


@contextmanager
def _held_warnings() -> Iterator[list[str]]:
    """Unlike `catch_warnings`, this does not make Python forget which it has shown."""
    held: list[str] = []
    show = warnings.showwarning
    warnings.showwarning = lambda message, *_, **__: held.append(str(message))
    try:
        yield held
    finally:
        warnings.showwarning = show
