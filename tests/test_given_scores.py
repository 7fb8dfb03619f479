"""Another retriever's scores are on its own scale."""

import pytest
from scripted import SUPPORTED, classifier_alone, scripted

import derec_pipeline

CLAIM = "The kiln was rebuilt in brick."
TEXTS = ["In brick the kiln was rebuilt.", "The kiln has a tall chimney."]


def without_scores(result):
    return result | {"evidence": [item | {"score": None} for item in result["evidence"]]}


@pytest.mark.parametrize("scores", [(0.03, 0.016), (-7.5, -9.0), (3.1, 24.0)], ids=["fused", "logits", "bm25"])
@pytest.mark.parametrize("model", ["nli", "checker", "trained"])
def test_they_come_back_and_change_nothing_beside_a_corpus(request, embedder, model, scores):
    verify = derec_pipeline.load(request.getfixturevalue(model), corpus=["The ferry is late."], embedder=embedder)
    scored = [{"text": text, "score": score} for text, score in zip(TEXTS, scores, strict=True)]
    result, plain = (verify({"claim": CLAIM, "evidence": evidence}, explain=True) for evidence in (scored, TEXTS))
    assert [item["score"] for item in result["evidence"]] == list(scores)
    assert without_scores(result) == plain
    assert "no-relevant-evidence" not in result["doubts"]


@pytest.mark.parametrize("verifier", [scripted({"was": SUPPORTED}), classifier_alone()])
def test_a_low_one_leaves_a_claim_supported_where_our_own_search_doubts_a_far_sentence(verifier):
    given = {"claim": CLAIM, "evidence": [{"text": TEXTS[0], "score": 0.03}]}
    near, far = verifier.verify([given, {"claim": CLAIM, "documents": ["Geese migrate south."]}])
    assert (near["label"], near["doubts"]) == ("supported", [])
    assert (far["label"], far["doubts"]) == ("not-enough-evidence", ["no-relevant-evidence"])
