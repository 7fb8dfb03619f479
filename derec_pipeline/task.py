"""The package's pipeline, registered as a task. It adds what a checkpoint's copy of the code lacks: files and cards."""

from collections.abc import Sequence
from pathlib import Path

from transformers.pipelines import PIPELINE_REGISTRY

from .files.index import EvidenceIndex
from .inference.checkpoint_loading import AutoVerdictModel, LoadedVerifier
from .inference.hub import Destination
from .inference.pipeline import FactVerificationPipeline as PortablePipeline
from .inference.presets import DEFAULT_MODEL, TASK


class FactVerificationPipeline(PortablePipeline):
    __doc__ = PortablePipeline.__doc__

    index_class = EvidenceIndex

    @staticmethod
    def add_hub_files(verifier: LoadedVerifier, folder: Path, destination: Destination, tags: Sequence[str]) -> None:
        from .hub.checkpoint import complete_checkpoint

        complete_checkpoint(verifier, folder, destination, tags=tags)


PIPELINE_REGISTRY.register_pipeline(
    TASK,
    pipeline_class=FactVerificationPipeline,
    pt_model=AutoVerdictModel,
    default={"model": (DEFAULT_MODEL, "main")},
    type="text",
)
