import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from sentence_transformers import SentenceTransformer
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex
from derec_pipeline.inference import cpu_linear, index_search, index_update
from derec_pipeline.inference.documents import MAX_DOCUMENT_CHARS
from derec_pipeline.inference.embedder import Embedder


@pytest.fixture(params=["faiss", "torch"])
def engine(request, monkeypatch):
    if request.param == "torch":
        monkeypatch.setitem(sys.modules, "faiss", None)


@pytest.fixture
def stored(tmp_path, embedder):
    EvidenceIndex.build(DOCUMENTS, tmp_path / "index", embedder).close()
    return tmp_path / "index"


def test_search_equals_brute_force_cosine(embedder, engine):
    sentences = [f"{first} {second}" for first in tiny.WORDS[:12] for second in tiny.WORDS[12:20]]
    model = SentenceTransformer(embedder)
    cosines = model.similarity(model.encode(CLAIMS), model.encode(sentences)).numpy()
    found = EvidenceIndex.build([{"sentences": sentences}], embedder=embedder).search(CLAIMS)
    for hits, row in zip(found, cosines, strict=True):
        best = np.argsort(-row)[:10]
        assert [hit["text"] for hit in hits] == [sentences[i] for i in best]
        assert [hit["score"] for hit in hits] == pytest.approx(row[best].tolist(), abs=1e-5)


@pytest.mark.parametrize("onednn", [False, True] if torch.backends.mkldnn.is_available() else [False])
@pytest.mark.parametrize(("count", "depth"), [(1, 5), (7, 5), (7, 50)])
def test_flat_search_is_exact_across_blocks_and_under_mixed_precision(engine, monkeypatch, onednn, count, depth):
    monkeypatch.setattr(index_search, "_VECTORS_AT_ONCE", 16)
    monkeypatch.setattr(cpu_linear, "prefers_onednn", lambda: onednn)
    queries, vectors = np.split(np.random.default_rng(0).standard_normal((count + 50, 24), "float32"), [count])
    with torch.autocast("cpu", torch.bfloat16):
        scores, ids = index_search.FlatSearch(vectors, ids=np.arange(50) + 100).nearest(queries, depth)
    expected = queries @ vectors.T
    np.testing.assert_array_equal(ids, np.argsort(-expected)[:, :depth] + 100)
    np.testing.assert_allclose(scores, np.take_along_axis(expected, ids - 100, 1), atol=1e-5)


def test_three_sentences_give_three_hits_when_ten_are_asked_for(embedder, engine):
    hits = EvidenceIndex.build(["It is grey. It moved. Go there."], embedder=embedder).search(["grey"], 10)[0]
    assert sorted(hit["text"] for hit in hits) == ["Go there.", "It is grey.", "It moved."]


def test_an_empty_index_finds_nothing(embedder, engine):
    assert EvidenceIndex.build([], embedder=embedder).search(CLAIMS[:2]) == [[], []]


def test_offsets_slice_the_unaltered_text(embedder):
    text = "  😀 Café\u0301 is\r\nopen.\t It is\n  grey.\n\n\nIt moved.\0 Yes. "
    index = EvidenceIndex.build([{"text": text, "source": "s", "title": "T"}], embedder=embedder)
    hits = index.search("grey")
    assert index.document("s") == text
    assert "It is\n  grey." in [hit["text"] for hit in hits]
    assert all(text[hit["start"] : hit["end"]] == hit["text"] for hit in hits)
    assert {(hit["source"], hit["title"]) for hit in hits} == {("s", "T")}


def test_given_sentences_stay_as_given_with_unknown_offsets(embedder):
    hits = EvidenceIndex.build([{"sentences": ["It moved. It is\ngrey. ", " "]}], embedder=embedder).search("grey")
    assert [(hit["text"], hit["start"], hit["end"]) for hit in hits] == [("It moved. It is\ngrey. ", None, None)]


def test_a_bare_string_is_named_by_its_content(embedder):
    def source(*texts):
        return EvidenceIndex.build(texts, embedder=embedder).search("It moved.")[0]["source"]

    assert source("It moved.") == source("Go there.", "It moved.", "It moved.") != source("It moved. Go.")


