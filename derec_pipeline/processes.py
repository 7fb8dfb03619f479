"""Start Accelerate, and share work among its processes."""

from __future__ import annotations

import atexit
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .inference.batching import chunks
from .inference.embedder import Embedder
from .inference.errors import InputError, first_line
from .inference.index_update import EmbedLists, embed_here

if TYPE_CHECKING:
    from accelerate import Accelerator


T = TypeVar("T")
R = TypeVar("R")

_SECONDS_FOR_GLOO = 0.2
_LAUNCHER = re.compile(r"accelerate\S*\Wlaunch(\.\w+)?$")  # also accelerate-launch and accelerate.commands.launch


class LostProcessError(RuntimeError):
    """An exchange with the other processes failed, as it does when one of them is killed."""


def is_main_process() -> bool:
    return "LOCAL_RANK" not in os.environ or os.environ.get("RANK", "0") == "0"


def start_accelerator(device: str | None, mixed_precision: str | None = None, **options: object) -> Accelerator:
    import torch
    from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

    # Unless it is told that this is a CPU run, Accelerate lets each process train alone.
    cpu = device == "cpu" or (device is None and not torch.accelerator.is_available())
    if device and ":" in device:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise InputError(f"Several processes cannot share --device {device}: choose with CUDA_VISIBLE_DEVICES.")
        os.environ["ACCELERATE_TORCH_DEVICE"] = device
    mixed_precision = choose_precision(mixed_precision, cpu)
    handlers = [
        DistributedDataParallelKwargs(find_unused_parameters=True),
        InitProcessGroupKwargs(timeout=timedelta(hours=6)),  # a slow process's share of an evaluation
    ]
    accelerator = Accelerator(cpu=cpu, mixed_precision=mixed_precision, kwargs_handlers=handlers, **options)
    if accelerator.num_processes > 1:
        # Gloo's threads free the tensors of the last exchange just after it ends. If Python is shutting down by then,
        # the process aborts, and the launcher reports a finished job as failed. Torch has no call that waits for them.
        atexit.register(time.sleep, _SECONDS_FOR_GLOO)
    return accelerator


def choose_precision(asked: str | None, cpu: bool) -> str:
    """What was asked of us, else what was asked of Accelerate, else bf16 on a GPU that has it."""
    import torch

    chosen = asked or os.environ.get("ACCELERATE_MIXED_PRECISION")
    has_bf16 = not cpu and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    if has_bf16 and not asked and (not chosen or (chosen == "no" and _launched_without_precision())):
        return "bf16"
    if cpu and chosen == "fp16":
        raise InputError("Mixed precision in fp16 needs a GPU: use bf16, or leave the option out.")
    return chosen or "no"


def _launched_without_precision() -> bool:
    """`accelerate launch` passes on "no" where it was told nothing, so only its own flags and config can tell."""
    import psutil
    from accelerate.commands.config.config_args import default_config_file, load_config_from_file
    from accelerate.commands.launch import launch_command_parser

    with suppress(psutil.Error, OSError):
        for parent in psutil.Process().parents():
            words = parent.cmdline()
            for start in range(1, len(words)):
                if _LAUNCHER.search(" ".join(words[:start])):
                    given = launch_command_parser().parse_args(words[start:])
                    config = os.path.join(parent.cwd(), given.config_file or default_config_file)
                    in_config = os.path.isfile(config) and load_config_from_file(config).mixed_precision
                    return not (given.mixed_precision or in_config)
    return False


def describe_training(device: object, precision: str) -> str:
    return f"Training on {device} in {'float32' if precision == 'no' else f'{precision} mixed precision'}"


