"""Results that an editor has corrected, taken as labelled claims."""

import json
from pathlib import Path

import pytest
import raw
from tiny import CLAIMS

from derec_pipeline.data.loading import load_claims_file
from derec_pipeline.data.own_claims import ClaimsOptions
from derec_pipeline.files.claims.rows import ClaimRow, ClaimTable
from derec_pipeline.files.columns import CORRECTION, NOTE
from derec_pipeline.files.results.writing import results_file

FORMATS = ["results.csv", "results.xlsx", "results.jsonl"]
VERDICTS = ["supported", "refuted", "not-enough-evidence"]
TWELVE = [{"claim": f"The bridge opened in {1930 + n}.", CORRECTION: VERDICTS[n % 3]} for n in range(12)]


@pytest.fixture
def download(derec, verify):
    """Write a results file in which the model has called every claim "unsure"."""

    def write(rows, name="results.jsonl", editor=(CORRECTION, NOTE)):
        table = ClaimTable([ClaimRow("", row["claim"], dict.fromkeys(editor) | row) for row in rows])
        results = verify([row["claim"] for row in rows], top_k=2, on_error="report")
        with results_file(Path(name), table, verify.labels) as add:
            for row, result in zip(table.rows, results, strict=True):
                add(row, result | {"label": "unsure"})
        return name

    return write


@pytest.fixture
def judged(derec, verify):
    """Write only the judged rows, as the page does. Those in `bare` have no evidence."""

    def write(count, bare):
        with Path("labelled.jsonl").open("w") as file:
            for n, row in enumerate(TWELVE[:count]):
                evidence = [] if n in bare else verify(row["claim"], top_k=2)["evidence"]
                record = {"claim": row["claim"], "label": row[CORRECTION], "explanation": "Why." if n else None}
                print(json.dumps(record | {"evidence": evidence, "derec_label": "unsure", "sentence": n}), file=file)
        return "labelled.jsonl"

    return write


def built():
    """The dataset's rows in the file's order, with their labels' names."""
    rows = [row | {"label": raw.recorded()["labels"][row["label"]]} for own in raw.rows().values() for row in own]
    return sorted(rows, key=lambda row: int(row["id"]))


def texts(evidence):
    return {" ".join(item["text"].split()) for item in evidence}


@pytest.mark.parametrize("name", FORMATS)
def test_a_correction_comes_before_the_files_own_label_and_rows_with_neither_are_counted(download, build, folder, name):
    rows = [
        {"claim": "- It is grey.", "label": "refuted", CORRECTION: "supported", NOTE: "=See page 2.", "desk": "@city"},
        {"claim": "It is not judged.", NOTE: "Later."},
        {"claim": "'Tis May.", "label": "refuted", CORRECTION: " ", "explanation": "Ours.", NOTE: "Theirs."},
        {"claim": "", "desk": "sport"},
    ]
    said = build(download([{"desk": "", "label": None} | row for row in rows], name), "--corpus", folder)
    assert [(r["id"], r["claim"], r["label"], r["explain"], json.loads(r["metadata"])) for r in built()] == [
        ("1", "- It is grey.", "supported", "=See page 2.", {"desk": "@city"}),
        ("3", "'Tis May.", "refuted", "Ours.", {"desk": ""}),
    ]
    assert (said.count("Passed over"), "2 of 4 rows" in said, "mean the same" in said) == (1, True, False)


@pytest.mark.filterwarnings("ignore:Passed over")
@pytest.mark.parametrize(
    ("column", "labels"), [("label", [0, 1]), ("derec_label", ["unsure"] * 3), (CORRECTION, ["a", "b"])]
)
def test_a_named_label_column_is_the_only_one(download, column, labels):
    rows = [{"label": 0, CORRECTION: "a"}, {"label": 1}, {CORRECTION: "b"}]
    name = download([{"claim": claim} | row for claim, row in zip(CLAIMS, rows, strict=False)])
    dataset, _ = load_claims_file(Path(name), ClaimsOptions(label_column=column, shares=(0, 0, 1)))
    assert [dataset.labels[row["label"]] for row in dataset.splits["test"]] == list(map(str, labels))


