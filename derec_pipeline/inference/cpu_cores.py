"""Give each core of a CPU a batch of its own, which is faster than sharing every operation between the cores."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .batching import even_batches
from .locks import at_fork

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 8  # more would queue for the interpreter, and each holds a batch in memory
_MOST_IDLE = 0.1  # where workers would wait longer for each other, it is faster to have fewer with more threads
_RESIZING = threading.Lock()


def packed_across_cores(
    run: Callable[[list[T]], "torch.Tensor"], inputs: Sequence[T], lengths: Sequence[int], token_budget: int
) -> "torch.Tensor":
    """A row for each input, from a `run` that pads nothing and so can be given inputs of any lengths together."""
    import torch

    for workers in reversed(_worker_counts(len(inputs))):
        batches = even_batches(lengths, workers, token_budget)
        longest = max(sum(lengths[position] for position in batch) for batch in batches)
        if len(batches) > workers or longest <= (1 + _MOST_IDLE) * sum(lengths) / workers:
            break
    rows = _in_workers(run, [[inputs[position] for position in batch] for batch in batches], workers)
    return torch.cat(rows)[np.argsort(np.concatenate(batches))]


def across_cores(run: Callable[[T], R], batches: Sequence[T], device: "torch.device") -> list[R]:
    """`run` each batch without gradients, in as many threads in all as torch is set to use."""
    # These batches are not equally long, so a worker needs at least two.
    return _in_workers(run, batches, _worker_counts(len(batches) // 2)[-1] if device.type == "cpu" else 1)


@cache
def give_forks_one_thread() -> None:
    """From now on. A child lacks the threads that its parent's OpenMP started, and would wait for them forever."""
    at_fork(after_in_child=_use_one_thread)


def _use_one_thread() -> None:
    if _RESIZING.locked():
        _RESIZING.release()
    for library, setter in (("torch", "set_num_threads"), ("faiss", "omp_set_num_threads")):
        if hasattr(sys.modules.get(library), setter):
            getattr(sys.modules[library], setter)(1)


def _threads() -> int:
    import torch

    with _RESIZING:
        return torch.get_num_threads()


def _worker_counts(most: int) -> list[int]:
    """Those that give each worker an equal share of the threads, from 1 upwards."""
    threads = _threads()
    return [count for count in range(1, min(_MAX_WORKERS, max(1, most)) + 1) if threads % count == 0]


def _in_workers(run: Callable[[T], R], batches: Sequence[T], workers: int) -> list[R]:
    import torch

    threads = _threads()
    # Only OpenMP lets each thread have a count of its own, and no pool starts once the main thread has ended.
    possible = torch.backends.openmp.is_available() and threading.main_thread().is_alive()
    if workers == 1 or not possible:
        with torch.inference_mode():
            return list(map(run, batches))
    precision, mixed = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def take_share() -> None:
        with _RESIZING:
            torch.get_num_threads()  # a thread's first use of torch would overwrite the count
            torch.set_num_threads(threads // workers)
            # set_num_threads also changed the default for new threads. Restoring it here would undo this thread's
            # count too, so a short-lived thread does it.
            restorer = threading.Thread(target=torch.set_num_threads, args=[threads])
            restorer.start()
            restorer.join()

    def work(batch: T) -> R:
        with torch.inference_mode(), torch.autocast("cpu", precision, mixed):
            return run(batch)

    with ThreadPoolExecutor(workers, initializer=take_share) as pool:
        return list(pool.map(work, batches))
