"""Both models in ONNX Runtime or OpenVINO, with every graph optimisation and, like DeReC, an input for each core."""

import hashlib
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from rivals import Careful, Pair
from sentence_transformers import SentenceTransformer
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from derec_pipeline.inference.corpus import cache_folder

ONNX, OPENVINO = "ONNX Runtime", "OpenVINO"
_NAMES = ["input_ids", "attention_mask"]

Feed = dict[str, np.ndarray]
Run = Callable[[Feed], np.ndarray]


class Exported(Careful):
    """The careful way in another runtime."""

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, embedder: SentenceTransformer, runtime: str
    ) -> None:
        super().__init__(model, tokenizer, embedder)
        classifier, encoder = _exported(model), _exported(cast(PreTrainedModel, embedder.transformers_model))
        self._classifier = _Model(classifier, runtime)
        self._encoder = _Model(encoder, runtime)

    def classify(self, pairs: Sequence[Pair], size: int = 1) -> torch.Tensor:
        return self.logits_of([self.tokens([pair], "longest")["input_ids"][0].tolist() for pair in pairs])

    def logits_of(self, inputs: Sequence[list[int]]) -> torch.Tensor:
        """One at a time, since a padded batch is slower."""
        feeds = [{"input_ids": np.array([ids]), "attention_mask": np.ones((1, len(ids)), np.int64)} for ids in inputs]
        return torch.from_numpy(np.concatenate(self._classifier.run_all(feeds))) if feeds else torch.empty(0, 3)

    def vectors(self, batches: list[list[str]]) -> list[np.ndarray]:
        tokens = [self.embedder.tokenizer(own, padding=True, truncation=True, return_tensors="np") for own in batches]
        feeds = [{name: own[name] for name in _NAMES} for own in tokens]
        masks = [feed["attention_mask"][..., None].astype("float32") for feed in feeds]
        sums = [(states * mask).sum(1) for states, mask in zip(self._encoder.run_all(feeds), masks, strict=True)]
        return [own / np.linalg.norm(own, axis=1, keepdims=True) for own in sums]


class _Model:
    def __init__(self, path: Path, runtime: str) -> None:
        start, cores = _in_openvino if runtime == OPENVINO else _in_onnx_runtime, torch.get_num_threads()
        self._on_all_cores, self._on_one_core = start(path, cores, 1), start(path, 1, cores)
        self._pool = ThreadPoolExecutor(cores)

    def run_all(self, feeds: Sequence[Feed]) -> list[np.ndarray]:
        """The longest go first, and any that are left over when each core has had as many get all cores."""
        order = sorted(range(len(feeds)), key=lambda position: -feeds[position]["input_ids"].size)
        spare = len(feeds) % torch.get_num_threads()
        outputs = [self._on_all_cores(feeds[position]) for position in order[:spare]]
        outputs += self._pool.map(self._on_one_core, [feeds[position] for position in order[spare:]])
        return [outputs[place] for place in np.argsort(order)]


def _in_onnx_runtime(path: Path, threads: int, callers: int) -> Run:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    settings.add_session_config_entry("session.force_spinning_stop", "1")  # or idle threads take the others' cores
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
    return lambda feed: np.asarray(session.run(None, feed)[0])


def _in_openvino(path: Path, threads: int, callers: int) -> Run:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing it reports to its makers
    import openvino

    settings: Mapping[str, object] = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads * callers,
        "NUM_STREAMS": str(callers),
    }
    compiled, own = openvino.Core().compile_model(path, "CPU", settings), threading.local()

    def run(feed: Feed) -> np.ndarray:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return np.asarray(own.request.infer(feed)[0])

    return run


class _FirstOutput(torch.nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        first: torch.Tensor = self.model(input_ids=input_ids, attention_mask=attention_mask)[0]
        return first


def _exported(model: PreTrainedModel) -> Path:
    path = cache_folder("onnx") / f"{hashlib.sha256(str(model.name_or_path).encode()).hexdigest()[:16]}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        mask = (torch.arange(20) < torch.tensor([[20], [9]])).long()
        options: dict[str, Any] = {"dynamic_axes": {name: {0: "batch", 1: "tokens"} for name in _NAMES}}
        torch.onnx.export(
            _FirstOutput(model).eval(), (mask * 5, mask), path, input_names=_NAMES, dynamo=False, **options
        )
    return path
