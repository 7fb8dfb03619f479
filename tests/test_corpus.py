import shutil

import pytest
import tiny
from huggingface_hub import constants
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load


def test_a_folder_is_embedded_once_and_then_only_where_it_changed(nli, embedder, folder, embedded):
    first = load(nli, corpus=folder, embedder=embedder)(CLAIMS)
    assert len(embedded) == 12
    assert load(nli, corpus=str(folder), embedder=embedder)(CLAIMS) == first
    assert len(embedded) == 12

    (folder / "library.txt").unlink()
    (folder / "ferry.txt").write_text("The boat is electric. It sank.")
    evidence = load(nli, corpus=folder, embedder=embedder)("It sank.")["evidence"]
    assert embedded[12:] == ["It sank."]
    assert sorted(item["source"] for item in evidence) == ["bridge.txt"] * 3 + ["ferry.txt"] * 2
    assert sorted(path.name for path in folder.iterdir()) == ["bridge.txt", "ferry.txt"]


def test_pipelines_on_one_folder_do_not_change_each_others_index(nli, embedder, folder):
    first = load(nli, corpus=folder, embedder=embedder).index
    first.add(["It sank."])
    (folder / "library.txt").unlink()
    second = load(nli, corpus=folder, embedder=embedder).index
    assert (len(first), len(second)) == (13, 7)


def test_each_embedder_has_its_own_cached_index(nli, embedder, other_embedder, folder, embedded):
    for choice in (embedder, other_embedder, embedder):
        load(nli, corpus=folder, embedder=choice)
    assert len(embedded) == 24


def test_a_damaged_cache_is_rebuilt(nli, embedder, folder, cache):
    expected = load(nli, corpus=folder, embedder=embedder)(CLAIMS)
    (file,) = cache.glob("derec/*/index/index.sqlite")
    file.write_bytes(b"junk" * 1000)
    assert load(nli, corpus=folder, embedder=embedder)(CLAIMS) == approximately(expected)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(nli, embedder, folder, cache):
    (cache / "derec").touch()
    with pytest.warns(UserWarning, match="will embed again"):
        assert len(load(nli, corpus=folder, embedder=embedder).index) == 12


def test_an_index_brings_its_embedder_and_refuses_another(verify, nli, embedder, other_embedder, tmp_path):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path, embedder)
    for corpus in (index, tmp_path, tmp_path / "index.sqlite"):
        assert load(nli, corpus=corpus)(CLAIMS) == approximately(verify(CLAIMS))
        with pytest.raises(ValueError, match="other vectors"):
            load(nli, corpus=corpus, embedder=other_embedder)


def test_an_index_is_fetched_from_a_hub_repository(nli, embedder, tmp_path, monkeypatch):
    """From a download cache laid out by hand, with the network off."""
    repository, commit = tmp_path / "datasets--newsroom--archive", "a" * 40
    EvidenceIndex.build(DOCUMENTS, repository / "snapshots" / commit, embedder)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    assert len(load(nli, corpus="newsroom/archive", local_files_only=True).index) == 12
    with pytest.raises(ValueError, match="'newsroom/typo' does not exist"):
        load(nli, corpus="newsroom/typo", local_files_only=True)


@pytest.mark.parametrize("corpus", ["no-such-folder", "The bridge opened. " * 100, ""])
def test_a_missing_corpus_is_an_error_not_a_document(nli, corpus):
    with pytest.raises(ValueError, match="does not exist"):
        load(nli, corpus=corpus)


def test_a_checkpoint_can_name_its_index(verify, unweighed, embedder, tmp_path):
    tiny.save_classifier(tmp_path / "model", derec={"corpus": "archive"})
    EvidenceIndex.build(DOCUMENTS, tmp_path / "model" / "archive", embedder)
    moved = shutil.move(tmp_path / "model", tmp_path / "moved")
    assert load(moved)(CLAIMS) == approximately(load(unweighed, corpus=verify.index)(CLAIMS))


def test_a_checkpoint_cannot_have_a_folder_of_documents_read(folder, tmp_path):
    with pytest.raises(ValueError, match="not an index"):
        load(tiny.save_classifier(tmp_path / "model", derec={"corpus": str(folder)}))
