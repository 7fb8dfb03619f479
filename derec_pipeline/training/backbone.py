"""The model that training starts from: its head fitted to the labels, and its lower part frozen."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from ..checkpoints.writing import drop_remote_code_entries
from ..data.labels import meanings
from ..inference.checkpoint import CONFIG_NAME, class_names, marks_tokens, read_record
from ..inference.errors import InputError, loading
from ..inference.hub_cache import commit_of, hub_or_cache
from ..inference.labels import TWO_CLASS_LABELS, are_two_numbers, speak_of_entailment
from ..inference.presets import NO_HUB_KERNELS
from ..storage import digest
from ..storage.written import file_digest
from .settings import TrainingSettings

S = TypeVar("S", bound=TrainingSettings)


def pinned(settings: S) -> S:
    """The settings with the model's commit, or its folder's content, so that other weights make another run."""
    folder = Path(os.path.expanduser(settings.model))
    with loading(settings.model):
        if not folder.is_dir():
            with hub_or_cache(settings.model) as found:
                AutoConfig.from_pretrained(settings.model, trust_remote_code=False, **found)
            return replace(settings, revision=commit_of(settings.model, **found))
        AutoConfig.from_pretrained(folder, trust_remote_code=False)
    files = sorted([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*"), folder / CONFIG_NAME])
    return replace(settings, model=str(folder.resolve()), revision=digest(list(map(file_digest, files))))


def load_backbone(
    settings: TrainingSettings, labels: list[str]
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, str]:
    """The model in float32, its tokenizer, and the input format to train it on."""
    torch.manual_seed(settings.seed)
    with loading(settings.model), hub_or_cache(settings.model, revision=settings.revision) as found:
        options: dict[str, Any] = {**found, "trust_remote_code": False}
        if marks_tokens(AutoConfig.from_pretrained(settings.model, **options)):
            raise InputError(f"{settings.model} is a checker: train it with `derec train-checker`.")
        tokenizer = AutoTokenizer.from_pretrained(settings.model, **options)
        model, info = AutoModelForSequenceClassification.from_pretrained(
            settings.model, dtype=torch.float32, output_loading_info=True, **options, **NO_HUB_KERNELS
        )
    config = model.config
    record = read_record(config)
    known = record.get("labels") or class_names(config)
    if settings.input_format == "minicheck" and are_two_numbers(known) and known != labels:
        known = list(TWO_CLASS_LABELS)
    name, old = find_head(model)
    if old.out_features != len(known):
        raise InputError(f"Cannot find the head of {settings.model}: its last linear layer does not give its classes.")
    shares = meanings(labels, known, settings.label_map)
    has_head = f"{name}.weight" not in info["missing_keys"]
    keep = has_head and sum(map(bool, shares)) >= 2
    model.set_submodule(name, _head(old, shares if keep else None, len(labels)))
    if record.get("probe"):
        message = f"{settings.model} gives its verdicts by a probe, and training starts from its weights without that"
        warnings.warn(message, stacklevel=2)
    elif has_head and settings.epochs:
        warnings.warn(_describe_head(labels, known, shares, keep), stacklevel=2)

    config.id2label = dict(enumerate(labels))
    config.label2id = {label: i for i, label in enumerate(labels)}
    config.problem_type = "single_label_classification"
    model.num_labels = len(labels)
    drop_remote_code_entries(config)
    if tokenizer.pad_token is None:  # decoders
        tokenizer.pad_token = tokenizer.eos_token
    if getattr(config, "pad_token_id", None) is None:
        config.pad_token_id = tokenizer.pad_token_id
    if settings.freeze is not None and settings.epochs:
        freeze(model, settings.freeze)
    own_format = record.get("input_format") or ("nli" if speak_of_entailment(known) else None)
    default_format = own_format if keep and own_format else "paper"
    return model, tokenizer, settings.input_format or default_format


def find_head(model: PreTrainedModel) -> tuple[str, torch.nn.Linear]:
    return [(name, module) for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)][-1]


def _head(old: torch.nn.Linear, shares: list[dict[int, float]] | None, size: int) -> torch.nn.Linear:
    """Each label starts as its mix of the old classes. One without a meaning starts as their mean."""
    head = torch.nn.Linear(old.in_features, size, bias=old.bias is not None)
    if shares is not None:
        classes = range(old.out_features)
        mix = torch.tensor([[share.get(i, 0.0) if share else 1 / len(classes) for i in classes] for share in shares])
        head.load_state_dict({name: mix @ value for name, value in old.state_dict().items()})
    return head


def _describe_head(labels: list[str], known: list[str], shares: list[dict[int, float]], keep: bool) -> str:
    if not keep:
        return (
            f"The model's head is replaced, since the labels are not its {', '.join(known)}. "
            "To keep what it knows, say which is which with --label-map."
        )
    starts = (" + ".join(known[i] for i in share) or "all classes" for share in shares)
    return "The model's head is kept: " + ", ".join(f"{a} starts as {b}" for a, b in zip(labels, starts, strict=True))


def freeze(model: PreTrainedModel, count: int) -> None:
    """Leave only the layers above `count`, the pooler and the head to learn.

    What all layers share, such as DeBERTa's offsets, is frozen too, or gradients would have to pass through them all.
    """
    layers = list(_layers(model.base_model))
    if count > len(layers):
        raise InputError(f"Cannot freeze {count} layers: {model.name_or_path} has {len(layers)}.")
    model.base_model.requires_grad_(False)
    for module in (*layers[count:], getattr(model.base_model, "pooler", None)):
        if module is not None:
            module.requires_grad_(True)


def _layers(module: torch.nn.Module) -> Iterator[torch.nn.Module]:
    for child in module.children():
        yield from child if isinstance(child, torch.nn.ModuleList) else _layers(child)


def start_training(model: PreTrainedModel) -> None:
    """Switch dropout on, except in frozen modules, which have nothing to learn from it and run faster without."""
    model.train()
    for module in model.modules():
        learning = [parameter.requires_grad for parameter in module.parameters()]
        if learning and not any(learning):
            module.eval()
