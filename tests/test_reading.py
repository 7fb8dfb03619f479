"""What the classifier reads of the evidence, and the forms that documents come in."""

import json
from types import SimpleNamespace

import pytest
from scripted import report_on, scripted

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.files.readers.documents import read_documents
from derec_pipeline.inference.documents import as_document

TABLE = "| Room | Beds | Bath |\n|:--|--|--|\n| Attic | 2 | no |\n| Cellar | 6 | yes |"
ORDER = {"id": "K-7", "giftWrap": False, "note": None, "items": [{"name": "kettle", "count": 2}], "tags": ["a", "b"]}
ROWS = ("id: K-7", "gift Wrap: no", "note: unknown", "items: name: kettle; count: 2", "tags: a, b")


def read_for(claim, documents, window=1_024, **options):
    verifier = scripted(window=window).with_options(**options)
    (result,) = verifier.verify([{"claim": claim, "documents": documents}])
    return verifier.classifier.read[-1][1], result["evidence"]


def test_evidence_is_read_in_document_order_under_its_title_and_reported_best_first():
    mill = {"title": "Mill", "text": "# Mill\n\nA stream drives the wheel. The wheel grinds rye flour."}
    read, evidence = read_for("The wheel grinds rye flour.", [mill])
    assert read == "# Mill. A stream drives the wheel. The wheel grinds rye flour."
    assert [item["start"] for item in evidence] == [35, 8]


def test_a_sentence_is_read_with_the_one_before_it_and_the_first_of_its_paragraph():
    text = "Rain fell. Weir Works makes pumps. It is old. It employs 310 welders."
    assert read_for("310 welders are employed.", [text], top_k=1)[0] == "Rain fell. It is old. It employs 310 welders."


def test_an_item_is_read_with_its_lead_in():
    text = "Rain fell.\n\nThe suite has:\n- two beds\n- a walnut desk"
    assert read_for("A walnut desk", [text], top_k=1)[0] == "The suite has: - a walnut desk."


def test_evidence_that_is_left_unread_says_so():
    lines = [f"The mill {'turns and ' * 20}stops on day {day}." for day in range(10)]
    read, evidence = read_for("The mill stops on day 7.", [" ".join(lines)], window=200)
    assert [item["read"] for item in evidence] == [item["text"] in read for item in evidence]
    assert (evidence[0]["read"], evidence[-1]["read"]) == (True, False)


def test_a_table_is_read_row_by_row_with_its_headers():
    text = f"Our rooms\n\n{TABLE}"
    read, (row,) = read_for("The Cellar has 6 beds.", [text], top_k=1)
    assert read == "Room: Cellar; Beds: 6; Bath: yes."
    assert row["text"] == text[row["start"] : row["end"]] == "| Cellar | 6 | yes |"


@pytest.mark.parametrize("document", [{"record": ORDER}, json.dumps(ORDER), json.dumps(ORDER, indent=2)])
def test_a_record_is_read_row_by_row_as_an_object_or_a_string(document):
    assert as_document(document).in_rows().given_sentences == ROWS
    assert read_for("Two kettles, count 2", [document], top_k=1)[0].endswith("items: name: kettle; count: 2.")


def test_a_record_past_its_limits_is_refused():
    deep = {}
    deep["self"] = deep
    with pytest.raises(ValueError, match="nested more than 50"):
        as_document({"record": deep})


@pytest.mark.parametrize("name", ["rooms.md", "rooms.txt", "rooms.html"])
@pytest.mark.parametrize("stored", [False, True])
def test_a_table_in_a_file_is_read_with_its_headers(nli, embedder, tmp_path, name, stored, monkeypatch):
    cells = [line.strip("| ").split(" | ") for line in TABLE.splitlines() if "--" not in line]
    page = (
        "<table>"
        + "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in cells)
        + "</table>"
    )
    (tmp_path / name).write_text(page if name.endswith("html") else TABLE)
    corpus = EvidenceIndex.build(tmp_path / name, embedder=embedder) if stored else tmp_path / name
    verifier = load(nli, corpus=corpus, embedder=embedder).verifier
    (claim,) = verifier.retrieve([verifier.admit("The Cellar has 6 beds.")])
    assert any("Room: Cellar; Beds: 6; Bath: yes" in excerpt.text for excerpt in claim.excerpts)


def test_json_files_without_text_are_records_unless_they_hold_claims(tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(ORDER))
    (tmp_path / "rooms.jsonl").write_text('{"room": "Attic"}\n{"beds": 6}\n')
    (tmp_path / "labelled.jsonl").write_text('{"claim": "It is.", "label": "true"}\n{"claim": "It was."}\n')
    problems = []
    documents = read_documents(tmp_path, report=problems.append).documents
    assert [document.given_sentences for document in documents] == [ROWS, ("room: Attic",), ("beds: 6",)]
    assert [problem.split(":")[0] for problem in problems] == ["Skipped labelled.jsonl"]


class Iterating(SimpleNamespace):
    """Like a pydantic model, which iterates over its fields."""

    def __iter__(self):
        return iter(vars(self).items())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: Iterating(page_content=text, metadata={"source": "pool.pdf"}),
        lambda text: SimpleNamespace(content=text, meta={"file_path": "pool.pdf"}, id="7"),
        lambda text: SimpleNamespace(node=Iterating(text=text, metadata={"file_name": "pool.pdf"}), score=0.5),
        lambda text: {"text": text, "source": "pool.pdf"},
    ],
    ids=["LangChain", "Haystack", "LlamaIndex", "record"],
)
def test_chunks_of_any_framework_may_share_a_source(wrap):
    chunks = [wrap("The sauna is new. It closes early."), wrap("The pool is old. It stays heated.")]
    for documents in (chunks, chunks[1]):
        verifier = scripted().with_options(top_k=1)
        (result,) = report_on("Stays heated.", documents, verifier=verifier)["sentences"]
        assert result["evidence"][0]["source"] == "pool.pdf"
        assert verifier.classifier.read[-1][1] in (
            "The pool is old. It stays heated.",
            "[2] The pool is old. It stays heated.",
        )


def test_shared_documents_are_embedded_once_a_call():
    verifier = scripted().with_options(batch_size=2)
    claims = [{"claim": "The pool is old.", "documents": ["The pool is old. It leaks."]}] * 7
    assert len(list(verifier.verify(claims))) == 7
    assert verifier.embedder.passages == ["The pool is old.", "It leaks."]


def test_thousands_of_given_sentences_are_cut_to_the_window():
    verifier = scripted(window=128)
    evidence = [f"It is {number}." for number in range(2_000)]
    (result,) = verifier.verify([{"claim": "It is.", "evidence": evidence}])
    ((_, given),) = verifier.checker.read
    assert [item["read"] for item in result["evidence"]] == [text in given for text in evidence]
    assert (result["evidence"][0]["read"], 100 < len(verifier.checker.inputs[0].input_ids) <= 128) == (True, True)
