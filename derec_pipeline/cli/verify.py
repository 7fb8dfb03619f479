"""`derec verify`"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from .. import __version__
from ..checkpoints.identity import head_digest
from ..files.claims.drafts import parse_draft, read_draft
from ..files.claims.rows import ClaimTable, parse_claims, plain_claim, read_claims
from ..files.readers.documents import read_documents
from ..files.readers.formats import FORMATS, MAX_TEXT_BYTES
from ..files.results.report import describe
from ..files.results.resume import Journal
from ..files.results.writing import WriteResult, check_output, results_file
from ..files.text import decode, read_stream, read_within
from ..inference.corpus import locate_corpus
from ..inference.errors import InputError
from ..inference.index import is_index
from ..inference.interfaces import Result
from .options import add_pipeline_options, open_verifier, positive, prepare_models
from .terminal import note, render_verdict, say

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Give each claim a verdict and the sentences behind it. With no claim given, read standard input."
    )
    add = parser.add_argument
    add("claim", nargs="*", metavar="CLAIM", help="a claim, in quotes")
    add("--claims", metavar="FILE", help="a txt, CSV, xlsx, JSON or JSONL file of claims, or - for standard input")
    add("--text", metavar="FILE", help="a draft or an answer to check sentence by sentence, or - for standard input")
    add("--claim-column", metavar="NAME", help="where the claims are (default: claim, claims, statement or text)")
    add("--corpus", metavar="PATH", help=f"an index, or a folder or file of documents: {FORMATS}")
    add("--explain", action="store_true", help="measure each sentence's influence, which takes many times as long")
    add("--json", action="store_true", help="print one JSON result a line")
    add(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="write your columns and the results to a .csv, .xlsx, .jsonl or .html file. A stopped run resumes",
    )
    add("--show", type=positive, default=3, metavar="N", help="sentences to print under a verdict (default: 3)")
    add_pipeline_options(parser)


def run(arguments: argparse.Namespace) -> int:
    """Exit with 1 if any claim got no verdict."""
    table, claims_file = _draft(arguments) if arguments.text is not None else _claims(arguments)
    if all(row.error for row in table.rows):
        raise InputError(f"No claim can be verified. {table.rows[0].place}: {table.rows[0].error}.")
    path = None if arguments.corpus is None else locate_corpus(arguments.corpus)
    if arguments.output:
        check_output(arguments.output, claims_file, path, table)
    inputs = list(_inputs(table, searching=path is not None))
    if path is None and arguments.model is None and inputs and all(len(value) == 1 for value in inputs):
        raise InputError("There is nothing to check the claims against: give your documents with --corpus.")
    leave_out = [claims_file] if claims_file else []
    corpus = path if path is None or is_index(path) else read_documents(path, report=note, leave_out=leave_out)
    prepare_models(arguments.device)
    verifier = open_verifier(arguments, corpus).with_options(on_error="report", explain=arguments.explain)

    if arguments.output is None:
        counts, doubted = _show(table, verifier.verify(inputs), None, arguments)
    else:
        journal = Journal(arguments.output, _what_decides(verifier, arguments))
        finished = journal.count(inputs)
        if finished:
            note(f"Carrying on after {finished:,} claims that an earlier run finished")
        about = describe(verifier, arguments.corpus)
        with results_file(arguments.output, table, verifier.settings.labels, about) as write:
            counts, doubted = _show(table, journal.results(inputs, verifier.verify), write, arguments)
        journal.discard()
    _summarise(table, counts, doubted, arguments)
    return 1 if counts[None] else 0


def _show(
    table: ClaimTable, verified: Iterator[Result], write: WriteResult | None, arguments: argparse.Namespace
) -> tuple[Counter[str | None], int]:
    """Print or write each result as it comes. Return how many have each label, and how many are in doubt."""
    counts: Counter[str | None] = Counter()
    doubted = 0
    for row in tqdm(table.rows, "Verifying", unit="claim", disable=None, smoothing=0, leave=False):
        result = row.refusal() or next(verified)
        counts[result["label"]] += 1
        doubted += bool(result["doubts"])
        if result["label"] is None:
            note(f"No verdict for {row.place} ({row.claim[:40]!r}): {result['error']}")
        if write:
            write(row, result)
        if arguments.json:
            say(json.dumps({**result, **row.cells} if arguments.text else result))
        elif not write:
            say(render_verdict(result, arguments.show))
    return counts, doubted


def _summarise(table: ClaimTable, counts: Counter[str | None], doubted: int, arguments: argparse.Namespace) -> None:
    summary = ", ".join(f"{count:,} {label or 'without a verdict'}" for label, count in counts.most_common())
    if doubted:
        summary += f"; {doubted:,} in doubt"
    has_columns = not arguments.text and any(len(row.cells) > 1 for row in table.rows)
    if arguments.output and arguments.output.suffix.lower() == ".html" and has_columns:
        note("The report shows the other columns of your claims too: look at them before you pass it on")
    note(f"{summary}. Results are in {arguments.output}" if arguments.output else summary)


def _what_decides(verifier: LoadedVerifier, arguments: argparse.Namespace) -> list[object]:
    """All that decides a result, apart from the claim."""
    model = verifier.model
    options = [getattr(arguments, name) for name in ("embedder", "top_k", "threshold", "explain")]
    decisive = [__version__, head_digest(model), str(model.dtype), verifier.settings.as_record(), *options]
    if verifier.index is not None:
        decisive += [asdict(verifier.index.recorded_embedder), verifier.index.digests()]
    return decisive


def _draft(arguments: argparse.Namespace) -> tuple[ClaimTable, os.stat_result | None]:
    if arguments.claim or arguments.claims:
        raise InputError("--text takes the place of claims: leave out one or the other.")
    if arguments.text != "-":
        return read_draft(Path(arguments.text)), os.stat(arguments.text)
    try:
        data = read_within(sys.stdin.buffer, MAX_TEXT_BYTES)
        return parse_draft(decode(data, line_ends=False), "standard input"), _standard_input()
    except InputError as error:
        raise InputError(f"Cannot check standard input: {error}.") from None


def _standard_input() -> os.stat_result | None:
    with suppress(OSError):
        return os.fstat(sys.stdin.fileno())
    return None


def _claims(arguments: argparse.Namespace) -> tuple[ClaimTable, os.stat_result | None]:
    """The claims, and the identity of the file that they came from, which must not be searched or overwritten."""
    typed = [text for text in arguments.claim if text != "-"]
    table, file = ClaimTable(), None
    if arguments.claims not in (None, "-"):
        table, file = read_claims(Path(arguments.claims), arguments.claim_column), os.stat(arguments.claims)
    elif sys.stdin and ("-" in (arguments.claims, *arguments.claim) or not (typed or sys.stdin.isatty())):
        try:
            table = parse_claims(read_stream(sys.stdin.buffer), "standard input", column=arguments.claim_column)
        except InputError as error:
            raise InputError(f"Cannot read claims from standard input: {error}. Give a claim or --claims.") from None
        file = _standard_input()
    elif not typed:
        raise InputError("There are no claims: give one in quotes, or a file with --claims.")
    for text in filter(os.path.isfile, typed):
        note(f"{text!r} is taken as a claim. To verify the claims in that file, use --claims.")
    table.rows[:0] = [plain_claim(text, f"argument {number}") for number, text in enumerate(typed, 1)]
    return table, file


def _inputs(table: ClaimTable, searching: bool) -> Iterator[dict[str, Any]]:
    """One for each row without an error. With a corpus, `evidence` and `documents` are columns like any other."""
    for row in (row for row in table.rows if not row.error):
        try:
            given = {} if searching else {name: row.list_cell(name) for name in ("evidence", "documents")}
        except InputError as error:
            row.error = str(error)
        else:
            yield {"claim": row.claim} | {name: value for name, value in given.items() if value is not None}
