"""Dates and metadata on documents, and the searches that they narrow."""

import json
import random
import sqlite3
import warnings
from contextlib import closing
from datetime import date, datetime
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
from datasets import load_dataset

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.inference import index_codes, index_search
from derec_pipeline.inference.documents import as_document, as_documents
from derec_pipeline.inference.filters import as_filter
from derec_pipeline.inference.index_joined import JoinedIndex

NEWS = [
    {"source": "a", "text": "The bridge is grey.", "date": "2024-04-30", "metadata": {"outlet": "Courier", "n": 7}},
    {"source": "b", "text": "The bridge is red.", "date": "2024-05-01T23:30:00-05:00", "metadata": {"Outlet": "Post"}},
    {"source": "c", "text": "The ferry is red.", "date": "2024-05", "metadata": {"tags": ["sea", "it's; --"]}},
    {"source": "d", "text": "The ferry is old.", "metadata": {"outlet": "Courier", "by": {"staff": True}}},
    {"source": "d (2)", "text": "It is free."},
]
CASES = [
    ({"after": "2024-05-01"}, "b c"),
    ({"after": date(2024, 5, 2)}, ""),
    ({"before": "2024-05-01"}, "a b"),
    ({"after": "2024-04-30", "before": datetime(2024, 4, 30)}, "a"),
    ({"after": "2024", "before": "2024-05"}, "a b c"),
    ({"where": {"outlet": "Courier"}}, "a d"),
    ({"where": {"OUTLET": ["Post", "Courier"]}, "after": "2024-05"}, "b"),
    ({"where": {"outlet": "Courier", "n": "7"}}, "a"),
    ({"where": {"n": 7.0}}, "a"),
    ({"where": {"tags": "it's; --"}}, "c"),
    ({"where": {"by.staff": "TRUE"}}, "d"),
    ({"where": {"by": {"staff": True}}}, "d"),
    ({"where": {"source": "d"}}, "d d (2)"),
    ({"where": {"outlet": []}}, ""),
    ({"where": {}}, "a b c d d (2)"),
]
pytestmark = pytest.mark.filterwarnings("ignore:No document matches")


def sources(evidence):
    return " ".join(sorted(item["source"] for item in evidence))


@pytest.fixture(scope="module")
def news(verify):
    return {
        kind: EvidenceIndex.build(NEWS, embedder=verify.index.embedder, search=kind)
        for kind in ("exact", "approximate" if index_search.import_faiss() else "exact")
    }


@pytest.mark.parametrize(("narrowing", "expected"), CASES)
def test_a_filter_leaves_the_same_documents_in_every_kind_of_search(news, verify, narrowing, expected):
    for index in news.values():
        assert sources(index.search("It is.", **narrowing)) == expected
        assert index.count_documents(as_filter(**narrowing)) == len(expected.replace(" (", "(").split())
    assert sources(verify({"claim": "It is.", "documents": NEWS}, **narrowing)["evidence"]) == expected


@pytest.mark.parametrize("typed", ["Le Café", "Le Cafe\u0301", "Le\xa0Café", "Ｌｅ Café"])
def test_a_filter_matches_however_the_same_letters_are_stored(verify, typed):
    documents = [
        {"source": "Cafe\u0301", "text": "It is red.", "metadata": {"Re\u0301daction": "Le Cafe\u0301"}},
        {"source": "b", "text": "It is old.", "metadata": {"Rédaction": "Le Café"}},
        {"source": "c", "text": "It is free.", "metadata": {"Rédaction": "Le Cafe"}},
    ]
    index = EvidenceIndex.build(documents, embedder=verify.index.embedder)
    for where, expected in [({"rédaction": typed}, "Cafe\u0301 b"), ({"source": "Cafe\u0301"}, "Cafe\u0301")]:
        assert sources(index.search("It is.", where=where)) == expected
        assert sources(verify({"claim": "It is.", "documents": documents}, where=where)["evidence"]) == expected


def test_date_and_metadata_come_back_on_the_evidence(news, verify):
    own = verify({"claim": "It is.", "documents": NEWS})["evidence"]
    given = verify({"claim": "It is.", "evidence": own})["evidence"]
    for evidence in (news["exact"].search("It is."), own, given):
        found = {item["source"]: {key: item[key] for key in ("date", "metadata") if key in item} for item in evidence}
        assert found == {d["source"]: {key: d[key] for key in ("date", "metadata") if key in d} for d in NEWS}


