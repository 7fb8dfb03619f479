"""The checkers that ship: each a small change to a default classifier's weights, merged with them once and cached."""

from __future__ import annotations

import copy
import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from transformers import AutoModelForTokenClassification

from .checkpoint import CONFIG_KEY, read_record
from .classifier import is_mdeberta
from .corpus import cache_folder
from .labels import TOKEN_CLASSES
from .presets import NO_HUB_KERNELS
from .token_types import TokenType

if TYPE_CHECKING:
    from transformers import PreTrainedModel

SHIPPED = Path(__file__).parent  # it holds checker-*.safetensors. A checkpoint's copy of this code comes without them
UP, DOWN = ":up", ":down"  # after a weight's name: the two factors of its change. Any other tensor replaces its weight

_TYPES = "embeddings.token_type_embeddings.weight"
# In mDeBERTa's twelfth layer, attention scores run into the thousands, so each token attends to one other almost at
# random. A checker's gradients through it differ widely between bfloat16 and float32.
_MDEBERTA_LAYERS = 11
_SAMPLED = 64  # values of each weight


def shipped_checker(model: PreTrainedModel) -> PreTrainedModel | None:
    """The checker that was made from these weights, if any was: in float32, and with this model's name and record."""
    base, head = fingerprint(model.base_model), getattr(model, "classifier", None)
    for file in SHIPPED.glob("checker-*.safetensors"):
        with safe_open(file, "pt") as opened:
            about = json.loads(opened.metadata()["about"])
        if about["base"] == base and (not head or about["head"] == fingerprint(head)):
            return _opened(model, file, about)
    return None


def _opened(model: PreTrainedModel, file: Path, about: dict[str, Any]) -> PreTrainedModel:
    folder = cache_folder("checker", about["id"], fingerprint(model.base_model, torch.float32))
    checker = _cached(folder) or _kept(merged(model, load_file(file)), folder)
    checker.name_or_path = checker.config.name_or_path = model.name_or_path
    setattr(checker.config, CONFIG_KEY, read_record(model.config) | {"checker": about["calibration"]})
    return checker


def fingerprint(module: torch.nn.Module, dtype: torch.dtype = torch.bfloat16) -> str:
    """Of a sample of every weight. In bfloat16 it is the same whether they were loaded in 16 bits or in 32."""
    weights = (weight.detach().flatten() for weight in module.parameters() if not weight.is_meta)
    sample = [weight[len(weight) // 2 :][:_SAMPLED].to("cpu", dtype).tolist() for weight in weights]
    return hashlib.sha256(json.dumps(sample).encode()).hexdigest()


@torch.no_grad()
def merged(model: PreTrainedModel, change: dict[str, torch.Tensor]) -> PreTrainedModel:
    checker = with_token_head(model)
    for name, weight in checker.named_parameters():
        if name in change:
            weight.copy_(change[name])
        elif name + UP in change:
            weight.addmm_(change[name + UP].float(), change[name + DOWN].float())
    return checker


def _cached(folder: Path) -> PreTrainedModel | None:
    """Its weights are mapped from the file, so they take memory only where they are read."""
    with suppress(OSError, SafetensorError, ValueError):
        if folder.is_dir():
            checker = AutoModelForTokenClassification.from_pretrained(folder, dtype=torch.float32, **NO_HUB_KERNELS)
            return cast("PreTrainedModel", checker)
    return None


def _kept(checker: PreTrainedModel, folder: Path) -> PreTrainedModel:
    """Where it cannot be written, it is merged again at each start."""
    with suppress(OSError, SafetensorError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            checker.save_pretrained(staging)
            for file in sorted(Path(staging).iterdir(), reverse=True):  # the config last
                os.replace(file, folder / file.name)
    return _cached(folder) or checker


def with_token_head(model: PreTrainedModel) -> PreTrainedModel:
    """A float32 token classifier with this model's encoder. Its head, and the token types that are new, are zero."""
    config = copy.deepcopy(model.config)
    for key in (CONFIG_KEY, "auto_map", "custom_pipelines"):
        vars(config).pop(key, None)
    if is_mdeberta(config):
        config.num_hidden_layers = min(config.num_hidden_layers, _MDEBERTA_LAYERS)
    config.id2label = dict(enumerate(TOKEN_CLASSES))
    config.label2id = {label: number for number, label in enumerate(TOKEN_CLASSES)}
    weights = {name: weight.float() for name, weight in model.base_model.state_dict().items()}
    if hasattr(config, "type_vocab_size"):
        config.type_vocab_size = len(TokenType)
        known = weights.get(_TYPES, torch.zeros(1, getattr(config, "embedding_size", config.hidden_size)))
        on_second_side = [kind not in (TokenType.EVIDENCE, TokenType.QUESTION) for kind in TokenType]
        weights[_TYPES] = known[[min(int(side), len(known) - 1) for side in on_second_side]]
    checker: PreTrainedModel = AutoModelForTokenClassification.from_config(config, dtype=torch.float32)
    checker.base_model.load_state_dict(weights, strict=False)  # it has no pooler, and may have fewer layers
    for weight in checker.get_submodule("classifier").parameters():
        torch.nn.init.zeros_(weight)
    checker.eval()
    return checker
