"""A checkpoint as a repository. It is written from the loaded pipeline, so nothing else in its folder can travel."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..checkpoints.writing import hide_private
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.hub import Destination
from .model_card import CardOptions, write_model_card
from .requirements import inference_requirements


def complete_checkpoint(
    verifier: LoadedVerifier,
    folder: Path,
    destination: Destination,
    card: CardOptions | None = None,
    tags: Sequence[str] = (),
) -> None:
    """Add the card and the files of an Inference Endpoint to the pipeline that is saved in `folder`."""
    hide_private(folder)
    shutil.copyfile(Path(__file__).with_name("handler.py"), folder / "handler.py")
    (folder / "requirements.txt").write_text("\n".join(inference_requirements()) + "\n")
    write_model_card(verifier, folder, destination, card or CardOptions(), tags)
