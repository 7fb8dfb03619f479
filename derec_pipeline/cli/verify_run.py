"""What verifying claims, a text and answers share: who does the work, resuming, and the gate."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from ..files.results.resume import Journal
from ..inference.checking import fails
from ..inference.errors import InputError
from ..inference.filters import FilterOptions
from ..inference.interfaces import Result
from ..inference.labels import REFUTED, is_refuting, require_passing_label
from ..workflow.opening import PIPELINE_OPTIONS
from .checker import Checker, OpenChecker, Run
from .terminal import note

UNSUPPORTED = "unsupported"
GATES = (UNSUPPORTED, REFUTED)
FAILED = 3  # the exit status when --fail-on is met
_FREE_TO_CHANGE = ("device", "batch_size")  # between a stopped run and the one that carries on


def may_have_corpus(arguments: argparse.Namespace) -> bool:
    """A checkpoint or a service may bring one."""
    return bool(arguments.corpus) or arguments.model is not None or arguments.server is not None


def open_for_run(
    opener: OpenChecker, arguments: argparse.Namespace, corpora: Sequence[Path], claims: os.stat_result | None
) -> Checker:
    """`claims` is the file that is being checked, which is no evidence for itself."""
    where: dict[str, list[str]] = {}
    for key, value in arguments.where or []:
        where.setdefault(key, []).append(value)
    narrowing = FilterOptions(after=arguments.after, before=arguments.before, where=where)
    checker = opener(Run(arguments, corpora, [claims] if claims else [], narrowing))
    if arguments.fail_on:
        require_passing_label(checker.labels)
    if arguments.fail_on == REFUTED and not any(map(is_refuting, checker.labels)):
        named = ", ".join(checker.labels)
        raise InputError(f"None of the model's labels ({named}) refutes a claim: use --fail-on unsupported.")
    return checker


def journal_for(checker: Checker, arguments: argparse.Namespace, inputs: Sequence[object], unit: str) -> Journal:
    deciding = (name for name in PIPELINE_OPTIONS if name not in _FREE_TO_CHANGE)
    options = ("model", *deciding, "explain", *FilterOptions.__annotations__)
    journal = Journal(arguments.output, [*checker.identity(), *(getattr(arguments, name) for name in options)])
    finished = journal.count(inputs)
    if finished:
        note(f"Carrying on after {finished:,} {unit} that an earlier run finished")
    return journal


def breaks_gate(result: Result, fail_on: str | None) -> bool:
    if fail_on == REFUTED:
        return is_refuting(result["label"])
    return fail_on is not None and fails(result)
