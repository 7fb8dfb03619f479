import json

import pytest
import tiny
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import BagOfWords, Reader, report_on
from served import served
from tiny import CLAIMS, approximately
from transformers import BertConfig

from derec_pipeline import load
from derec_pipeline.data.labels import meanings, negatives_as_one
from derec_pipeline.files.results.wording import effect_in_words
from derec_pipeline.inference.checkpoint import read_settings
from derec_pipeline.inference.classifier_input import InputFormat
from derec_pipeline.inference.settings import Settings
from derec_pipeline.inference.verifier import Verifier
from derec_pipeline.web.form import Form, answer_form

YES, NO = "supported", "not-enough-evidence"
UNNAMED = ["LABEL_0", "LABEL_1"]
ROW = {"claim": CLAIMS[0], "evidence": CLAIMS[1:]}
sentences = st.lists(st.sampled_from(tiny.WORDS), min_size=1, max_size=8).map(" ".join)


def settings_of(names, record=None, **options):
    return read_settings(BertConfig(id2label=dict(enumerate(names)), derec=record), **options)


@pytest.fixture(scope="module")
def minicheck(tmp_path_factory):
    return tiny.save_classifier(tmp_path_factory.mktemp("minicheck"), architecture="roberta", labels=["0", "1"])


@pytest.fixture(scope="module")
def entailment(tmp_path_factory):
    return tiny.save_classifier(tmp_path_factory.mktemp("entailment"), labels=["entailment", "not_entailment"])


@pytest.mark.parametrize(
    ("names", "options", "labels", "input_format"),
    [
        (["entailment", "not_entailment"], {}, [YES, NO], "nli"),
        (["NON-ENTAILMENT", "ENTAILMENT"], {}, [NO, YES], "nli"),
        (["entails", "neutral"], {}, [YES, NO], "nli"),
        (["Unsupported", "Supported"], {"input_format": "nli"}, [NO, YES], "nli"),
        (["0", "1"], {"input_format": "minicheck"}, [NO, YES], "minicheck"),
        (UNNAMED, {"input_format": "minicheck"}, [NO, YES], "minicheck"),
        (["0", "1"], {"labels": ["unsupported", "supported"]}, [NO, YES], "minicheck"),
        (UNNAMED, {"labels": ["entailment", "not_entailment"], "input_format": "nli"}, [YES, NO], "nli"),
    ],
)
def test_two_classes_are_known_by_their_names_or_an_option_and_then_recorded(names, options, labels, input_format):
    found = settings_of(names, **options)
    assert (found.labels, found.input_format, found.is_two_class, found.is_checker) == (
        labels,
        input_format,
        True,
        False,
    )
    assert settings_of(names, found.as_record()) == found


def test_an_unnamed_model_whose_classes_are_called_entailment_is_not_read_in_the_authors_format():
    found = settings_of(UNNAMED, labels=["not_entailment", "entailment"])
    assert (found.input_format, found.labels, found.is_two_class) == ("nli", [NO, YES], True)


@pytest.mark.parametrize("labels", [["unsupported", "supported"], [NO, YES], ["SUPPORTS", "NEI"]])
def test_a_model_of_the_papers_code_keeps_its_format_and_labels_whatever_they_say_of_support(labels):
    with pytest.raises(ValueError, match="records no input format"):
        settings_of(UNNAMED, labels=labels)
    stated = settings_of(UNNAMED, labels=labels, input_format="authors")
    for found in (stated, settings_of(UNNAMED, stated.as_record())):
        assert (found.input_format, found.labels, found.is_two_class) == ("authors", labels, False)


@pytest.mark.parametrize("names", [["0", "1"], UNNAMED])
def test_numbered_classes_are_refused_with_the_options_that_load_them(names):
    remedies = "--input-format minicheck.*--input-format nli --labels entailment,not_entailment"
    with pytest.raises(ValueError, match=remedies):
        settings_of(names)


@pytest.mark.parametrize("labels", [["false", "true"], ["SUPPORTS", "REFUTES"], ["0", "1"]])
def test_other_pairs_of_labels_are_read_as_before(labels):
    by_authors, with_format = settings_of(UNNAMED, labels=labels), settings_of(labels, input_format="nli")
    assert (by_authors.labels, by_authors.input_format, with_format.labels) == (labels, "authors", labels)


@pytest.mark.parametrize("labels", [["false", "true"], ["entailment", "not_entailment"], [NO, YES]])
def test_a_released_checkpoint_keeps_its_labels_and_its_ways_even_when_saved_again(labels):
    record = {"input_format": "paper", "labels": labels}
    first = settings_of(labels, record)
    for found in (first, settings_of(labels, first.as_record()), settings_of(labels, record, labels=labels)):
        assert (found.labels, found.asks_classifier([]), found.reads_drafts_as_written) == (labels, True, True)


@pytest.mark.parametrize("tokenizer", [tiny.deberta_tokenizer(), tiny.roberta_tokenizer()], ids=["deberta", "roberta"])
@settings(max_examples=15)
@given(claim=sentences, evidence=st.lists(sentences, min_size=1, max_size=4))
def test_minicheck_input_is_the_document_and_the_claim_joined_by_the_end_token(tokenizer, claim, evidence):
    expected = tokenizer(" ".join(evidence) + tokenizer.eos_token + claim, return_token_type_ids=True)
    found = InputFormat("minicheck", tokenizer).encode(claim, evidence)
    assert (found.input_ids, found.token_type_ids) == (expected.input_ids, expected.token_type_ids)


