import json
import os

import pytest
import tiny
from tiny import CLAIMS, DOCUMENTS, approximately
from transformers import pipeline

from derec_pipeline import load

ROW = {"claim": CLAIMS[0], "evidence": CLAIMS[1:]}


@pytest.mark.parametrize("labels", [["negative", "neutral", "positive"], ["LABEL_0", "LABEL_1", "LABEL_2"]])
def test_the_format_of_an_unknown_checkpoint_is_not_guessed(tmp_path, labels):
    model = tiny.save_classifier(tmp_path, labels=labels)
    with pytest.raises(ValueError, match=f"{labels[0]}.*input format"):
        load(model)
    assert list(load(model, input_format="authors")(ROW)["scores"]) == labels


def test_a_trained_checkpoint_keeps_labels_that_resemble_nli(tmp_path):
    labels = ["SUPPORTS", "REFUTES", "NEI"]
    assert load(tiny.save_classifier(tmp_path, labels=labels, derec={"input_format": "paper"})).labels == labels
    assert (
        load(tiny.save_classifier(tmp_path, labels=labels, derec={"top_k": 5}), input_format="nli").labels[0]
        == "supported"
    )


def test_saving_records_the_format_the_embedder_and_k(nli, embedder, tmp_path):
    verify = load(nli, corpus=DOCUMENTS, embedder=embedder, input_format="authors", top_k=4)
    verify.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["derec"]["input_format"] == "authors"
    assert load(tmp_path, corpus=DOCUMENTS)(CLAIMS) == approximately(verify(CLAIMS))
    assert load(tmp_path)(ROW)["scores"] != approximately(load(nli)(ROW)["scores"])


def test_load_never_runs_a_checkpoints_code(verify, tmp_path):
    verify.save_pretrained(tmp_path)
    (tmp_path / "pipeline.py").write_text("raise SystemExit('ran')")
    assert load(tmp_path)(ROW) == approximately(verify(ROW))
    with pytest.raises(ValueError, match="never runs"):
        load(tmp_path, trust_remote_code=True)


def test_a_saved_pipeline_takes_folders_and_indexes_once_the_package_is_imported(verify, folder, tmp_path, remote_code):
    verify.save_pretrained(tmp_path / "saved")
    for corpus in (folder, verify.index):
        saved = pipeline("derec-fact-verification", model=tmp_path / "saved", corpus=corpus, trust_remote_code=True)
        assert saved("It moved.")["evidence"][0]["text"] == "It moved."


def test_a_checkpoint_without_its_tokenizer_is_refused(tmp_path):
    tiny.classifier()[0].save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="no tokenizer"):
        load(tmp_path)


def test_a_model_without_a_classifier_head_is_refused(embedder):
    with pytest.raises(ValueError, match="not a classifier"):
        load(embedder, input_format="nli")


def test_a_saved_pipeline_runs_without_the_package_but_reads_no_folders(verify, folder, tmp_path, stranger):
    verify.save_pretrained(tmp_path / "saved")
    script = """
from transformers import pipeline
def make(corpus):
    return pipeline("derec-fact-verification", model=saved, corpus=corpus, trust_remote_code=True)
make(None).save_pretrained(saved + "-again")
answer = make(documents)(claims)
"""
    results = stranger(script, saved=tmp_path / "saved", documents=DOCUMENTS, claims=CLAIMS)[0]
    assert {path.name for path in (tmp_path / "saved-again").iterdir()} == set(os.listdir(tmp_path / "saved"))
    assert results == approximately(verify(CLAIMS))
    with pytest.raises(AssertionError, match="needs the derec-pipeline package"):
        stranger("make(folder)", folder=folder)


def test_saving_copies_the_corpus_says_so_and_leaves_the_users_folders_alone(nli, embedder, folder, tmp_path):
    saved = tmp_path / "saved"
    saved.mkdir()
    with pytest.warns(UserWarning, match="full text"):
        load(nli, embedder=embedder, corpus=folder.rename(saved / "corpus")).save_pretrained(saved)
    assert len(os.listdir(saved / "corpus")) == 3
    moved = load(saved.rename(tmp_path / "moved"))
    with pytest.warns(UserWarning, match="full text"):
        moved.save_pretrained(tmp_path / "moved")
    moved.index.add(["It is new."])
    assert len(load(tmp_path / "moved").index) == 13
    moved.save_pretrained(tmp_path / "bare", corpus=False)
    assert load(tmp_path / "bare").index is None
