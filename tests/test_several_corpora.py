import json

import pytest
from datasets import load_dataset

from derec_pipeline import EvidenceIndex

TEXTS = {"north": "The bridge is grey.", "south": "The ferry is red.", "west": "The library is old."}


@pytest.fixture
def corpora(tmp_path, embedder):
    """Folders that each have a `notes.txt`, and an index of each."""
    for name, text in TEXTS.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "notes.txt").write_text(text)
        (tmp_path / name / "same.md").write_text(f"---\ndate: 202{len(name)}-01-01\n---\nIt is free.")
        EvidenceIndex.build(tmp_path / name, tmp_path / f"{name}-index", embedder).close()
    (tmp_path / "claims.csv").write_text("claim,label,split\nIt is.,supported,test\nIt is red.,refuted,test")
    return lambda *names: [word for name in names for word in ("--corpus", name)]


@pytest.mark.parametrize(
    ("names", "sources"),
    [
        (["north", "south", "west/notes.txt", "north"], ["north/notes.txt", "south/notes.txt", "west/notes.txt"]),
        (["north-index", "south-index", "west-index"], ["notes.txt", "notes.txt (corpus 2)", "notes.txt (corpus 3)"]),
        (["north", "west-index", "south"], ["north/notes.txt", "south/notes.txt", "notes.txt"]),
    ],
)
def test_every_corpus_is_searched(derec, corpora, nli, embedder, names, sources):
    printed = derec("verify", "It is.", *corpora(*names), "--model", nli, "--embedder", embedder, "--json")[1]
    evidence = json.loads(printed)["evidence"]
    found = {item["text"]: item["source"] for item in evidence}
    assert (len(evidence), [found[text] for text in TEXTS.values()]) == (4, sources)
    assert [item["score"] for item in evidence] == sorted((item["score"] for item in evidence), reverse=True)


def test_a_filter_holds_in_each_corpus(derec, corpora, nli):
    printed = derec("verify", "It is.", *corpora("north-index", "west"), "--model", nli, "--before", "2024", "--json")[
        1
    ]
    assert [(item["text"], item["date"]) for item in json.loads(printed)["evidence"]] == [("It is free.", "2024-01-01")]


def test_indexes_of_two_embedders_are_refused(derec, corpora, nli, other_embedder, tmp_path):
    EvidenceIndex.build(["It is."], tmp_path / "other", other_embedder).close()
    code, _, said = derec("verify", "It is.", *corpora("north-index", "other"), "--model", nli)
    assert (code, "gives other vectors" in said) == (2, True)


def test_what_stores_one_index_joins_folders_and_refuses_the_rest(derec, build, corpora, nli, embedder, tmp_path):
    build("claims.csv", *corpora("north", "south"))
    assert {TEXTS["north"], TEXTS["south"]} < {item["text"] for item in load_dataset("out")["test"][0]["evidence"]}
    push = ["push", nli, "me/model", "--embedder", embedder, "--dry-run"]
    assert derec(*push, "repository", *corpora("north", "south"))[0] == 0
    assert EvidenceIndex.open(tmp_path / "repository/derec-corpus").count_documents() == 4
    for command in (["dataset", "claims.csv", "-o", "new"], [*push, "new"], ["train", "out", "-o", "new"]):
        code, _, said = derec(*command, *corpora("north-index", "south"))
        assert (code, "one index" in said) == (2, True)


def test_indexing_again_says_how_many_documents_are_dropped(derec, corpora):
    assert "Removed" not in derec("index", "north", "-o", "north-index")[2]
    assert "Removed 2 documents" in derec("index", "south/notes.txt", "west/notes.txt", "-o", "north-index")[2]


@pytest.mark.parametrize("missing", [1, 100, 16_384])
def test_an_index_that_is_cut_short_is_refused_even_once_it_is_open(embedder, tmp_path, missing):
    index = EvidenceIndex.build([f"It is {n}." for n in range(300)], tmp_path, embedder)
    with (tmp_path / "index.sqlite").open("rb+") as file:
        file.truncate(file.seek(-missing, 2))
    for use in (lambda: index.search("It is."), lambda: EvidenceIndex.open(tmp_path), lambda: index.add(["It was."])):
        with pytest.raises(ValueError, match="is damaged"):
            use()