def test_each_pair_of_title_and_sentence_is_embedded_once(embedder, embedded):
    documents = [
        {"source": "a", "title": "T", "text": "It moved. It moved."},
        {"source": "b", "title": "T", "text": "It\nmoved."},
        {"source": "c", "text": "It moved."},
    ]
    index = EvidenceIndex.build(documents, embedder=embedder)
    index.add([{"source": "d", "text": "It moved. Go there."}])
    assert sorted(embedded) == ["Go there.", "It moved.", "T: It moved."]
    assert len(index) == 6


def test_equal_text_takes_one_place_under_its_best_source(embedder, engine):
    copies = [{"source": f"{n:03}", "title": f"bridge {n}", "text": "The bridge\nopened."} for n in range(100)]
    best = {"source": "zzz", "text": "The bridge opened."}
    hits = EvidenceIndex.build([*copies, best, *DOCUMENTS], embedder=embedder).search("The bridge opened.")
    assert len({" ".join(hit["text"].split()) for hit in hits}) == len(hits) == 10
    assert (hits[0]["source"], hits[0]["score"]) == ("zzz", pytest.approx(1, abs=1e-5))


@pytest.mark.parametrize("step", [1, -1])
def test_ties_go_to_the_first_source_by_name(embedder, engine, step):
    """The embedder ignores case, so these titles give different passages and the same vector."""
    titles = ["ab", "ab", "Ab", "aB", "AB"]
    documents = [{"source": f"s{n}", "title": title, "text": "It moved."} for n, title in enumerate(titles)]
    assert EvidenceIndex.build(documents[::step], embedder=embedder).search("It moved.", 1)[0]["source"] == "s0"


@pytest.mark.parametrize("key", ["text", "sentences"])
def test_a_very_long_sentence_is_split_not_cut(embedder, embedded, key):
    text = " ".join(f"grey {n}" for n in range(500))
    document = {key: text if key == "text" else [text], "title": "long title " * 200}
    hits = EvidenceIndex.build([document], embedder=embedder).search("grey", 500)
    assert sorted(word for hit in hits for word in hit["text"].split()) == sorted(text.split())
    assert max(len(tiny.bert_tokenizer()(passage).input_ids) for passage in embedded) <= 128


def test_threads_can_add_and_search_at_once(embedder):
    index = EvidenceIndex.build([], embedder=embedder)

    def add_and_find(number):
        index.add([f"The boat {number} sank. It is grey."])
        return index.search(f"The boat {number} sank.")[0]["text"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(12))) == [f"The boat {number} sank." for number in range(12)]


def test_removed_text_leaves_the_file(stored):
    assert b"council" in (stored / "index.sqlite").read_bytes()
    EvidenceIndex.open(stored).remove("ferry")
    assert b"council" not in (stored / "index.sqlite").read_bytes()


def test_an_index_stored_in_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as database:
        database.executescript((Path(__file__).parent / "index-v1.sql").read_text())
    index = EvidenceIndex.open(tmp_path, tiny.static_embedder())
    fresh = EvidenceIndex.build(DOCUMENTS, embedder=tiny.static_embedder())
    assert index.search(CLAIMS, 20) == approximately(fresh.search(CLAIMS, 20))
    assert [index.document(d["source"]) for d in DOCUMENTS] == [d["text"] for d in DOCUMENTS]


def test_removing_an_unknown_source_removes_nothing(stored):
    index = EvidenceIndex.open(stored)
    with pytest.raises(KeyError, match="typo"):
        index.remove(["ferry", "typo"])
    assert len(index) == 12


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"source": "big", "text": "a" * (MAX_DOCUMENT_CHARS + 1)}, "'big'.*limit is 5,000,000"),
        ({"body": "It moved."}, "document 1.*neither"),
        ({"sentences": "It moved."}, "list of strings"),
        ({"text": 3}, "must be text"),
        ("half an emoji \ud83d", "broken character at offset 14"),
        (None, "string or a record"),
        ({"source": "new", "text": "Other text."}, "two different documents"),
    ],
    ids=range(7),
)
def test_a_bad_document_is_named_and_changes_nothing(stored, document, message):
    index = EvidenceIndex.open(stored)
    with pytest.raises(ValueError, match=message):
        index.add([{"source": "new", "text": "It sank."}, document])
    assert len(index) == 12


