"""DeReC verifies claims against documents. Importing it registers the pipeline task "derec-fact-verification"."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import wrapt

from .files.readers.documents import read_documents
from .inference import documents
from .inference.index import EvidenceIndex
from .inference.presets import ACCURATE_MODEL, DEFAULT_MODEL

if TYPE_CHECKING:
    from .inference.pipeline import FactVerificationPipeline

__version__ = "0.1.0"
__all__ = ["EvidenceIndex", "load"]

_TASK = "derec-fact-verification"
_PIPELINE_MODULE = f"{__name__}.inference.pipeline"


def load(model: Any = None, **options: Any) -> "FactVerificationPipeline":
    """Return what `transformers.pipeline` would for our task, without ever running a checkpoint's code.

    >>> verify = load(corpus=["The bridge opened in 1932."])
    >>> verify("The bridge opened in 1950.")["label"]
    'refuted'
    """
    from transformers import pipeline

    from .inference.pipeline import FactVerificationPipeline

    if options.pop("trust_remote_code", False):
        raise ValueError("load() never runs a checkpoint's code: use transformers.pipeline to trust remote code.")
    if isinstance(model, os.PathLike):
        model = os.fspath(model)
    if download := {name: options[name] for name in ("revision", "token") if name in options}:
        options["download"] = download
    return pipeline(
        _TASK,
        model=(ACCURATE_MODEL if options.get("accurate") else DEFAULT_MODEL) if model is None else model,
        pipeline_class=FactVerificationPipeline,
        trust_remote_code=False,
        **options,
    )


def _publish(*arguments: Any, **options: Any) -> None:
    from .hub.checkpoint import complete_checkpoint

    complete_checkpoint(*arguments, **options)


def _register(module: ModuleType) -> None:
    from transformers import AutoModelForSequenceClassification
    from transformers.pipelines import PIPELINE_REGISTRY

    from .inference import checkpoint_saving as saving

    saving.publisher = _publish
    PIPELINE_REGISTRY.register_pipeline(
        _TASK,
        pipeline_class=module.FactVerificationPipeline,
        pt_model=AutoModelForSequenceClassification,
        default={"model": (DEFAULT_MODEL, "main")},
        type="text",
    )


documents.file_reader = read_documents

# The task registry imports torch, which takes seconds that `derec --help` and a refusal should not wait for. So the
# task is registered as soon as anyone imports the registry, or at once if someone has.
wrapt.register_post_import_hook(_register, _PIPELINE_MODULE)
wrapt.register_post_import_hook(lambda _: import_module(_PIPELINE_MODULE), "transformers.pipelines")
