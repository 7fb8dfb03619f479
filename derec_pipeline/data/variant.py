"""Add a config that is built as another was, but with a tuned embedder."""

from dataclasses import asdict
from pathlib import Path

from ..inference.index_update import EmbedLists, embed_here
from ..inference.presets import EmbedderSettings
from .build import Built, build_dataset
from .kept import Kept
from .own_claims import ClaimsOptions
from .sources import open_source


def add_config(
    folder: Path,
    like: str,
    embedder: EmbedderSettings,
    name: str,
    device: str | None,
    embed_lists: EmbedLists = embed_here,
) -> Built:
    kept = Kept(str(folder), like)
    with open_source(str(folder), None, ClaimsOptions()) as source:
        return build_dataset(
            source,
            folder,
            asdict(embedder),
            kept.retrieval,
            language=kept.language,
            name=name,
            embedding=kept.has_claim_vectors,
            device=device,
            embed_lists=embed_lists,
        )