@pytest.mark.parametrize("command", ["dataset", "evaluate", "calibrate"])
def test_a_file_without_any_correction_gets_one_line(download, derec, command):
    code, _, said = derec(command, download([{"claim": claim} for claim in CLAIMS]), "-o", "out")
    assert (code, said.count("\n"), "No row of results.jsonl is labelled" in said) == (2, 1, True)


def test_what_cannot_be_used_is_still_refused(download, derec):
    def refusal(name):
        code, _, said = derec("dataset", name, "-o", "out")
        assert code == 2
        return said

    assert "has no 'label' column" in refusal(download([{"claim": "It is."}], editor=()))
    assert "give the documents with --corpus" in refusal(download(TWELVE[:2], "results.csv"))
    assert "line 2: the claim is empty" in refusal(download([TWELVE[0], TWELVE[1] | {"claim": ""}]))
    file = Path(download(TWELVE[:2]))
    file.write_text(file.read_text()[:-20])
    assert "Cannot use results.jsonl line 2" in refusal(file)


def test_an_apostrophe_stays_in_a_file_that_holds_no_results(derec):
    Path("mine.csv").write_text("claim,label,evidence\n'-' is a dash.,true,It is.")
    dataset, _ = load_claims_file(Path("mine.csv"), ClaimsOptions())
    assert dataset.splits["train"][0]["claim"] == "'-' is a dash."


def test_the_evidence_of_results_serves_only_where_there_is_no_other(download, build, verify, folder):
    build(download(TWELVE[:3]))
    found = verify([row["claim"] for row in TWELVE[:3]], top_k=2)
    assert [texts(row["evidence"]) for row in built()] == [texts(result["evidence"]) for result in found]
    assert [row["metadata"] for row in built()] == [None] * 3
    build("results.jsonl", "--corpus", folder)
    assert [(len(row["evidence"]), row["metadata"]) for row in built()] == [(10, None)] * 3
    build(download([row | {"documents": ["It is ours."]} for row in TWELVE[:3]]))
    assert [texts(row["evidence"]) for row in built()] == [{"It is ours."}] * 3


def test_a_correction_in_other_words_than_the_files_labels_gets_a_warning(download):
    name = download([{"claim": "It is.", "label": "false"}, {"claim": "Go.", "label": "true", CORRECTION: "refuted"}])
    with pytest.warns(UserWarning, match="'false' and 'refuted' mean the same"):
        load_claims_file(Path(name), ClaimsOptions())


@pytest.mark.parametrize("name", FORMATS)
def test_corrected_results_calibrate_and_evaluate(download, derec, unweighed, embedder, folder, name):
    download([{"claim": "It is not judged."}, *TWELVE], name)
    corpus = [] if name.endswith("jsonl") else ["--corpus", folder]
    options = ["--model", unweighed, "--embedder", embedder, "--json", *corpus]
    assert json.loads(derec("calibrate", name, "-o", "tuned", *options)[1])["claims"] == 12
    metrics = json.loads(derec("evaluate", name, *options)[1])
    assert (metrics["claims"], metrics["labels"]) == (12, sorted(VERDICTS))


@pytest.mark.parametrize(("count", "bare"), [(2, []), (2, [0, 1]), (3, [1]), (12, [0, 7])])
def test_the_judged_rows_make_a_dataset_without_a_corpus(judged, build, count, bare):
    build(judged(count, bare))
    assert [(r["label"], r["explain"], len(r["evidence"]), json.loads(r["metadata"])) for r in built()] == [
        (VERDICTS[n % 3], "Why." if n else None, 0 if n in bare else 2, {"sentence": n}) for n in range(count)
    ]


def test_the_judged_rows_calibrate_if_ten_have_evidence(judged, derec, nli, embedder):
    options = ["--model", nli, "--embedder", embedder, "--json"]
    assert json.loads(derec("calibrate", judged(12, [0, 7]), "-o", "tuned", *options)[1])["claims"] == 10
    code, _, said = derec("calibrate", judged(12, [0, 1, 7]), "-o", "other", *options)
    assert (code, "needs 10 claims with evidence, and there are 9" in said) == (2, True)