def test_the_scores_are_the_models_own_before_and_after_saving(minicheck, entailment, embedder, tmp_path):
    document = " ".join(ROW["evidence"])
    for model, options, texts, positive in [
        (minicheck, {"input_format": "minicheck"}, [f"{document}</s>{ROW['claim']}"], 1),
        (entailment, {}, [document, ROW["claim"]], 0),
    ]:
        verify = load(model, embedder=embedder, **options)
        with torch.no_grad():
            support = verify.model(**verify.tokenizer(*texts, return_tensors="pt")).logits.softmax(1)[0, positive]
        assert verify(ROW)["scores"] == approximately({YES: support.item(), NO: 1 - support.item()})
        assert verify({"claim": CLAIMS[0], "evidence": []})["scores"] == {YES: 0, NO: 1}
    verify.save_pretrained(tmp_path)
    assert load(tmp_path)(ROW) == approximately(verify(ROW))


class TwoClassReader(Reader):
    def logits(self, inputs):
        return super().logits(inputs)[:, [2, 0]]


def scripted(labels=(NO, YES), **options):
    return Verifier(
        settings=Settings("nli", list(labels), **options), embedder=BagOfWords(), classifier=TwoClassReader()
    )


@pytest.mark.parametrize("labels", [(NO, YES), ("false", "true")])
@pytest.mark.parametrize(("answer", "passed"), [("The bridge is grey.", True), ("The bridge is red.", False)])
def test_a_text_passes_on_the_positive_class(labels, answer, passed):
    report = report_on(answer, ["The bridge is grey. The bridge carries trains."], verifier=scripted(labels))
    assert (report["passed"], report["score"] > 0.5) == (passed, passed)


def test_explanations_and_later_sources():
    documents = [
        {"text": "Four workers were injured in the blast.", "date": "2023-03-02"},
        {"text": "In all, 12 workers were injured in the blast.", "date": "2023-03-06"},
    ]
    (result,) = report_on(documents[0]["text"], documents, verifier=scripted(explain=True))["sentences"]
    assert (result["label"], result["doubts"]) == (YES, ["later-source-differs"])
    (result,) = report_on("The bridge is red.", ["The bridge is grey."], verifier=scripted(explain=True))["sentences"]
    assert "On its own, it does not support the claim" in effect_in_words(result["evidence"][0], result)


def test_a_draft_is_gated_on_support_alone(derec, minicheck, embedder, folder, tmp_path):
    given = ["verify", "--text", "-", "--corpus", folder, "--model", minicheck, "--embedder", embedder]
    given += ["--input-format", "minicheck"]
    code, _, said = derec(*given, "--fail-on", "refuted", stdin=CLAIMS[0])
    assert (code, "use --fail-on unsupported" in said) == (2, True)
    assert derec(*given, "--fail-on", "unsupported", "-o", "results.csv", stdin=CLAIMS[0])[0] in (0, 3)
    assert "score_not-enough-evidence,derec_score_supported" in (tmp_path / "results.csv").read_text()


def test_the_api_and_the_page_give_the_same_scores(entailment, embedder):
    verify = load(entailment, embedder=embedder, corpus=tiny.DOCUMENTS)
    with served(verify) as service:
        _, verified = service.post("/v1/verify", {"claims": CLAIMS[:1], "explain": True})
        page = answer_form(Form(CLAIMS[0], is_prose=True), service.service, verify.verifier)
    assert verified["results"][0]["scores"] == approximately(verify(CLAIMS[0])["scores"])
    assert page.verdicts[0][1]["scores"] == approximately(verify(CLAIMS[0])["scores"])


def test_whatever_is_not_support_is_the_negative_class():
    labels = ["true", "false", "REFUTES", "unsupported", "NEI", "half", "other"]
    assert meanings(labels, [NO, YES], {}) == [{1: 1}, *[{0: 1}] * 4, {0: 0.5, 1: 0.5}, {}]
    assert negatives_as_one(labels, [NO, YES], {"Half": "refuted"}) == dict.fromkeys(labels[1:6], NO)
    assert negatives_as_one(labels, [NO, YES, "refuted"], {}) == {}


def test_calibrating_and_evaluating_on_true_and_false(derec, minicheck, embedder, tmp_path):
    rows = [ROW | {"claim": f"It is {word}.", "label": n % 2 == 0} for n, word in enumerate(tiny.WORDS[:12])]
    (tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    given = ["--model", minicheck, "--input-format", "minicheck", "--embedder", embedder]
    _, printed, said = derec("calibrate", "claims.jsonl", *given, "-o", "calibrated", "--json")
    assert json.loads(printed)["two_sided"] is False, said
    code, printed, said = derec("evaluate", "claims.jsonl", "--model", "calibrated", "--json")
    assert code == 0, said
    run = json.loads(printed)["run_with"]
    assert (run["input_format"], run["labels"]) == ("minicheck", {NO: "false", YES: "true"})
