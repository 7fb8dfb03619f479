import csv
import json

import pytest

from derec_pipeline.files.claims.answers import as_input, read_answers

TABLE = "| Lock | Rise |\n|---|---|\n| Upper | 3 m |"
SOURCED = {"source": "lock-1887,rev.pdf", "text": "The lock is deep.\nIt has two gates."}
MARKED = "deepeval_source={source},deepeval_context={text}".format(**SOURCED)


def contexts_from(path, cell):
    row = {"input": "Q?", "actual_output": "A.", "retrieval_context": cell}
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([row, row.values()])
        else:
            json.dump([row] if path.suffix == ".json" else row, file)
    (row,) = read_answers(path).rows
    return as_input(row)["documents"]


@pytest.mark.parametrize("name", ["goldens.csv", "goldens.jsonl", "goldens.json"])
def test_contexts_with_sources_come_apart(tmp_path, name):
    contexts = [MARKED, "It is old. ", MARKED]
    cell = contexts if name.endswith(".json") else "|".join(contexts)
    assert contexts_from(tmp_path / name, cell) == contexts


@pytest.mark.parametrize("key", ["documents", "evidence"])
def test_a_contexts_source_is_no_part_of_its_text(verify, key):
    found = verify({"claim": "It opened in 1887.", key: [MARKED]})["evidence"]
    assert {(item["source"], item["text"] in SOURCED["text"]) for item in found} == {(SOURCED["source"], True)}


@pytest.mark.parametrize(
    "contexts",
    [
        ["It is deep.\n", "It is old.\n", "It is wide.\n"],
        ["It is deep.", " It is old.", "\nIt is wide."],
        ["Home | Locks | Contact", "It is old."],
        [TABLE],
        [TABLE, "It is old.", TABLE, TABLE],
        [f"{TABLE}\n", "It is old.\n", f"{TABLE}\n", TABLE],
        ["|Lock|Rise|Note|\n|-|-|-|\n|Upper||new|\nIt is deep.", "It is old."],
    ],
)
@pytest.mark.parametrize("name", ["goldens.csv", "goldens.jsonl"])
def test_joined_contexts_come_apart_and_their_tables_do_not(tmp_path, name, contexts):
    assert contexts_from(tmp_path / name, "|".join(contexts)) == contexts


@pytest.mark.parametrize("wrap", [dict, lambda run: {"testRunData": run}])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_saved_run_gives_its_test_cases_and_names_its_conversations(tmp_path, wrap, indent):
    case = {"name": "t0", "input": "How deep?", "actualOutput": "Very.", "retrievalContext": ["A | B", MARKED]}
    run = {"testCases": [case], "conversationalTestCases": [{"turns": []}], "metricsScores": [{"metric": "F"}]}
    (tmp_path / "test_run.json").write_text(json.dumps(wrap(run), indent=indent))
    first, conversation = read_answers(tmp_path / "test_run.json").rows
    assert as_input(first) == {"text": "Very.", "question": "How deep?", "documents": ["A | B", MARKED]}
    assert (conversation.place, "no text" in conversation.error) == ("test_run.json test case 2", True)
