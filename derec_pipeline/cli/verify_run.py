"""What verifying claims, a text and answers share: the verifier, resuming, and the gate."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from ..checkpoints.identity import head_digest
from ..files.readers.documents import read_documents
from ..files.results.resume import Journal
from ..inference.checking import fails
from ..inference.index import is_index
from ..inference.interfaces import Result
from ..inference.labels import REFUTED, nli_label
from .options import open_verifier, prepare_models
from .terminal import note

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier

GATES = ("unsupported", REFUTED)
FAILED = 3  # the exit status when --fail-on is met


def open_for_run(arguments: argparse.Namespace, corpus: Path | None, claims: os.stat_result | None) -> LoadedVerifier:
    """`claims` is the file that is being checked, which is no evidence for itself."""
    documents = (
        corpus
        if corpus is None or is_index(corpus)
        else read_documents(corpus, report=note, leave_out=[claims] if claims else [])
    )
    prepare_models(arguments.device)
    verifier = open_verifier(arguments, documents).with_options(on_error="report", explain=arguments.explain)
    if arguments.fail_on:
        verifier.settings.require_passing_label()
    return verifier


def journal_for(
    verifier: LoadedVerifier, arguments: argparse.Namespace, inputs: Sequence[object], unit: str
) -> Journal:
    journal = Journal(arguments.output, _what_decides(verifier, arguments))
    finished = journal.count(inputs)
    if finished:
        note(f"Carrying on after {finished:,} {unit} that an earlier run finished")
    return journal


def breaks_gate(result: Result, fail_on: str | None) -> bool:
    if fail_on == REFUTED:
        label = result["label"] or ""
        return nli_label(label) == REFUTED or label.lower() in ("false", "pants-fire")
    return fail_on is not None and fails(result)


def _what_decides(verifier: LoadedVerifier, arguments: argparse.Namespace) -> list[object]:
    """All that decides a result, apart from the claim."""
    model = verifier.model
    options = [getattr(arguments, name) for name in ("embedder", "top_k", "threshold", "explain")]
    decisive = [__version__, head_digest(model), str(model.dtype), verifier.settings.as_record(), *options]
    if verifier.index is not None:
        decisive += [asdict(verifier.index.recorded_embedder), verifier.index.digests()]
    return decisive