@pytest.mark.parametrize("kind", ["exact", tiny.APPROXIMATE, "without faiss"])
def test_the_nearest_come_from_those_that_match(verify, monkeypatch, kind):
    """A sentence that several documents share must be reported from one that matches."""
    generator = random.Random(0)
    words = ["the", "bridge", "ferry", "library", "is", "grey", "red", "old", "free", "in", "may"]
    texts = [" ".join(generator.choices(words, k=6)) for _ in range(500)]
    documents = [
        {"source": f"{n:03}", "sentences": generator.sample(texts, 5), "metadata": {"desk": n % 20}} for n in range(200)
    ]
    monkeypatch.setattr(index_codes, "CLUSTERS_SCANNED", 1)
    monkeypatch.setattr(index_search, "_VECTORS_AT_ONCE", 16)
    if kind == "without faiss":
        monkeypatch.setattr(index_search, "import_faiss", lambda: None)
    embedder = verify.index.embedder
    index = EvidenceIndex.build(
        documents, embedder=embedder, search="approximate" if kind == "approximate" else "exact"
    )
    alone = EvidenceIndex.build(documents[13::20], embedder=embedder)
    for claims in (texts[:1], texts[:5]):
        assert index.search(claims, where={"desk": 13}) == tiny.approximately(alone.search(claims))


def test_a_filter_follows_changes_and_a_new_date_embeds_nothing(verify, tmp_path, embedded):
    index = EvidenceIndex.build([{"source": "a", "text": "It is."}], tmp_path / "index", verify.index.embedder)
    with pytest.warns(UserWarning, match="No document matches the filter.*without a date"):
        assert index.search("It is.", after="2024", where={"outlet": "Post"}) == []
    EvidenceIndex.open(tmp_path / "index").add([{"source": "a", "text": "It is.", "date": "2024-03-01"}])
    assert (sources(index.search("It is.", after="2024")), embedded) == ("a", ["It is."])
    index.add(NEWS)
    index.remove([document["source"] for document in NEWS])
    with closing(sqlite3.connect(tmp_path / "index/index.sqlite")) as database:
        assert database.execute("SELECT * FROM details, fields").fetchall() == []
    assert b"Courier" not in (tmp_path / "index/index.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("narrowing", "named"),
    [
        ({"where": {"source": ["a", "z", "d"]}}, "source “z”"),
        ({"where": {"outlet": ["Post", "Mail", "courier"]}}, "outlet “Mail” or outlet “courier”"),
        ({"where": {"source": ["a", "d"]}, "after": "2024"}, None),  # d is there, though it has no date
    ],
)
def test_a_value_that_matches_no_document_is_named(news, verify, narrowing, named):
    embedder = verify.index.embedder
    joined = JoinedIndex([EvidenceIndex.build(part, embedder=embedder) for part in (NEWS[:1], NEWS[1:])])
    for search, among in [
        (partial(news["exact"].search, "It is."), ""),
        (partial(joined.search, ["It is."], 3), ""),
        (partial(verify, {"claim": "It is.", "documents": NEWS}), " among those given with a claim"),
        (partial(verify.check, "The bridge is red [1]. It is old [3].", NEWS), " among those given with a claim"),
    ]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            search(**narrowing)
        said = {str(warning.message) for warning in caught if warning.category is UserWarning}
        assert said == ({f"No document matches {named}{among}"} if named else set())


def test_a_call_overrides_the_filter_of_its_pipeline(nli, embedder):
    verify = load(nli, corpus=NEWS, embedder=embedder, after="2024-05-01")
    assert sources(verify("It is.")["evidence"]) == "b c"
    assert sources(verify("It is.", after="2024-01-01", where={"n": 7})["evidence"]) == "a"
    assert sources(verify.check("The bridge is red.", before="2024-05-01")["sentences"][0]["evidence"]) == "b"


