import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
import tiny
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex
from derec_pipeline.inference import index_codes, index_reader
from derec_pipeline.inference.embedder import Embedder

pytestmark = tiny.NEEDS_FAISS


class Clustered(Embedder):
    """Numbers with one remainder by 50 have vectors near each other. A large one's has a direction of its own."""

    def _embed(self, texts, *_):
        numbers = [int(text) if text.isdecimal() else 0 for text in texts]
        draws = [[np.random.default_rng(seed).standard_normal(32, "float32") for seed in (n % 50, n)] for n in numbers]
        vectors = np.sum(draws, axis=1)
        vectors[np.array(numbers) >= 10**6, 0] += 40
        vectors[np.array(numbers) < 10**6, 0] = 0
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def model():
    return Clustered(tiny.static_embedder())


def numbers(start, stop):
    return [{"source": str(n), "sentences": list(map(str, range(n, n + 100)))} for n in range(start, stop, 100)]


def record(index):
    return index_codes.compression(index._store)


def execute(folder, statement):
    with closing(sqlite3.connect(folder / "index.sqlite")) as database, database:
        return database.execute(statement).fetchall()


def test_a_few_clusters_find_most_of_the_exact_top_ten_with_exact_scores(tmp_path, model, monkeypatch):
    monkeypatch.setattr(index_codes, "CLUSTERS_SCANNED", 3)
    index = EvidenceIndex.build(numbers(0, 3_000), tmp_path, model, search="approximate")
    index.add(numbers(3_000, 4_000))
    claims = list(map(str, range(9_000, 9_050)))
    exact = EvidenceIndex.open(tmp_path, model, search="exact").search(claims)
    shared = []
    for found, best in zip(index.search(claims), approximately(exact), strict=True):
        shared += [hit in found for hit in best]
    assert 0.8 < np.mean(shared) < 1
    assert len(index.search("7", 3_999)) == 3_999  # more than those clusters hold


def test_the_kind_follows_the_size_unless_it_is_forced(tmp_path, model, monkeypatch):
    monkeypatch.setattr(index_codes, "MAX_EXACT_SENTENCES", 200)
    index = EvidenceIndex.build(numbers(0, 200), tmp_path, model)
    assert not record(index)
    with pytest.raises(ValueError, match="is exact"):
        EvidenceIndex.open(tmp_path, model, search="approximate")
    index.add(numbers(200, 300))
    assert record(index)
    assert index.search("250")[0]["text"] == "250"
    index.remove("0")
    assert record(index)
    index.remove("100")
    assert not record(index)
    assert index.search("50")[0]["text"] != "50"
    EvidenceIndex.build(numbers(0, 300), tmp_path, model, search="exact").add(numbers(300, 400))
    assert not record(index)
    EvidenceIndex.build(numbers(0, 400), tmp_path, model, search="auto")
    assert record(index)
    with pytest.raises(ValueError, match="Unknown kind of search 'fast'"):
        EvidenceIndex.build([], search="fast")


def test_a_small_change_rewrites_one_block_and_a_large_one_finds_new_clusters(tmp_path, model):
    index = EvidenceIndex.build(numbers(0, 2_100), tmp_path, model, search="approximate")
    index.search("1")
    index.add(numbers(2_100, 2_200))
    assert execute(tmp_path, "SELECT generation FROM codes ORDER BY block") == [(1,), (1,), (2,)]
    assert (record(index)["trained"], index.search("2150")[0]["text"]) == (1, "2150")
    index.add(numbers(2_200, 4_300))
    assert (record(index)["trained"], index.search("4250")[0]["text"]) == (3, "4250")


def test_vectors_that_the_codes_fit_badly_bring_new_clusters_early(tmp_path, model):
    index = EvidenceIndex.build(numbers(0, 2_000), tmp_path, model, search="approximate")
    index.add(numbers(10**6, 10**6 + 200))
    assert record(index)["trained"] == 2
    assert index.search("1000150", 1)[0]["text"] == "1000150"


def test_without_faiss_an_index_is_searched_exactly_and_its_codes_come_back(tmp_path, model, monkeypatch):
    for module in (index_codes, index_reader):
        monkeypatch.setattr(module, "MAX_EXACT_SENTENCES", 100)
    index = EvidenceIndex.build(numbers(0, 200), tmp_path, model)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faiss", None)
        with pytest.warns(UserWarning, match="needs FAISS"):
            assert index.search("150")[0]["text"] == "150"
        with pytest.raises(ValueError, match="needs FAISS"):
            EvidenceIndex.build([], search="approximate")
        assert record(EvidenceIndex.build(numbers(0, 200), tmp_path, model))
        with pytest.warns(UserWarning, match="now searched exactly"):
            index.add(numbers(200, 300))
    assert record(EvidenceIndex.build(numbers(0, 300), tmp_path, model))["size"] == 300


def test_codes_that_an_earlier_release_left_behind_are_not_used(tmp_path, model):
    index = EvidenceIndex.build(numbers(0, 200), tmp_path, model, search="approximate")
    index.search("50")
    execute(tmp_path, "DELETE FROM sentences WHERE text = '50'")
    execute(tmp_path, "UPDATE meta SET value = '2' WHERE key = 'generation'")
    assert index.search("50")[0]["text"] != "50"
    index.add(numbers(200, 300))
    assert record(index)["size"] == 299


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE codes SET codes = substr(codes, 2)",
        f"UPDATE codes SET ids = substr(ids, 1, 8), codes = x'{'ff' * 17}'",
        "UPDATE quantizer SET ranges = x'00'",
        "DELETE FROM quantizer",
        "DELETE FROM codes",
        "DROP TABLE codes",
        "DELETE FROM vectors",
    ],
    ids=range(7),
)
def test_damaged_codes_are_refused_by_name(tmp_path, model, damage):
    EvidenceIndex.build(numbers(0, 200), tmp_path, model, search="approximate")
    execute(tmp_path, damage)
    with pytest.raises(ValueError, match=f"{tmp_path} is damaged"):
        EvidenceIndex.open(tmp_path, model).search("1")


def test_the_command_keeps_the_kind_that_it_was_given(derec, embedder, folder):
    assert "approximate" in derec("index", folder, "-o", "index", "--embedder", embedder, "--search", "approximate")[2]
    (folder / "ferry.txt").unlink()
    assert "sentences 8, approximate" in derec("index", folder, "-o", "index")[2]
    expected = EvidenceIndex.build(folder, embedder=embedder).search(CLAIMS)
    assert EvidenceIndex.open("index").search(CLAIMS) == approximately(expected)


def test_an_index_stored_with_codes_opens_whole(tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as database:
        database.executescript((request.path.parent / "index-v1-codes.sql").read_text())
    index = EvidenceIndex.open(tmp_path, tiny.static_embedder(), search="approximate")
    fresh = EvidenceIndex.build(DOCUMENTS, embedder=tiny.static_embedder())
    assert index.search(CLAIMS, 1) == approximately(fresh.search(CLAIMS, 1))
    assert index.search(CLAIMS, 20) == approximately(fresh.search(CLAIMS, 20))
