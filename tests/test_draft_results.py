"""A draft's results, given again, are checked as that draft."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
import tiny

from derec_pipeline.inference.checker import Checker

DRAFT = (
    "# The ferry\r\n\r\nThe boat is electric. It is cheap. It sails in May.\r\n\r\n- It is grey.\r\n\r\n"
    "| Boat | Year |\n|---|---|\n| Ferry | 1932 |\n\nThe library moved. It has books. It is closed."
)


@pytest.fixture
def run(derec, checker, embedder, folder):
    def results(*arguments):
        options = ["--model", checker, "--embedder", embedder, "--corpus", folder, "--json"]
        status, printed, said = derec("verify", *arguments, *options)
        assert status == 0, said
        return [json.loads(line) for line in printed.splitlines()]

    Path("draft.md").write_bytes(DRAFT.encode())
    return results


@pytest.mark.parametrize("name", ["results.xlsx", "results.csv", "results.jsonl"])
def test_every_sentence_gets_its_first_result_again(run, name):
    first = run("--text", "draft.md", "--question", "Is it cheap?", "--output", name)
    assert run("--claims", name, "--output", f"again-{name}") == tiny.approximately(first)
    assert run("--claims", f"again-{name}") == tiny.approximately(first)


def rewrite(path, change):
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.values
    book.active.delete_rows(1, 100)
    rows = change([dict(zip(header, row, strict=True)) for row in rows])
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(path)


def test_a_sheet_that_was_sorted_annotated_and_edited_keeps_its_columns(run):
    run("--text", "draft.md", "--output", "results.xlsx")
    Path("edited.md").write_bytes(DRAFT.replace("It is cheap.", "It is not cheap. It is new.").encode())

    def edit(rows):
        rows[2]["claim"] = "It is not cheap. It is new."
        return [row | {"desk": f"desk {number}"} for number, row in enumerate(rows)][::-1]

    rewrite("results.xlsx", edit)
    assert run("--claims", "results.xlsx", "--output", "again.jsonl") == tiny.approximately(run("--text", "edited.md"))
    desks = [json.loads(line)["desk"] for line in Path("again.jsonl").read_text().splitlines()]
    assert desks[:5] == ["desk 0", "desk 1", "desk 2", "desk 2", "desk 3"]


def test_a_row_whose_neighbours_were_deleted_comes_back_with_what_it_refers_to(run):
    run("--text", "draft.md", "--output", "results.xlsx")
    rewrite("results.xlsx", lambda rows: rows[-1:])
    claims = [result["claim"] for result in run("--claims", "results.xlsx")]
    assert claims == ["The library moved.", "It has books.", "It is closed."]


def test_results_that_have_only_offsets_are_a_draft_and_a_transcripts_times_are_not(run):
    Path("plain.txt").write_text("The boat is electric.\n\nIt is cheap.")
    for name, spans in {"old.csv": ["0,21", "23,35"], "timed.csv": ["0,4", "4,7"]}.items():
        rows = map("{},{},supported".format, ["The boat is electric.", "It is cheap."], spans)
        Path(name).write_text("\n".join(["claim,start,end,derec_label", *rows]))
    assert run("--claims", "old.csv") == tiny.approximately(run("--text", "plain.txt"))
    assert run("--claims", "timed.csv") == tiny.approximately(run("The boat is electric.", "It is cheap."))


def test_a_corrected_sentence_is_evaluated_after_the_sentences_before_it(derec, run, checker, embedder, folder):
    run("--text", "draft.md", "--output", "results.csv")
    rows = list(csv.DictReader(Path("results.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    labelled = [rows[2] | {"derec_correction": "refuted"}, rows[-1] | {"derec_correction": "supported"}]
    Path("labelled.jsonl").write_text("\n".join(map(json.dumps, labelled)))
    read, token_logits = [], Checker.token_logits

    def recording(self, inputs):
        read.extend(self.tokenizer.decode(own.input_ids).lower() for own in inputs)
        return token_logits(self, inputs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Checker, "token_logits", recording)
        status, _, said = derec(
            "evaluate", "labelled.jsonl", "--model", checker, "--embedder", embedder, "--corpus", folder
        )
    assert (status, len(read)) == (0, 2), said
    assert "the boat is electric. it is cheap." in read[0]
