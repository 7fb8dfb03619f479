"""Start Accelerate, and share work among its processes."""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from .inference.errors import InputError

T = TypeVar("T")


def is_main_process() -> bool:
    return "LOCAL_RANK" not in os.environ or os.environ.get("RANK", "0") == "0"


def start_accelerator(device: str | None, mixed_precision: str | None = None, **options: Any) -> Any:
    """Without a choice here or in Accelerate's config, a GPU that has bf16 uses it."""
    import torch
    from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

    # Unless it is told that this is a CPU run, Accelerate lets each process train alone.
    cpu = device == "cpu" or (device is None and not torch.accelerator.is_available())
    if device and ":" in device:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise InputError(f"Several processes cannot share --device {device}: choose with CUDA_VISIBLE_DEVICES.")
        os.environ["ACCELERATE_TORCH_DEVICE"] = device
    if mixed_precision is None and os.environ.get("ACCELERATE_MIXED_PRECISION") is None:
        has_bf16 = not cpu and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        mixed_precision = "bf16" if has_bf16 else "no"
    if cpu and mixed_precision == "fp16":
        raise InputError("Mixed precision in fp16 needs a GPU: use bf16, or leave the option out.")
    handlers = [
        DistributedDataParallelKwargs(find_unused_parameters=True),
        InitProcessGroupKwargs(timeout=timedelta(hours=6)),  # a slow process's share of an evaluation
    ]
    return Accelerator(cpu=cpu, mixed_precision=mixed_precision, kwargs_handlers=handlers, **options)


def shared_map(work: Callable[[Sequence[Any]], Sequence[T]], items: Sequence[Any], accelerator: Any) -> list[T]:
    """Each process works on its share, and all get every result, in order. No item is repeated to even the shares."""
    from accelerate.utils import gather_object

    count = accelerator.num_processes
    try:
        own: Any = work(items[accelerator.process_index :: count])
    except InputError as error:  # raised in all, or the others would wait for this one
        own = error
    shares = gather_object([own])
    if failure := next((share for share in shares if isinstance(share, InputError)), None):
        raise failure
    return [shares[position % count][position // count] for position in range(len(items))]
