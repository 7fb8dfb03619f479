"""`derec verify`"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..files.claims.drafts import read_draft, require_draft, sentence_table
from ..files.claims.earlier_results import as_first_checked
from ..files.claims.rows import ClaimTable, Draft, parse_claims, plain_claim, read_claims
from ..files.corpora import locate_corpora
from ..files.readers.formats import FORMATS, MAX_TEXT_BYTES
from ..files.results.paragraphs import without_paragraphs
from ..files.results.wording import outcome
from ..files.results.writing import WriteResult, check_output, results_file
from ..files.text import decode, read_stream, read_within
from ..inference.errors import InputError
from ..inference.interfaces import Result
from ..inference.labels import NOT_A_CLAIM
from ..processes import is_launched, is_main_process
from . import verify_answers
from .checker import Checker, OpenChecker
from .checker_local import LocalChecker
from .checker_remote import RemoteChecker
from .options import add_corpus_option, add_pipeline_options, add_quick_option, address, day, key_and_value, positive
from .terminal import note, render_verdict, say
from .verify_run import FAILED, GATES, breaks_gate, journal_for, may_have_corpus, open_for_run

_NOTHING_TO_SEARCH = "There is nothing to check the claims against: give your documents with --corpus."


@dataclass
class _Tally:
    outcomes: Counter[str | None] = field(default_factory=Counter)
    doubted: int = 0
    failed: int = 0  # of the gate that --fail-on sets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Give each claim a verdict and the sentences behind it. With no claim given, read standard input."
    )
    add = parser.add_argument
    add("claim", nargs="*", metavar="CLAIM", help="a claim, in quotes")
    add("--claims", metavar="FILE", help="a txt, CSV, xlsx, JSON or JSONL file of claims, or - for standard input")
    add("--text", metavar="FILE", help="a draft or an answer to check sentence by sentence, or - for standard input")
    add("--question", metavar="TEXT", help="the question that the --text answers")
    add("--answers", metavar="FILE", help="a JSONL, CSV, xlsx or Parquet file of questions, answers and contexts")
    add("--fail-on", choices=GATES, help=f"exit with {FAILED} if a claim does not pass, or only if one is refuted")
    add("--claim-column", metavar="NAME", help="where the claims are (default: claim, claims, statement or text)")
    add_corpus_option(parser, f"an index, or a folder or file of documents: {FORMATS}")
    add("--after", type=day, metavar="DATE", help="search only documents dated on or after this, such as 2024-05-31")
    add("--before", type=day, metavar="DATE", help="search only documents dated on or before this")
    about = "search only documents with this metadata. Repeat it for several keys, or for a choice of values"
    add("--where", action="append", type=key_and_value, metavar="KEY=VALUE", help=about)
    add("--explain", action="store_true", help="measure each sentence's influence, which takes many times as long")
    add("--json", action="store_true", help="print one JSON result a line")
    add(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="write your columns and the results to a .csv, .xlsx, .jsonl or .html file, or a --text with comments "
        "to a .docx. A stopped run resumes",
    )
    add("--show", type=positive, default=3, metavar="N", help="sentences to print under a verdict (default: 3)")
    add("--server", type=address, metavar="URL", help="let a running `derec serve` do the work, and load no model here")
    add_pipeline_options(parser)
    add_quick_option(parser)


def run(arguments: argparse.Namespace) -> int:
    """Exit with 3 if --fail-on is met, and otherwise with 1 if any claim got no verdict."""
    if is_launched() and _has_rows_to_share(arguments):
        from .verify_shared import run_shared  # it imports torch

        return run_shared(_verify, arguments)
    if is_launched() and not is_main_process():
        return 0
    return _verify(arguments, LocalChecker.open if arguments.server is None else RemoteChecker.open)


def _has_rows_to_share(arguments: argparse.Namespace) -> bool:
    is_typed = bool(arguments.claim) and "-" not in arguments.claim and arguments.claims is None
    return not is_typed and arguments.text is None and arguments.server is None


def _verify(arguments: argparse.Namespace, opener: OpenChecker) -> int:
    given = [f"--{name}" for name in ("text", "answers") if getattr(arguments, name) is not None]
    if len(given) + bool(arguments.claim or arguments.claims) > 1:
        raise InputError(
            f"{given[0]} takes the place of {given[-1] if given[1:] else 'claims'}: leave out one or the other."
        )
    if arguments.question is not None and arguments.text is None:
        raise InputError("--question goes with --text. In a file of answers, the questions are a column.")
    if arguments.answers is not None:
        return verify_answers.run(arguments, opener)
    if arguments.text is not None:
        draft, name, file = _draft(arguments.text)
        return _verify_text(replace(draft, question=arguments.question), name, file, arguments, opener)
    table, file = _claims(arguments)
    if table.draft is None:
        return _verify_claims(table, file, arguments, opener)
    if table.rows:
        raise InputError("A draft's results are checked as that draft: give the other claims in another run.")
    return _verify_text(table.draft, _file_name(arguments) or "standard input", file, arguments, opener)


def _verify_claims(
    table: ClaimTable, file: os.stat_result | None, arguments: argparse.Namespace, opener: OpenChecker
) -> int:
    if all(row.error for row in table.rows):
        raise InputError(f"No claim can be verified. {table.rows[0].place}: {table.rows[0].error}.")
    corpora = locate_corpora(arguments.corpus)
    if arguments.output:
        check_output(arguments.output, file, corpora, table)
    inputs = list(_inputs(table, searching=bool(corpora)))
    all_need_corpus = bool(inputs) and all(len(value) == 1 for value in inputs)
    if all_need_corpus and not may_have_corpus(arguments):
        raise InputError(_NOTHING_TO_SEARCH)
    checker = open_for_run(opener, arguments, corpora, file)
    if all_need_corpus and arguments.server and not checker.has_corpus:
        raise InputError(_NOTHING_TO_SEARCH)
    return _report(table, inputs, checker.verify, iter, checker, arguments)


def _verify_text(
    draft: Draft, name: str, file: os.stat_result | None, arguments: argparse.Namespace, opener: OpenChecker
) -> int:
    corpora = locate_corpora(arguments.corpus)
    if arguments.output:
        check_output(arguments.output, file, corpora, ClaimTable(draft=draft))
    if not may_have_corpus(arguments):
        raise InputError(_NOTHING_TO_SEARCH)
    checker = open_for_run(opener, arguments, corpora, file)
    if not checker.has_corpus:
        raise InputError(_NOTHING_TO_SEARCH)
    job = checker.draft(draft.text, draft.question)
    if not job.sentences:
        raise InputError(f"Cannot check {name}: it has only headings or code, which this model does not read.")
    table = sentence_table(draft, job.sentences, name)
    return _report(table, job.keys, job.verify, job.for_sentences, checker, arguments)


def _report(
    table: ClaimTable,
    inputs: Sequence[object],
    verify: Callable[[Iterator[object]], Iterator[Result]],
    for_rows: Callable[[Iterator[Result]], Iterator[Result]],
    checker: Checker,
    arguments: argparse.Namespace,
) -> int:
    """`verify` gives a result for each input, and `for_rows` makes those into one for each row without an error."""
    if arguments.output is None:
        tally = _show(table, for_rows(verify(iter(inputs))), None, arguments)
    else:
        journal = journal_for(checker, arguments, inputs, "claims")
        origin = checker.origin
        if table.draft:
            origin = origin.naming(Draft=_file_name(arguments), Question=table.draft.question)
        elif not any(isinstance(value, dict) and len(value) == 1 for value in inputs):
            origin = origin.without_corpus()
        with results_file(arguments.output, table, checker.labels, origin) as write:
            tally = _show(table, for_rows(journal.results(inputs, verify)), write, arguments)
        journal.discard()
    _summarise(table, tally, arguments)
    return FAILED if tally.failed else int(bool(tally.outcomes[None]))


def _show(
    table: ClaimTable, verified: Iterator[Result], write: WriteResult | None, arguments: argparse.Namespace
) -> _Tally:
    """Print or write each result as it comes."""
    tally = _Tally()
    for row in tqdm(table.rows, "Verifying", unit="claim", disable=None, smoothing=0, leave=False):
        result = row.refusal() or next(verified)
        tally.outcomes[outcome(result)] += 1
        tally.doubted += bool(result["doubts"]) and outcome(result) != NOT_A_CLAIM
        tally.failed += breaks_gate(result, arguments.fail_on)
        if result["label"] is None:
            note(f"No verdict for {row.place} ({row.claim[:40]!r}): {result['error']}")
        if write:
            write(row, result)
        if arguments.json:
            say(json.dumps(without_paragraphs(result)))
        elif not write:
            say(render_verdict(result, arguments.show))
    return tally


def _summarise(table: ClaimTable, tally: _Tally, arguments: argparse.Namespace) -> None:
    summary = ", ".join(f"{count:,} {label or 'without a verdict'}" for label, count in tally.outcomes.most_common())
    if tally.doubted:
        summary += f"; {tally.doubted:,} in doubt"
    has_columns = not table.draft and any(len(row.cells) > 1 for row in table.rows)
    if arguments.output and arguments.output.suffix.lower() == ".html" and has_columns:
        note("The report shows the other columns of your claims too: look at them before you pass it on")
    note(f"{summary}. Results are in {arguments.output}" if arguments.output else summary)


def _draft(name: str) -> tuple[Draft, str, os.stat_result | None]:
    """The text, what messages call it, and the identity of its file."""
    if name != "-":
        return read_draft(Path(name)), Path(name).name, os.stat(name)
    try:
        data = read_within(sys.stdin.buffer, MAX_TEXT_BYTES)
        return Draft(require_draft(decode(data, line_ends=False))), "standard input", _standard_input()
    except InputError as error:
        raise InputError(f"Cannot check standard input: {error}.") from None


def _file_name(arguments: argparse.Namespace) -> str:
    """Empty for standard input."""
    return Path(arguments.text or arguments.claims or "").name.strip("-")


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
    table = as_first_checked(table, Path(arguments.claims or ""))
    table.put_first([plain_claim(text, f"argument {number}") for number, text in enumerate(typed, 1)])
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
