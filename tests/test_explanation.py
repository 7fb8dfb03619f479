"""Influence, doubts, the accurate setting, and checking a whole text."""

import json

import pytest
import torch
from scripted import report_on, scripted
from sentence_transformers import CrossEncoder
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import load
from derec_pipeline.files.claims.rows import plain_claim
from derec_pipeline.files.results.report import render_verdicts
from derec_pipeline.inference.classifier import Classifier


def test_influence_is_what_removing_the_sentence_does(verify):
    for plain, result in zip(verify(CLAIMS, top_k=4), verify(CLAIMS, top_k=4, explain=True), strict=True):
        assert result["scores"] == approximately(plain["scores"])
        assert "influence" not in plain["evidence"][0]
        for item in result["evidence"]:
            rest = [other for other in result["evidence"] if other is not item]
            without, alone = verify([{"claim": result["claim"], "evidence": own} for own in (rest, [item])])
            assert item["influence"] == approximately(result["score"] - without["scores"][result["label"]])
            assert item["alone"] == approximately({"label": alone["label"], "score": alone["score"]})


def test_the_checker_reads_a_sentence_alone_without_its_neighbours():
    document = "# Bridge\n\nThe bridge opened in 1950. It is painted grey. The bridge is long."
    verifier = scripted().with_options(explain=True)
    (result,) = report_on("The bridge opened in 1950.", [document], verifier=verifier)["sentences"]
    evidence = {item["text"]: item for item in result["evidence"]}
    assert "# Bridge. It is painted grey." in [given for _, given in verifier.checker.read]
    assert [text for text, item in evidence.items() if item["alone"]["label"] == "supported"] == [result["claim"]]
    assert [text for text, item in evidence.items() if abs(item["influence"]) > 0.1] == [result["claim"]]


def test_a_sentence_beyond_the_window_has_no_influence(verify):
    result = verify({"claim": "It is.", "evidence": ["grey " * 600, "It moved."]}, explain=True)
    assert [(item["influence"] == 0, item["alone"] is None) for item in result["evidence"]] == [(0, 0), (1, 1)]
    assert verify({"claim": "It is.", "evidence": []}, explain=True)["doubts"] == ["no-relevant-evidence"]


@pytest.mark.parametrize("model", ["nli", "unweighed"])
def test_evidence_that_pulls_both_ways_is_shown_first(derec, model, request, monkeypatch):
    nli = request.getfixturevalue(model)
    verify = load(nli)
    words = verify.tokenizer("ferry bridge", add_special_tokens=False)["input_ids"]

    def logits(self, inputs):
        return torch.tensor([[*(9.0 * item.input_ids.count(word) for word in words), 4] for item in inputs])

    monkeypatch.setattr(Classifier, "logits", logits)
    agreeing, both = (
        {"claim": "It is.", "evidence": ["It moved.", "bridge bridge", last]} for last in ("May", "ferry")
    )
    assert verify(agreeing, explain=True)["doubts"] == []
    result = verify(both, explain=True)
    assert result["doubts"] == ["conflicting-evidence"]
    terminal = derec("verify", "--model", nli, "--explain", "--show", 2, stdin=json.dumps(both))[1]
    assert terminal.index("pulls both ways") < terminal.index("influence +") < terminal.index("alone, refuted")
    page = render_verdicts([(plain_claim("It is.", ""), result)])
    assert page.index("pulls both ways") < page.index("Without this sentence") < page.index("it contradicts the claim")
    assert "It moved." not in terminal


def test_a_result_says_when_it_is_below_the_threshold(verify):
    claim = {"claim": "It is.", "evidence": ["It moved."]}
    score = verify(claim)["score"]
    assert [verify(claim, threshold=score + step)["doubts"] for step in (-0.01, 0.01)] == [[], ["below-threshold"]]
    with pytest.raises(ValueError, match="from 0 to 1"):
        verify(CLAIMS[0], threshold=90)


def test_the_accurate_setting_reads_the_rerankers_best_with_titles(verify, nli, embedder, reranker, tmp_path):
    accurate = load(nli, corpus=DOCUMENTS, embedder=embedder, reranker=reranker)
    result = accurate(CLAIMS[0], top_k=5)
    every = verify(CLAIMS[0], top_k=30)["evidence"]
    pairs = [(CLAIMS[0], (f"{item['title']}: " if item["title"] else "") + item["text"]) for item in every]
    scores = CrossEncoder(reranker).predict(pairs, activation_fn=torch.nn.Identity()).tolist()
    votes = [1 / (2 + sorted(scores, reverse=True).index(score)) + 0.5 / (2 + n) for n, score in enumerate(scores)]
    best = [(scores[n], every[n]["text"]) for n in sorted(range(12), key=lambda n: (-votes[n], -scores[n]))[:5]]
    assert [[item["rerank_score"], item["text"]] for item in result["evidence"]] == approximately(list(map(list, best)))

    titled = accurate({"claim": "It is.", "evidence": [{"text": "It moved.", "title": "Library"}]})
    assert titled["scores"] == approximately(verify({"claim": "It is.", "evidence": ["Library: It moved."]})["scores"])
    accurate.save_pretrained(tmp_path)
    assert load(tmp_path)(CLAIMS[0], top_k=5) == approximately(result)
    assert load(tmp_path, accurate=False)(CLAIMS[0]) == approximately(verify(CLAIMS[0]))
    with pytest.raises(ValueError, match="not a reranker"):
        load(nli, reranker=nli)


def test_accurate_replaces_only_the_default_classifier(nli, trained, reranker, monkeypatch):
    monkeypatch.setattr("derec_pipeline.inference.pipeline.ACCURATE_MODEL", trained)
    assert load(nli, accurate=True, reranker=reranker).model.name_or_path == nli
    monkeypatch.setattr("derec_pipeline.inference.pipeline.DEFAULT_MODEL", nli)
    assert load(nli, accurate=True, reranker=reranker).labels == ["false", "half", "true"]


TEXT = "😀 The bridge\r\nopened in 1932.  It is grey.\r\n\r\n***\r\n# Code\n```sh\nls\n```\n" + "字 " * 480


def test_a_text_is_checked_sentence_by_sentence(verify):
    *results, refused = verify.check_text(TEXT)
    sentences = ["😀 The bridge\r\nopened in 1932.", "It is grey.", "# Code", "```sh\nls\n```"]
    assert [TEXT[r["start"] : r["end"]] for r in results] == sentences
    assert results[1]["scores"] == approximately(verify.check(TEXT)["sentences"][1]["scores"])
    assert (refused["label"], TEXT[refused["start"] : refused["end"]]) == (None, refused["claim"])
    assert [item["text"] for item in verify.check_text("It is.", ["It moved."])[0]["evidence"]] == ["It moved."]
    assert verify.check_text(" ") == []


def test_the_command_checks_a_text_which_is_no_evidence_for_itself(check, verify, folder):
    (folder / "draft.txt").write_bytes(TEXT.encode("utf-8-sig"))
    expected = [[result[key] for key in ("claim", "start", "end")] for result in verify.check_text(TEXT)]
    out = check("--text", folder / "draft.txt", "--json")[1]
    assert "draft.txt" not in out
    for printed in (out, check("--text", "-", "--json", stdin=TEXT)[1]):
        assert [
            [json.loads(line)[key] for key in ("claim", "start", "end")] for line in printed.splitlines()
        ] == expected
