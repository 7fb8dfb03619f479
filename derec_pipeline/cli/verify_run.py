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
from ..files.corpora import read_corpora
from ..files.results.resume import Journal
from ..inference.checking import fails
from ..inference.filters import FilterOptions, as_filter
from ..inference.interfaces import Result
from ..inference.labels import REFUTED, nli_label
from .options import open_verifier, prepare_models
from .terminal import note

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier

GATES = ("unsupported", REFUTED)
FAILED = 3  # the exit status when --fail-on is met


def open_for_run(
    arguments: argparse.Namespace, corpora: Sequence[Path], claims: os.stat_result | None
) -> LoadedVerifier:
    """`claims` is the file that is being checked, which is no evidence for itself."""
    narrowing = _filter_options(arguments)
    wanted = as_filter(**narrowing)
    documents = read_corpora(corpora, note, [claims] if claims else []) if corpora else None
    prepare_models(arguments.device)
    verifier = open_verifier(arguments, documents).with_options(
        on_error="report", explain=arguments.explain, **narrowing
    )
    if arguments.fail_on:
        verifier.settings.require_passing_label()
    index = verifier.index
    if wanted and index is not None:
        undated = index.count_undated() if wanted.days else 0
        counts = f"{index.count_documents(wanted):,} of {index.count_documents():,} documents"
        note(f"Searching {counts}" + (f". {undated:,} are left out for having no date" if undated else ""))
    return verifier


def _filter_options(arguments: argparse.Namespace) -> FilterOptions:
    where: dict[str, list[str]] = {}
    for key, value in arguments.where or []:
        where.setdefault(key, []).append(value)
    return FilterOptions(after=arguments.after, before=arguments.before, where=where)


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
    options = [
        getattr(arguments, name) for name in ("embedder", "top_k", "threshold", "explain", "after", "before", "where")
    ]
    decisive = [__version__, head_digest(model), str(model.dtype), verifier.settings.as_record(), *options]
    if verifier.index is not None:
        decisive += [asdict(verifier.index.recorded_embedder), verifier.index.digests()]
    return decisive
