"""Time contestants in turn, so that a machine whose speed drifts slows them alike."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import torch

from derec_pipeline.inference.cpu_cores import across_cores
from derec_pipeline.inference.cpu_linear import fast_linear_layers

T = TypeVar("T")


@dataclass
class Race:
    seconds: dict[str, float]
    results: dict[str, list[Any]]  # one for each round
    rates: list[float] = field(default_factory=list)

    def report(self, title: str, remarks: Mapping[str, str] | None = None, operations: float = 0) -> None:
        """The first contestant is the baseline. `operations` is the arithmetic that all the rounds need."""
        rate = sum(self.rates) / len(self.rates) if operations else 0
        print(f"\n{title}" + (f"; matrix products at {rate / 1e9:.0f} GFLOP/s" if rate else ""))
        baseline = next(iter(self.seconds.values()))
        for name, seconds in self.seconds.items():
            share = f"{operations / rate / seconds:4.0%} of the limit" if rate else ""
            remark = (remarks or {}).get(name, "")
            print(f"  {name:<46}{seconds:8.2f} s {baseline / seconds:6.2f}x  {share}  {remark}".rstrip(), flush=True)


def race(contestants: Mapping[str, Callable[[Any], Any]], rounds: Sequence[object], limit: bool = False) -> Race:
    """Each contestant takes each round's input, in an order that reverses every round."""
    found = Race(dict.fromkeys(contestants, 0.0), {name: [] for name in contestants})
    for number, given in enumerate(rounds):
        for name in reversed(list(contestants)) if number % 2 else contestants:
            gc.collect()  # or one contestant pays a third of a second for what all have left behind
            if limit:
                found.rates.append(matrix_rate())
            seconds, result = timed(contestants[name], given)
            found.seconds[name] += seconds
            found.results[name].append(result)
    return found


def timed(run: Callable[..., T], *arguments: object) -> tuple[float, T]:
    wait: Callable[[], None] = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    result = run(*arguments)
    wait()
    return time.perf_counter() - start, result


def matrix_rate() -> float:
    """Operations a second in large float32 products: the best of MKL and oneDNN, sharing each or one for each core."""
    left, right = torch.ones(1_024, 768), torch.ones(3_072, 768)
    outputs = [left @ right.T for _ in range(2 * torch.get_num_threads())]

    def stock(output: torch.Tensor) -> None:
        for _ in range(2):
            torch.mm(left, right.T, out=output)

    def own(_: torch.Tensor) -> None:
        with fast_linear_layers(left.device):
            for _repeat in range(2):
                torch.nn.functional.linear(left, right)

    def fastest(multiply: Callable[[torch.Tensor], None]) -> float:
        return min(
            timed(lambda: list(map(multiply, outputs)))[0], timed(across_cores, multiply, outputs, left.device)[0]
        )

    return 2 * len(outputs) * 2 * left.numel() * len(right) / min(fastest(stock), fastest(own))


def print_profile(title: str, run: Callable[[], object]) -> None:
    """On one core, since the profiler sees only its own thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    run()
    with torch.profiler.profile() as profiler:
        seconds, _ = timed(run)
    torch.set_num_threads(threads)
    print(f"\n{title}, by operator")
    for event in sorted(profiler.key_averages(), key=lambda event: -event.self_cpu_time_total)[:9]:
        print(f"  {event.key:<54}{event.self_cpu_time_total / 1e6 / seconds:4.0%}")


def memory_added(run: Callable[[T], object], given: T) -> int:
    """How far resident memory rises during the call, in bytes."""

    def peak() -> int:
        return 1_024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    run(given)
    return peak() - before
