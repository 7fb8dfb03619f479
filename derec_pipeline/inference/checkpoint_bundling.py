"""Copy an index and a local embedder into a folder that works on another machine."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from .checkpoint_licences import copy_licence_files
from .embedder import Embedder
from .errors import InputError
from .index import EvidenceIndex
from .index_joined import JoinedIndex
from .index_store import Store
from .presets import EmbedderSettings

# Named so that they are never a folder of the user's own.
CORPUS_FOLDER, EMBEDDER_FOLDER = "derec-corpus", "derec-embedder"


def bundle_index(index: EvidenceIndex | JoinedIndex, folder: Path) -> EmbedderSettings:
    """Copy the index into `folder`, unless it is there already. Return the embedder as the copy records it."""
    if isinstance(index, JoinedIndex):
        raise InputError("Several corpora cannot be saved as one: index their documents together.")
    if index.folder is not None and index.folder.resolve() == folder.resolve():
        return index.recorded_embedder
    with _replacing(folder) as fresh:
        index.copy(fresh).close()
        recorded = bundle_embedder(index.embedder, fresh)
        with closing(Store(fresh)) as copy:
            copy.set(embedder=asdict(recorded))
    return recorded


def bundle_embedder(embedder: Embedder, folder: Path) -> EmbedderSettings:
    """A published embedder stays a name. Any other is saved beside what needs it."""
    if embedder.settings.model and not os.path.isabs(embedder.settings.model):
        return embedder.settings
    with _replacing(folder / EMBEDDER_FOLDER) as fresh:
        embedder.model.save(str(fresh), create_model_card=False)
        if os.path.isdir(embedder.settings.model):
            copy_licence_files(Path(embedder.settings.model), fresh)
    return replace(embedder.settings, model=f"./{EMBEDDER_FOLDER}")


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """Fill a new folder first, since what is being copied may be in the old one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as parent:
        fresh = Path(parent, "new")
        fresh.mkdir()
        yield fresh
        for path in sorted(path for path in fresh.rglob("*") if path.is_file()):
            target = folder / path.relative_to(fresh)
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(path, target)
