"""Give each core of a CPU a batch of its own, which is faster than sharing every operation between the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 8  # more would queue for the interpreter, and each holds a batch in memory
_RESIZING = threading.Lock()


def across_cores(run: Callable[[T], R], batches: Sequence[T], device: "torch.device") -> list[R]:
    """`run` each batch without gradients, in as many threads in all as torch is set to use."""
    import torch

    with _RESIZING:
        threads = torch.get_num_threads()
    # Each worker gets an equal share of the threads, and at least two batches.
    most = min(_MAX_WORKERS, max(1, len(batches) // 2))
    workers = max(count for count in range(1, most + 1) if threads % count == 0)
    # Only OpenMP lets each thread have a count of its own, and no pool starts once the main thread has ended.
    possible = torch.backends.openmp.is_available() and threading.main_thread().is_alive()
    if workers == 1 or device.type != "cpu" or not possible:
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