@pytest.mark.parametrize(
    ("narrowing", "message"),
    [
        ({"after": "May"}, "after must be an ISO date"),
        ({"before": "01/02/2024"}, "before must be an ISO date"),
        ({"after": "2024-06", "before": "2024-05"}, "No day is both"),
        ({"where": "outlet=Courier"}, "where must give keys"),
        ({"where": {"outlet": None}}, "no value for 'outlet'"),
        ({"where": {"n": {"$gt": 3}}}, "no operators"),
    ],
)
def test_a_bad_filter_is_refused(news, verify, narrowing, message):
    for search in (news["exact"].search, verify):
        with pytest.raises(ValueError, match=message):
            search("It is.", **narrowing)


@pytest.mark.parametrize(
    "details", [{"date": "last week"}, {"date": "2024-02-30"}, {"metadata": [1]}, {"date": 1714557600}]
)
def test_a_bad_date_or_metadata_costs_only_itself(details):
    with pytest.warns(UserWarning, match="the document 'a'"):
        assert as_document({"text": "It is.", "source": "a", **details}) == as_document(
            {"text": "It is.", "source": "a"}
        )


def test_what_python_programs_hold_becomes_json():
    about = {"source": "a.pdf", "publishedAt": date(2024, 5, 1), "page": np.int64(3), "score": float("nan")}
    document = as_document(SimpleNamespace(page_content="It is.", metadata=about))
    assert document.date == "2024-05-01"
    assert json.loads(document.metadata) == {"source": "a.pdf", "publishedAt": "2024-05-01", "page": 3, "score": None}


def test_one_text_under_several_dates_is_kept_under_each():
    documents = as_documents(
        [{"text": "It is.", "source": "a", "date": day} for day in ("2021", "2021", "2022", "2023")]
    )
    assert [(d.source, d.date) for d in documents] == [("a", "2021"), ("a (2)", "2022"), ("a (3)", "2023")]


def test_the_command_narrows_and_shows_dates_and_metadata(derec, nli, embedder, tmp_path):
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, NEWS)))
    warnings.filterwarnings("default", "No document matches")
    command = ["verify", "It is.", "--corpus", "news.jsonl", "--model", nli, "--embedder", embedder]
    code, shown, said = derec(*command, "--before", "2024-05-09", "--where", "outlet=Courier", "--where", "outlet=Mail")
    assert code == 0
    assert "The bridge is grey. [a, 2024-04-30]" in shown
    assert "outlet: Courier; n: 7" in shown
    assert "red" not in shown
    assert "Searching 1 of 5 documents. 2 are left out for having no date" in said
    assert said.count("No document matches outlet “Mail”") == 1
    for name in ("out.csv", "out.html"):
        assert derec(*command, "--after", "2024-04", "--output", name)[0] == 0
        assert all(part in (tmp_path / name).read_text() for part in ("a, 2024-04-30", "outlet: Courier"))
    assert "from 2024-04-01" in (tmp_path / "out.html").read_text()
    for flags in (["--after", "May"], ["--where", "outlet"], ["--after", "2025", "--before", "2024"]):
        assert derec(*command, *flags)[0] == 2


def test_a_dataset_keeps_the_dates_of_its_corpus(build, tmp_path):
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, NEWS)))
    (tmp_path / "claims.csv").write_text("claim,label,split\nIt is.,true,test\nIt is red.,false,test")
    build("claims.csv", "--corpus", "news.jsonl", "--save-index")
    assert sources(load_dataset("out")["test"][0]["evidence"]) == "a b c d d (2)"
    index = EvidenceIndex.open("out/indexes/tiny/corpus")
    assert sources(index.search("It is.", after="2024", where={"outlet": "Post"})) == "b"


def test_a_shared_sentence_comes_from_its_earliest_document(verify):
    documents = [{"text": "It is.", "source": f"rows#{n}", "date": day} for n, day in enumerate([None, "2023", "2021"])]
    index = EvidenceIndex.build(documents, embedder=verify.index.embedder)
    for narrowing, expected in (({}, "rows#2"), ({"after": "2022", "where": {"source": "rows"}}, "rows#1")):
        assert sources(index.search("It is.", **narrowing)) == expected
        assert sources(verify({"claim": "It is.", "documents": documents}, **narrowing)["evidence"]) == expected
    with pytest.warns(UserWarning, match="among those given with a claim"):
        verify({"claim": "It is.", "documents": documents}, after="2024")