def test_an_index_opens_after_a_move_to_a_path_with_accents(stored, embedder):
    moved = shutil.move(stored, stored.parent / "résumé 索引 #1?%20")
    expected = EvidenceIndex.build(DOCUMENTS, embedder=embedder).search(CLAIMS)
    assert EvidenceIndex.open(moved).search(CLAIMS) == approximately(expected)


def test_another_embedder_is_refused_naming_both(stored, embedder, other_embedder):
    with pytest.raises(ValueError, match="other vectors") as raised:
        EvidenceIndex.open(stored, other_embedder)
    assert embedder in str(raised.value)
    assert other_embedder in str(raised.value)


def test_another_preset_is_refused_before_it_is_downloaded(stored):
    with pytest.raises(ValueError, match=r"built with .*nomic-embed-text"):
        EvidenceIndex.open(stored, "nomic", local_files_only=True)


def test_other_prompts_are_refused_naming_both(tmp_path, embedder):
    EvidenceIndex.build(DOCUMENTS, tmp_path, {"model": embedder, "query_prompt": "find: "})
    with pytest.raises(ValueError, match=r"'find: '.*'seek: '"):
        EvidenceIndex.open(tmp_path, SentenceTransformer(embedder, prompts={"query": "seek: "}))
    assert len(EvidenceIndex.open(tmp_path)) == 12


def test_an_embedder_is_known_by_its_vectors_not_its_folder(tmp_path, embedder, other_embedder):
    copy = shutil.copytree(embedder, tmp_path / "copy")
    EvidenceIndex.build(DOCUMENTS, tmp_path / "index", copy)
    assert len(EvidenceIndex.open(tmp_path / "index", embedder)) == 12
    shutil.copytree(other_embedder, copy, dirs_exist_ok=True)
    with pytest.raises(ValueError, match="other vectors"):
        EvidenceIndex.open(tmp_path / "index")


def test_a_newer_format_is_refused(stored):
    with closing(sqlite3.connect(stored / "index.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        EvidenceIndex.open(stored)


@pytest.mark.parametrize("keep", [0, 10, 40_000])
def test_a_damaged_index_is_refused_by_name(stored, keep):
    file = stored / "index.sqlite"
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(ValueError, match="damaged") as raised:
        EvidenceIndex.open(stored)
    assert str(stored) in str(raised.value)


def test_a_sqlite_without_json_does_not_get_a_sound_index_deleted(stored):
    index = EvidenceIndex.open(stored)

    class WithoutJson(sqlite3.Connection):
        def execute(self, query, *arguments):
            if "json_each" in query:
                query, arguments = "SELECT * FROM main.absent", ()
            try:
                return super().execute(query, *arguments)
            except sqlite3.OperationalError as error:
                error.args = ("no such table: json_each",)
                raise

    with closing(sqlite3.connect(stored / "index.sqlite", isolation_level=None, factory=WithoutJson)) as database:
        index._store._db = database
        with pytest.raises(OSError, match=r"Cannot use the index.*json_each"):
            index.search("grey")


def test_a_folder_of_other_files_is_not_built_over(folder, embedder):
    with pytest.raises(ValueError, match="not an index"):
        EvidenceIndex.build(DOCUMENTS, folder, embedder)
    assert len(list(folder.iterdir())) == 3


def test_building_from_nothing_does_not_wipe_an_index(stored):
    with pytest.raises(ValueError, match="left as it is"):
        EvidenceIndex.build([], stored)
    assert len(EvidenceIndex.open(stored)) == 12


def test_an_interrupted_build_does_not_open_and_resumes_where_it_was(tmp_path, embedder, embedded, monkeypatch):
    original = Embedder.embed_passages

    def interrupted(self, passages):
        if len(embedded) == 8:
            raise KeyboardInterrupt
        return original(self, passages)

    monkeypatch.setattr(index_update, "_PASSAGES_PER_COMMIT", 4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Embedder, "embed_passages", interrupted)
        EvidenceIndex.build(DOCUMENTS, tmp_path, embedder)
    with pytest.raises(ValueError, match="unfinished"):
        EvidenceIndex.open(tmp_path)
    assert len(EvidenceIndex.build(DOCUMENTS, tmp_path)) == len(embedded) == 12
