"""The model that a checker's training starts from: another checker, or any encoder with a new head."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from ...checkpoints.writing import drop_remote_code_entries
from ...inference.checker import Checker
from ...inference.checker_weights import shipped_checker, with_token_head
from ...inference.checkpoint import CONFIG_KEY, derives_from_shipped, is_checker, read_record
from ...inference.errors import loading
from ...inference.hub_cache import hub_or_cache
from ...inference.languages import ENGLISH
from ...inference.presets import NO_HUB_KERNELS
from ..backbone import freeze
from .settings import CheckerSettings


def load_start(settings: CheckerSettings) -> Checker:
    torch.manual_seed(settings.seed)
    with loading(settings.model), hub_or_cache(settings.model, revision=settings.revision) as found:
        options: dict[str, Any] = {**found, "trust_remote_code": False}
        tokenizer = AutoTokenizer.from_pretrained(settings.model, **options)
        config = AutoConfig.from_pretrained(settings.model, **options)
        kind = AutoModelForTokenClassification if is_checker(config) else AutoModel
        model = kind.from_pretrained(settings.model, dtype=torch.float32, **options, **NO_HUB_KERNELS)
        if settings.from_scratch or not is_checker(config):
            model = (None if settings.from_scratch else shipped_checker(model)) or with_token_head(model)
    model.requires_grad_(True)
    if settings.freeze is not None:
        freeze(model, settings.freeze)
    drop_remote_code_entries(model.config)
    from_shipped = any(derives_from_shipped(read_record(own)) for own in (config, model.config))
    model.config.update({CONFIG_KEY: read_record(model.config) | {"from_shipped": from_shipped}})
    return Checker(model, tokenizer, language=settings.language or read_record(config).get("language") or ENGLISH)
