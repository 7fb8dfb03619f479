"""`derec verify --answers`: one report for each row of a file."""

import argparse
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..files.claims.answers import as_input, read_answers
from ..files.claims.rows import ClaimRow
from ..files.corpora import locate_corpora
from ..files.results.writing import check_output, reports_file
from ..inference.errors import InputError
from ..inference.labels import require_passing_label
from .checker import Checker, OpenChecker, unchecked
from .terminal import note, render_answer, say
from .verify_run import FAILED, UNSUPPORTED, breaks_gate, journal_for, may_have_corpus, open_for_run


def run(arguments: argparse.Namespace, opener: OpenChecker) -> int:
    file = Path(arguments.answers)
    table = read_answers(file, arguments.claim_column)
    readable = [(row, value) for row in table.rows if (value := _input(row))]
    if not readable:
        raise InputError(f"No answer can be checked. {table.rows[0].place}: {table.rows[0].error}.")
    corpora = locate_corpora(arguments.corpus)
    if arguments.output:
        check_output(arguments.output, file.stat(), corpora, table)
    if not may_have_corpus(arguments) and all(value["documents"] is None for _, value in readable):
        raise InputError("There is nothing to check the answers against: add a column 'contexts', or give --corpus.")
    checker = open_for_run(opener, arguments, corpora, file.stat())
    require_passing_label(checker.labels)
    inputs = [value for row, value in readable if _is_usable(row, value, checker)]

    counts: Counter[str] = Counter()
    gate_is_broken = False
    with ExitStack() as stack:
        reports = checker.check(inputs)
        if arguments.output:
            journal = journal_for(checker, arguments, inputs, "answers")
            reports = journal.results(inputs, checker.check)
            uses_corpus = any(value["documents"] is None for value in inputs)
            origin = checker.origin if uses_corpus else checker.origin.without_corpus()
            write = stack.enter_context(reports_file(arguments.output, table, origin))
        for row in tqdm(table.rows, "Checking", unit="answer", disable=None, smoothing=0, leave=False):
            report = unchecked(row.error) if row.error else next(reports)
            row.error = report.get("error")
            errors = [row.error] if row.error else [s["error"] for s in report["sentences"] if "error" in s]
            counts["not checked" if errors else "passed" if report["passed"] else "failed"] += 1
            if errors:
                note(f"Cannot check all of {row.place}: {errors[0]}")
            gate_is_broken |= arguments.fail_on == UNSUPPORTED and not report["passed"]
            gate_is_broken |= any(breaks_gate(result, arguments.fail_on) for result in report["sentences"])
            if arguments.output:
                write(row, report)
            if arguments.json:
                say(json.dumps(report))
            elif not arguments.output:
                say(render_answer(row.place, report, arguments.show))
    summary = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())
    if arguments.output:
        journal.discard()
    note(f"{summary}. Results are in {arguments.output}" if arguments.output else summary)
    return FAILED if gate_is_broken else int(bool(counts["not checked"]))


def _input(row: ClaimRow) -> dict[str, Any] | None:
    try:
        return None if row.error else as_input(row)
    except InputError as error:
        row.error = str(error)
        return None


def _is_usable(row: ClaimRow, value: dict[str, Any], checker: Checker) -> bool:
    """Every row is looked at before any time is spent on the first."""
    try:
        checker.require_usable(value)
    except InputError as error:
        row.error = str(error)
    return not row.error
