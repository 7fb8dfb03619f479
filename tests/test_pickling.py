"""A pipeline or an index that is pickled or copied gives the same results, and its hash follows what decides them."""

import copy
import pickle
import shutil

import datasets
import pytest
import tiny
import torch
from datasets.fingerprint import Hasher
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load

OTHER = [{"text": "The library is closed in May.", "source": "notice"}]


@pytest.fixture(params=["in memory", "stored"])
def make(request, nli, checker, reranker, embedder, folder, tmp_path):
    """Each kind of corpus, with another kind of model."""
    return {
        "in memory": lambda: load(nli, corpus=folder, embedder=embedder, reranker=reranker, quick=True),
        "stored": lambda: load(checker, corpus=EvidenceIndex.build(DOCUMENTS, tmp_path / "i", embedder), quick=True),
    }[request.param]


def results_of(verify):
    return verify(CLAIMS), verify.check("It is grey. The boat is not electric.")


def test_copies_give_the_same_results_and_use_leaves_the_hash_as_it_was(make):
    verify = make()
    unused = pickle.loads(pickle.dumps(verify))
    expected = results_of(verify)
    for copied in (unused, pickle.loads(pickle.dumps(verify)), copy.deepcopy(verify)):
        assert results_of(copied) == expected
        assert copied.model is copied.verifier.model is not verify.model
    assert Hasher.hash(verify) == Hasher.hash(make())


def test_an_embedder_that_was_not_needed_yet_counts_in_the_hash(nli, embedder, other_embedder, tmp_path):
    folder = shutil.copytree(embedder, tmp_path / "embedder")
    verify = load(nli, embedder=folder)
    fresh = Hasher.hash(verify)
    verify({"claim": CLAIMS[0], "documents": DOCUMENTS})
    assert Hasher.hash(verify) == fresh
    shutil.rmtree(folder)
    assert Hasher.hash(load(nli, embedder=shutil.copytree(other_embedder, folder))) != fresh


def test_a_model_whose_layers_were_read_is_still_pickled(embedder, tmp_path):
    verify = load(
        tiny.save_classifier(tmp_path, architecture="bert"), corpus=DOCUMENTS, embedder=embedder, language="de"
    )
    expected = verify(CLAIMS)
    verify.verifier.classifier.first_tokens([verify.verifier.classifier.encode(CLAIMS[0], CLAIMS)])
    assert pickle.loads(pickle.dumps(verify))(CLAIMS) == expected


def test_the_hash_follows_the_options_and_the_weights(nli, embedder):
    verify = load(nli, embedder=embedder)
    hashes = {Hasher.hash(verify), Hasher.hash(load(nli, embedder=embedder, top_k=1))}
    with torch.no_grad():
        verify.model.get_input_embeddings().weight[-1, -1] += 1
    assert len(hashes | {Hasher.hash(verify)}) == 3


@pytest.mark.parametrize("path", [None, "index"])
def test_the_hash_follows_the_documents_of_an_index(tmp_path, path):
    hashes, embedder = set(), tiny.static_embedder()
    for documents in (OTHER, [OTHER[0] | {"date": "2020-01-01"}], DOCUMENTS):  # each is the first at the same path
        shutil.rmtree(tmp_path / "index", ignore_errors=True)
        hashes.add(Hasher.hash(EvidenceIndex.build(documents, path and tmp_path / path, embedder)))
    assert len(hashes) == 3


def test_map_in_two_processes_gives_no_verdicts_of_an_earlier_corpus(nli, embedder, tmp_path):
    datasets.Dataset.from_dict({"claim": CLAIMS}).save_to_disk(tmp_path / "claims")
    claims = datasets.load_from_disk(tmp_path / "claims")
    verify = load(nli, corpus=EvidenceIndex.build(DOCUMENTS, tmp_path / "index", embedder))

    def scores(batch):
        return {"score": [result["score"] for result in verify(batch["claim"])]}

    for _ in range(2):
        mapped = claims.map(scores, batched=True, num_proc=2)
        assert list(mapped["score"]) == approximately(scores({"claim": CLAIMS})["score"])
        verify.index.add(OTHER)


def test_a_stored_index_is_pickled_as_its_folder_and_copied_into_memory(embedder, other_embedder, tmp_path):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path / "index", embedder, search="approximate")
    expected, pickled = index.search(CLAIMS), pickle.dumps(index)
    assert (pickle.loads(pickled).folder, pickle.loads(pickled).search(CLAIMS)) == (index.folder, expected)
    copy.deepcopy(index).remove(DOCUMENTS[0]["source"])
    assert index.search(CLAIMS) == expected

    shutil.rmtree(index.folder)
    orphan = pickle.loads(pickle.dumps(index))
    assert orphan.search(CLAIMS) == expected
    orphan.add(OTHER)
    assert len(orphan) == len(index) + 1
    EvidenceIndex.build(DOCUMENTS, index.folder, other_embedder)
    with pytest.raises(ValueError, match="gives other vectors"):
        pickle.loads(pickled)
