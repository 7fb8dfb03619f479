"""What the columns of a built dataset hold."""

from pathlib import Path

import numpy as np
import pytest
import raw
from datasets import load_dataset
from sentence_transformers import SentenceTransformer
from tiny import approximately

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.data.fact_checks import gives_answer_away


@pytest.fixture
def records():
    """With a sentence past the embedder's window, one with a line break, and one that three reports hold."""
    by_split = raw.records()
    first, second = by_split["train"][:2]
    shared = second["claim"].strip()
    first["reports"].append(raw.report([first["claim"] + "boat " * 300, " it is\nmay . ", shared]))
    second["reports"] += [raw.report([shared]), raw.report([shared, " "])]
    return by_split


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("scope", ["split", "claim"])
@pytest.mark.parametrize("k", [4, 100])
def test_evidence_equals_a_brute_force_cosine_search(build, embedder, records, scope, repeats, k):
    build(raw.write_rawfc(records), "--scope", scope, "-k", k, *["--keep-repeats"] * repeats)
    model = SentenceTransformer(embedder)
    for split, rows in raw.rows().items():
        for row, record in zip(rows, records[split], strict=True):
            pool = [
                (sentence["sent"], f"{other['event_id']}#{number}")
                for other in (records[split] if scope == "split" else [record])
                for number, report in enumerate(other["reports"], 1)
                for sentence in report["tokenized"]
                if sentence["sent"].strip()
            ]
            pool = pool if repeats else list(dict(reversed(pool)).items())
            texts = list(dict(pool))
            vectors = model.encode([record["claim"], *texts], normalize_embeddings=True)
            cosine = dict(zip(texts, (vectors[1:] @ vectors[0]).tolist(), strict=True))
            expected = sorted(([cosine[text], text, source] for text, source in pool), key=lambda e: (-e[0], e[2]))
            assert [[e["score"], e["text"], e["source"]] for e in row["evidence"]] == approximately(expected[:k])


def test_a_row_and_a_live_search_give_the_same_result(build, embedder, trained, records):
    build(raw.write_rawfc(records), "--save-index", "train")
    build("raw", "--scope", "claim", name="own")
    train, reports = load_dataset("out", "tiny")["train"], load_dataset("out", "reports")["train"]
    verify = load(trained, embedder=embedder)
    from_rows = verify(train)
    assert len({result["score"] for result in from_rows}) == len(train)
    for corpus in ("out/indexes/tiny/train", reports):
        assert load(trained, embedder=embedder, corpus=corpus)(train["claim"]) == approximately(from_rows)
    own = raw.rows("own")["train"]
    live = [{"claim": r["claim"], "documents": [d for d in reports if d["claim_id"] == r["id"]]} for r in own]
    assert verify(live) == approximately(verify(own))


@pytest.mark.parametrize("options", [[], ["--scope", "claim", "--drop-fact-checks"]])
def test_explain_and_is_evidence_change_no_evidence_and_reach_no_model(build, records, embedded, trained, options):
    build(raw.write_rawfc(records), *options)
    before = raw.rows()
    for record in (record for own in records.values() for record in own):
        record["explain"] = "We rate this false. " + " ".join(report["content"] for report in record["reports"])
        for sentence in (sentence for report in record["reports"] for sentence in report["tokenized"]):
            sentence["is_evidence"] ^= 1
    build(raw.write_rawfc(records, "changed"), *options)
    after = raw.rows()
    for split in before:
        assert [row["evidence"] for row in after[split]] == [row["evidence"] for row in before[split]]
        assert [row["explain"] for row in after[split]] == [record["explain"] for record in records[split]]
    assert raw.rows("reports")["test"][0]["is_evidence"] == [True, False, True]
    assert not [text for text in embedded if "Ruling" in text or "We rate" in text]
    verify = load(trained)
    assert verify(after["test"]) == verify(before["test"])


@pytest.mark.parametrize(
    ("write", "labels"),
    [
        (raw.write_rawfc, ["false", "half", "true"]),
        (raw.write_liar_raw, ["pants-fire", "false", "barely-true", "half-true", "mostly-true", "true"]),
    ],
)
def test_labels_keep_the_benchmarks_order_even_if_some_do_not_occur(build, write, labels):
    records = raw.records(["true", "false"])
    build(write(records))
    for streaming in (False, True):
        dataset = load_dataset("out", "tiny", streaming=streaming)
        assert list(dataset) == ["train", "validation", "test"]
        assert dataset["test"].features["label"].names == labels
        assert [(row["id"], row["claim"], labels[row["label"]]) for row in dataset["test"]] == [
            (record["event_id"], record["claim"].strip(), record["label"]) for record in records["test"]
        ]