def shared_map(work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], accelerator: Accelerator) -> list[R]:
    """Each process works on its share, and all get every result, in order. No item is repeated to even the shares."""
    from accelerate.utils import gather_object

    count = accelerator.num_processes
    outcome: Sequence[R] | Exception
    try:
        outcome = work(items[accelerator.process_index :: count])
    except (InputError, OSError) as error:  # raised in all, or the others would wait for this one
        outcome = error
    with _exchanging():
        shares = gather_object([outcome])
    for share in shares:
        if isinstance(share, Exception):
            raise share
    return [shares[position % count][position // count] for position in range(len(items))]


def in_main_process(work: Callable[[], R], accelerator: Accelerator) -> R:
    """The others wait for it, and get what it returns or raises, so that a launched script can go on to a next step."""
    return shared_map(lambda share: [work() for _ in share], [None], accelerator)[0]


def is_launched() -> bool:
    """Whether this is one of several processes."""
    return "LOCAL_RANK" in os.environ and int(os.environ.get("WORLD_SIZE", "1")) > 1


def with_helpers(run: Callable[[str | None, EmbedLists], R], device: str | None) -> R:
    """The main process alone calls `run`, with its device and a way to embed that any other processes help with.

    They need no shared folder, and each gets the result.
    """
    return with_others_embedding(run, start_accelerator(device, "no")) if is_launched() else run(device, embed_here)


def with_others_embedding(run: Callable[[str | None, EmbedLists], R], accelerator: Accelerator) -> R:
    """`with_helpers`, where Accelerate has been started."""
    if accelerator.num_processes == 1:
        return run(str(accelerator.device), embed_here)
    embedder_for = cache(lambda settings, bf16: Embedder(settings, accelerator.device, bf16=bf16))

    def serve(request: Any, lists: Sequence[list[str]]) -> list[np.ndarray]:
        fingerprint, settings, bf16 = request
        return _embed_share(embedder_for(settings, bf16), fingerprint, lists)

    return with_team(lambda team: run(str(accelerator.device), partial(_embed_together, team)), serve, accelerator)


@dataclass(frozen=True)
class Team:
    """How the main process sets all processes to work."""

    accelerator: Accelerator

    @property
    def size(self) -> int:
        return int(self.accelerator.num_processes)

    def share(self, work: Callable[[Sequence[T]], Sequence[R]], request: object, items: Sequence[T]) -> list[R]:
        """`shared_map`, in which the others serve `request` on their shares while this process calls `work`."""
        _broadcast((request, items))
        return shared_map(work, items, self.accelerator)


def with_team(
    run: Callable[[Team], R], serve: Callable[[Any, Sequence[Any]], Sequence[object]], accelerator: Accelerator
) -> R:
    """The main process alone calls `run`, and the others `serve` its requests. Each gets what it returns or raises."""

    def work(_: Sequence[None]) -> list[R]:
        if accelerator.is_main_process:
            return [_lead(run, accelerator)]
        _help(serve, accelerator)
        return []

    return shared_map(work, [None], accelerator)[0]


def _lead(run: Callable[[Team], R], accelerator: Accelerator) -> R:
    """None tells the others that there are no more requests."""
    try:
        result = run(Team(accelerator))
    except (InputError, OSError):  # any other failure may have come in the middle of an exchange
        _broadcast(None)
        raise
    _broadcast(None)
    return result


def _help(serve: Callable[[Any, Sequence[Any]], Sequence[object]], accelerator: Accelerator) -> None:
    while message := _broadcast(None):
        request, items = message
        with suppress(InputError, OSError):  # the main process reports it
            shared_map(partial(serve, request), items, accelerator)


def _broadcast(message: object) -> Any:
    """The main process's message."""
    from accelerate.utils import broadcast_object_list

    with _exchanging():
        return broadcast_object_list([message])[0]


@contextmanager
def _exchanging() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise LostProcessError(first_line(error)) from error


def _embed_together(team: Team, embedder: Embedder, lists: list[list[str]]) -> Iterator[np.ndarray]:
    """Each process gets whole lists, so that they are batched as one process would batch them."""
    for one_round in chunks(lists, team.size):
        request = (embedder.fingerprint, embedder.settings, embedder.bf16)
        yield from team.share(partial(_embed_share, embedder, embedder.fingerprint), request, one_round)


def _embed_share(embedder: Embedder, fingerprint: np.ndarray, lists: Sequence[list[str]]) -> list[np.ndarray]:
    if not embedder.matches(fingerprint):
        raise InputError(f"The embedder {embedder.settings} differs between the machines: give each the same copy.")
    return list(map(embedder.embed_passages, lists))
