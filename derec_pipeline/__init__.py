"""DeReC verifies claims against documents. Importing it registers the pipeline task "derec-fact-verification"."""

import os
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import wrapt

from .collector import collector_paused
from .files.index import EvidenceIndex
from .inference.corpus import corpus_language
from .inference.hub_cache import Download, hub_or_cache
from .inference.interfaces import Document, Evidence, Report, Result
from .inference.languages import as_language
from .inference.presets import DEFAULT_MODELS, TASK, default_model

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from .task import FactVerificationPipeline
    from .workflow.calibration import calibrate
    from .workflow.checker_training import train_checker
    from .workflow.dataset import build_dataset
    from .workflow.evaluation import evaluate
    from .workflow.training import train

__version__ = "0.1.0"
__all__ = [
    "Document",
    "Evidence",
    "EvidenceIndex",
    "Report",
    "Result",
    "build_dataset",
    "calibrate",
    "evaluate",
    "load",
    "train",
    "train_checker",
]

# These are imported when they are first used, so that verifying never waits for them.
_WORKFLOW = {
    "build_dataset": "dataset",
    "train": "training",
    "evaluate": "evaluation",
    "calibrate": "calibration",
    "train_checker": "checker_training",
}


def load(model: "str | os.PathLike[str] | PreTrainedModel | None" = None, **options: Any) -> "FactVerificationPipeline":
    """Return what `transformers.pipeline` would for our task, without ever running a checkpoint's code.

    >>> verify = load(corpus=["The bridge opened in 1932."])
    >>> verify("The bridge opened in 1950.")["label"]
    'refuted'
    """
    with collector_paused():
        from transformers import pipeline

        from .inference.default_tokenizer import default_tokenizer
        from .task import FactVerificationPipeline

    if options.pop("trust_remote_code", False):
        raise ValueError("load() never runs a checkpoint's code: use transformers.pipeline to trust remote code.")
    if options.get("language") is not None:
        options["language"] = as_language(options["language"])
    offline = options.pop("local_files_only", False)
    if model is None:
        if options.get("language") is None:
            options["language"] = corpus_language(options.get("corpus"), offline, options.get("token"))
        model = default_model(options["language"], options.get("accurate"))
    elif isinstance(model, os.PathLike):
        model = os.fspath(model)
    asked = Download(revision=options.pop("revision", None), token=options.pop("token", None), local_files_only=offline)
    cache_dir = (options.get("model_kwargs") or {}).get("cache_dir")
    with hub_or_cache(model, cache_dir=cache_dir, **asked) if isinstance(model, str) else nullcontext(asked) as found:
        if model in DEFAULT_MODELS and not options.keys() & {"tokenizer", "use_fast", "config", "model_kwargs"}:
            with collector_paused():
                options["tokenizer"] = default_tokenizer(str(model), **found)
        verify = pipeline(  # type: ignore[call-overload]  # its overloads list only the tasks of transformers
            TASK,
            model=model,
            pipeline_class=FactVerificationPipeline,
            trust_remote_code=False,
            model_chosen=True,
            download={**asked, "revision": found["revision"]},  # other repositories, and saving, ask the Hub again
            **found,
            **options,
        )
    return cast(FactVerificationPipeline, verify)


if not TYPE_CHECKING:  # or a type checker would take any name for one of the package's

    def __getattr__(name: str) -> object:
        if name not in _WORKFLOW:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".workflow.{_WORKFLOW[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_WORKFLOW})


# Registering the task imports torch, which takes seconds that `derec --help` and a refusal should not wait for. So it
# happens as soon as anyone imports transformers' registry, or at once if someone has. It takes two steps because
# `task` needs the whole of `inference.pipeline`, which may itself be what is importing the registry.
wrapt.register_post_import_hook(lambda _: import_module(".task", __name__), f"{__name__}.inference.pipeline")
wrapt.register_post_import_hook(lambda _: import_module(".inference.pipeline", __name__), "transformers.pipelines")