def test_column_types_hold_when_the_first_1000_rows_have_no_evidence(build):
    bare = [{"event_id": n, "claim": "it is", "label": "true", "explain": None, "reports": []} for n in range(1_001)]
    last = bare[0] | {"event_id": "last", "reports": [raw.report(["it is may ."])]}
    build(raw.write_liar_raw({"train": [*bare, last], "test": bare[:1]}), "--scope", "claim")
    dataset = load_dataset("out", "tiny")
    assert dataset["train"].features == dataset["test"].features
    assert dataset["test"].features["evidence"].feature["score"].dtype == "float64"
    assert [len(evidence) for evidence in dataset["train"]["evidence"][-2:]] == [0, 1]
    assert raw.recorded()["counts"]["train"]["without evidence"] == 1_001


def test_the_embedding_column_takes_a_faiss_index(build, embedder, records):
    pytest.importorskip("faiss")
    build(raw.write_rawfc(records), "--embedding")
    train = load_dataset("out", "tiny")["train"].add_faiss_index("embedding")
    query = SentenceTransformer(embedder).encode(train[3]["claim"], normalize_embeddings=True)
    distances, nearest = train.get_nearest_examples("embedding", query, k=1)
    assert nearest["id"] == [train[3]["id"]]
    np.testing.assert_allclose(distances, 0, atol=1e-6)


def test_fact_checks_are_counted_and_dropped_only_when_asked(build):
    records = raw.records()
    claim = records["test"][0]["claim"]
    records["test"][0]["reports"] += [
        raw.report([claim], link="https://www.snopes.com/story"),
        raw.report([f"jsonfalse{claim}"]),
    ]
    build(raw.write_rawfc(records), "-k", 100)
    said = build("raw", "-k", 100, "--drop-fact-checks", "--save-index", "test", name="clean")
    kept, clean = ({item["source"] for item in raw.rows(name)["test"][0]["evidence"]} for name in ("tiny", "clean"))
    assert kept - clean == {"300#3", "300#4"}
    assert len(EvidenceIndex.open("out/indexes/clean/test")) == 12
    assert "fact-checks dropped 1, copies of the dataset dropped 1" in said
    assert "| Reports flagged as fact-checks, dropped | 0 | 0 | 1 |" in raw.card()
    assert "| Reports flagged as copies of the dataset, kept | 0 | 0 | 1 |" in raw.card()
    assert [report["flagged"] for report in raw.rows("reports")["test"][1:4]] == [None, "fact-check", "dataset copy"]
    assert not Path("out/indexes/tiny").exists()


@pytest.mark.parametrize(
    ("link", "text", "expected"),
    [
        ("https://www.politifact.com/a", "", "fact-check"),
        ("snopes.com", "", "fact-check"),
        ("https://web.archive.org/web/2019/https://fullfact.org/a", "", "fact-check"),
        ("https://news.example/2020/fact-check-the-bridge", "", "fact-check"),
        ("", "We rate the mayor 's claim Mostly False .", "fact-check"),
        ("https://raw.githubusercontent.com/someone/LIAR/train.tsv", "", "dataset copy"),
        ("", "a speech 12 .\n jsonhalf-trueSays the bridge be grey .", "dataset copy"),
        ("https://notsnopes.com/a", "", None),
        ("https://news.example/why-snopes.com-was-sold", "", None),
        ("https://news.example/artifact-checklist", "A PolitiFact article call it false .", None),
        ("https://github.com/someone/bridges", "We rate bridge by age . It be true .", None),
    ],
)
def test_what_counts_as_a_fact_check(link, text, expected):
    assert gives_answer_away({"source": "1#1", "link": link, "text": text, "sentences": None}) == expected


def test_bf16_moves_the_scores_a_little_and_its_index_opens_in_float32(build, records):
    build(raw.write_rawfc(records))
    build("raw", "--bf16", "--save-index", name="fast")
    exact, fast = ([e["score"] for row in raw.rows(n)["train"] for e in row["evidence"]] for n in ("tiny", "fast"))
    assert exact != fast == pytest.approx(exact, abs=0.01)
    assert "| Sentences embedded in | bf16" in raw.card()
    assert len(EvidenceIndex.open("out/indexes/fast/test").search("It is.")) == 10


def test_no_prompts_embeds_without_the_models_own(derec, embedder, tmp_path, records):
    SentenceTransformer(embedder, prompts={"query": "boat ", "document": "ferry "}).save("prompted")
    raw.write_rawfc(records)
    for model, *options in (["prompted"], ["prompted", "--no-prompts"], [embedder, "--name", "plain"]):
        assert derec("dataset", "raw", "-o", "out", "--embedder", model, *options)[0] == 0
    assert raw.rows("prompted-no-prompts") == raw.rows("plain") != raw.rows("prompted")
    assert '| Claim prompt | `"boat "` |' in raw.card()
