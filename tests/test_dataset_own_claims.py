"""Datasets from a user's own labelled claims."""

import json
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
import raw
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.data.labels import label_names, spelled, stratified_split


def jsonl(rows, name="claims.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def labelled():
    dataset = load_dataset("out", "tiny")
    return {row["id"]: data.features["label"].int2str(row["label"]) for data in dataset.values() for row in data}


def test_a_corpus_serves_every_split_as_it_serves_the_pipeline(build, folder, embedder, nli):
    rows = [{"id": f"{n:03}", "claim": f"It is {n}.", "label": "ab"[n % 2], "desk": "city"} for n in range(20)]
    build(jsonl(rows, folder / "claims.jsonl"), "--corpus", folder, "--save-index")
    built = raw.rows()
    assert {split: Counter(row["label"] for row in own) for split, own in built.items()} == {
        "train": {0: 8, 1: 8},
        "validation": {0: 1, 1: 1},
        "test": {0: 1, 1: 1},
    }
    assert labelled() == {row["id"]: row["label"] for row in rows}
    assert json.loads(built["test"][0]["metadata"]) == {"desk": "city"}
    assert len(raw.rows("reports")["corpus"]) == 3
    jsonl(rows)
    (folder / "claims.jsonl").unlink()
    live = load(nli, corpus=folder, embedder=embedder)
    assert live([row["claim"] for row in built["train"]]) == approximately(live(built["train"]))
    assert len(EvidenceIndex.open("out/indexes/tiny/corpus")) == raw.recorded()["counts"]["corpus"]["sentences"] == 12
    build("out", name="again")
    build("claims.jsonl", "--corpus", "out/indexes/tiny/corpus", name="stored")
    assert raw.rows("again") == raw.rows("stored") == built
    build("claims.jsonl", "--corpus", folder, "--seed", 1)
    assert raw.rows()["test"] != built["test"]


def test_documents_of_claims_stay_in_their_split(build, unweighed, embedder):
    rows = [
        {"claim": claim, "label": 1, "split": split, "documents": [document | {"source": "1"}]}
        for claim, split, document in zip(CLAIMS, ["Train", "train", "dev"], DOCUMENTS, strict=False)
    ]
    build(jsonl(rows))
    assert [[len(row["evidence"]) for row in own] for own in raw.rows().values()] == [[7, 7], [5]]
    build("claims.jsonl", "--scope", "claim")
    verify = load(unweighed, embedder=embedder)
    built = verify([row for own in raw.rows().values() for row in own])
    assert [result["scores"] for result in built] == approximately([result["scores"] for result in verify(rows)])


def test_given_evidence_stays_whole_and_with_its_claim_in_files_named_after_splits(build):
    Path("mine").mkdir()
    Path("mine/train.csv").write_text(
        'Claim;Rating;Evidence\nIt is.;Yes;It is grey. It moved.\nGo.;No;"[""a"", ""b""]"'
    )
    jsonl([{"claim": "It is.", "rating": "No", "evidence": [{"text": "c", "source": "s"}]}], "mine/test.jsonl")
    Path("mine/eval.csv").touch()
    said = build("mine", "--labels", "Yes, No")
    for text in ("claims that an earlier split has too 1", "Yes 1, No 2", "['eval.csv']"):
        assert text in said
    assert [[(r["label"], {e["text"] for e in r["evidence"]}) for r in own] for own in raw.rows().values()] == [
        [(0, {"It is grey. It moved."}), (1, {"a", "b"})],
        [(1, {"c"})],
    ]


@pytest.mark.parametrize("name", ["claims.jsonl", "claims.csv", "claims.xlsx"])
def test_labels_are_read_as_typed(build, folder, name):
    typed = [True, "TRUE", "True ", False, "false", "None", "NA", 1, "1", 1.0]
    rows = [["id", "claim", "label"], *([f"{n:03}", f"It is {n}.", label] for n, label in enumerate(typed))]
    if name.endswith("xlsx"):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(name)
    elif name.endswith("csv"):
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    else:
        jsonl(dict(zip(rows[0], row, strict=True)) for row in rows[1:])
    build(name, "--corpus", folder)
    expected = ["true"] * 3 + ["false"] * 2 + ["None", "NA"] + ["1"] * 3
    assert labelled() == {f"{n:03}": label for n, label in enumerate(expected)}


def test_numbers_are_ordered_as_numbers_and_invisible_characters_do_not_count():
    assert label_names(map(spelled, [10, "2", "b\u200b", "A", "half\xa0true", "-1"])) == [
        "-1",
        "2",
        "10",
        "A",
        "b",
        "half true",
    ]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"label": " "}, [], "claims.jsonl line 2 (id 7): it has no label"),
        ({"label": ["a"]}, [], "the label must be text"),
        ({"claim": None}, [], "the claim is empty"),
        ({"split": "holdout"}, [], "its split 'holdout' is not"),
        ({"documents": [3]}, [], "a document is a string or a record"),
        ({"evidence": "['a' 'b']"}, [], "a list that is not JSON"),
        ({"label": "c"}, ["--labels", "a,b"], "'c' is not among --labels"),
        ({}, ["--label-column", "truth"], "no 'truth' column"),
        ({}, ["--labels", "a,A"], "twice"),
        ({}, ["--save-index", "test"], "no test split"),
        ({}, ["--keep-repeats"], "leave it out"),
        ({}, ["--corpus", "articles", "--scope", "claim"], "no reports of their own"),
    ],
    ids=str,
)
def test_a_mistake_gets_one_line(derec, folder, row, options, message):
    good = {"id": 7, "claim": "It is.", "label": "a", "split": "train", "documents": ["It is."]}
    code, _, said = derec("dataset", jsonl([good, good | row]), "-o", "out", *options)
    assert (code, said.count("\n")) == (2, 1)
    assert message in said


def test_labels_stay_text_in_the_card(build, folder):
    labels = ["<script>x</script>", "`[a](b)`|", "{{ 7 * 7 }}"]
    build(jsonl({"claim": f"It is {n}.", "label": label} for n, label in enumerate(labels)), "--corpus", folder)
    assert sorted(labelled().values()) == labels
    html = MarkdownIt().enable("table").render(raw.card().split("\n---\n", 1)[1])
    assert "<code>&lt;script&gt;x&lt;/script&gt;</code>, <code>`[a](b)`|</code>, <code>{{ 7 * 7 }}</code>" in html


@given(st.lists(st.tuples(st.integers(0, 60).map(str), st.sampled_from("abc")), max_size=80), st.randoms())
def test_a_split_ignores_the_order_of_rows_and_keeps_a_claim_in_one_place(rows, random):
    def split(rows):
        found = stratified_split([claim for claim, _ in rows], [label for _, label in rows], (80, 10, 10), 0)
        return {(claim, place) for (claim, _), place in zip(rows, found, strict=True)}

    assert split(rows) == split(random.sample(rows, len(rows)))
    assert len(split(rows)) == len({claim for claim, _ in rows})


@given(st.lists(st.integers(3, 200), min_size=1, max_size=4), st.sampled_from([(80, 10, 10), (2, 1, 1), (70, 0, 30)]))
def test_each_label_is_split_by_the_shares(sizes, shares):
    labels = [label for label, size in enumerate(sizes) for _ in range(size)]
    counts = Counter(zip(labels, stratified_split(list(map(str, range(len(labels)))), labels, shares, 0), strict=True))
    for label, size in enumerate(sizes):
        for split, share in zip(raw.NAMES, shares, strict=True):
            assert bool(counts[label, split]) == bool(share)
            assert abs(counts[label, split] - size * share / sum(shares)) < 1.5
