import json
from pathlib import Path

import numpy as np
import pytest
import tiny
from datasets import load_dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread
from sklearn import metrics

from derec_pipeline import load
from derec_pipeline.evaluation import metric
from derec_pipeline.evaluation.baselines import baselines


def predictions(folder="scores"):
    return [json.loads(line) for line in Path(folder, "predictions.jsonl").read_text().splitlines()]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=40))
def test_the_metrics_equal_scikit_learns(pairs):
    """Predictions 4 and 5 are labels that only the model has."""
    references, predicted = map(list, zip(*pairs, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metric, "RESAMPLES", 5)
        found = metric.FactVerification(keep_in_memory=True).compute(
            predictions=predicted, references=references, labels=list("abcd")
        )
    present = [label for label in range(4) if label in references + predicted]
    macro = metrics.precision_recall_fscore_support(
        references, predicted, labels=present, average="macro", zero_division=0
    )
    assert [found[key] for key in metric.OVERALL] == pytest.approx(
        [metrics.accuracy_score(references, predicted), *macro[:3]]
    )
    each = metrics.precision_recall_fscore_support(references, predicted, labels=range(4), zero_division=0)
    for key, expected in zip(["precision", "recall", "f1", "support"], each, strict=True):
        assert [own[key] for own in found["per_class"].values()] == pytest.approx(expected)
    matrix = metrics.confusion_matrix(references, predicted, labels=range(max(3, *predicted) + 1))
    assert found["confusion_matrix"] == matrix[:4].tolist()


def test_evaluate_loads_the_metric_offline_and_its_interval_is_the_binomial_one(offline_stranger):
    script = """
import evaluate
answer = evaluate.load(path).compute(predictions=[0] * 400, references=[0] * 320 + [1] * 80)
"""
    found = offline_stranger(script, path=metric.__file__)[0]
    assert found["intervals"]["accuracy"] == pytest.approx([0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02], abs=0.005)


def test_the_evaluations_predictions_are_the_pipelines(train, derec, learnable):
    train("--epochs", 1)
    code, table, _ = derec("evaluate", learnable, "--model", "run", "-o", "scores")
    test = load_dataset(str(learnable))["test"]
    expected = load("run")(test)
    assert [{key: row[key] for key in expected[0]} for row in predictions()] == tiny.approximately(expected)
    found = json.loads(Path("scores/metrics.json").read_text())
    references = test.features["label"].int2str(test["label"][:])
    f1 = metrics.f1_score(references, [result["label"] for result in expected], average="macro")
    assert (code, found["scores"]["model"]["f1"]) == (0, pytest.approx(f1))
    assert found["gain_over_claim_only"]["f1"] == pytest.approx(f1 - found["scores"]["claim-only"]["f1"])
    for text in ("7 claims", f"{100 * f1:.1f} (", "majority", "claim-only"):
        assert text in table
    assert imread("scores/confusion-matrix.png").std() > 0
    assert (
        "33 of these claims were used to train" in derec("evaluate", learnable, "--model", "run", "--split", "train")[1]
    )


def test_a_class_of_two_claims_stays_in_every_resample():
    found = metric.FactVerification(keep_in_memory=True).compute(
        predictions=[0] * 100 + [1] * 98 + [0, 0, 3], references=[0] * 100 + [1] * 98 + [2, 2, 3]
    )
    assert found["intervals"]["f1"] == pytest.approx([0.75, 0.75], abs=0.01)
    assert found["per_class"]["3"]["intervals"]["f1"] == [1, 1]


def test_what_makes_a_score_misleading_is_said(train, derec, learnable):
    train("--epochs", 1, "--corpus", learnable / "indexes/tiny/test")
    rows = [json.loads(line) for line in (learnable.parent / "claims.jsonl").read_text().splitlines()]
    chosen = [
        rows[0],
        rows[1] | {"evidence": []},
        rows[35],
        rows[-1],
        rows[-1] | {"claim": "it " * 700},
        rows[2] | {"label": ""},
    ]
    Path("c.jsonl").write_text(
        "\n".join(json.dumps({k: row[k] for k in ("claim", "label", "evidence")}) for row in chosen)
    )
    assert json.loads(derec("evaluate", "c.jsonl", "--model", "run", "--skip-malformed", "--top-k", 1, "--json")[1])[
        "warnings"
    ] == [
        "2 of these claims were used to train the model, so its score is too high.",
        "1 of these claims were used to choose the model's epoch.",
        "1 of these claims have no evidence.",
        "3 of these claims have more evidence than the model's top k, and it was cut.",
        "2 malformed records were left out.",
    ]
    Path("bare.csv").write_text("claim,label\nIt is.,true\n")
    assert derec("evaluate", "bare.csv", "--model", "run")[0] == 0
    assert len(predictions("run/evaluation/bare-test")[0]["evidence"]) == 4
    train("--epochs", 1, "--overwrite")
    assert not Path("run/evaluation").exists()


def test_labels_are_matched_by_their_own_names_first_and_merged_only_when_asked(derec, nli, embedder, tmp_path):
    labels = ["neutral", "not enough info", "refuted", "supported"]
    own = tiny.save_classifier(tmp_path / "own", labels=labels, derec={"input_format": "paper"})
    Path("c.csv").write_text("claim,label,evidence\n" + "".join(f"It is {label}.,{label},a\n" for label in labels))
    options = ["evaluate", "c.csv", "--embedder", embedder, "--json", "--model"]
    assert json.loads(derec(*options, own)[1])["run_with"]["labels"] == {label: label for label in labels}
    merged = json.loads(derec(*options, nli, "--label-map", "neutral=neutral,not enough info=not-enough-evidence")[1])
    assert merged["scores"]["model"]["per_class"]["neutral or not enough info"]["support"] == 2


def test_an_untuned_nli_model_is_scored_on_a_claims_file(derec, nli, embedder, folder):
    labels = ["SUPPORTS", "REFUTES", "$\\frac{$", "REFUTES"]
    Path("claims.csv").write_text("claim,verdict\n" + "".join(map("{},{}\n".format, tiny.CLAIMS, labels)))
    options = ["claims.csv", "--model", nli, "--embedder", embedder, "--corpus", folder, "--json"]
    found = json.loads(derec("evaluate", *options, "-o", "scores")[1])
    results = load(nli, embedder=embedder, corpus=folder)(tiny.CLAIMS)
    names = {"supported": "SUPPORTS", "refuted": "REFUTES", "not-enough-evidence": "not-enough-evidence"}
    assert [(row["reference"], row["prediction"]) for row in predictions()] == [
        (label, names[result["label"]]) for label, result in zip(labels, results, strict=True)
    ]
    sides = [names[max(["supported", "refuted"], key=result["scores"].get)] for result in results]
    assert found["scores"]["model, held to the data's labels"]["accuracy"] == metrics.accuracy_score(labels, sides)
    assert "no class for $\\frac{$" in found["warnings"][0]
    mapped = json.loads(derec("evaluate", *options, "--label-map", "$\\frac{$=neutral")[1])
    assert (list(mapped["scores"]), mapped["warnings"]) == (["model", "majority", "claim-only"], [])


@pytest.mark.parametrize("splits", [["train", "validation", "test"], ["test"]])
def test_the_claim_only_baseline_learns_what_claims_tell_and_never_sees_the_answer(splits):
    generator = np.random.default_rng(0)

    def predicted(signal):
        labels = [0] * 45 + [1] * 15
        data = {
            split: [
                {"claim": f"{split} {n}", "label": label, "embedding": generator.normal(size=200) + signal * label}
                for n, label in enumerate(labels)
            ]
            for split in splits
        }
        found = baselines(data, "test", None, 2)[0]
        assert found["majority"] == [0] * 60
        return metrics.f1_score(labels, found["claim-only"], average="macro")

    assert predicted(signal=2) == 1
    assert predicted(signal=0) < 0.7


def test_a_checkpoint_of_the_authors_code_loads_once_its_labels_are_named(derec, learnable, tmp_path):
    theirs = tiny.save_classifier(tmp_path / "theirs", labels=["LABEL_0", "LABEL_1", "LABEL_2"])
    assert "--labels" in derec("evaluate", learnable, "--model", theirs)[2]
    assert "has 3 classes" in derec("evaluate", learnable, "--model", theirs, "--labels", "a,b")[2]
    assert derec("evaluate", learnable, "--model", theirs, "--labels", "false,half,true")[0] == 0
    verify = load(theirs, labels=["false", "half", "true"], device="cpu")
    inputs = verify.tokenizer("claim: It is. [SEP] evidence: a b", return_tensors="pt")
    expected = dict(zip(verify.labels, verify.model(**inputs).logits.softmax(-1)[0].tolist(), strict=True))
    assert verify({"claim": "It is.", "evidence": ["a", "b"]})["scores"] == tiny.approximately(expected)


def test_a_mistake_gets_one_line(derec, learnable, nli):
    Path("claims.jsonl").write_text('{"claim": "It is.", "label": 1, "evidence": ["a"]}')
    Path("long.jsonl").write_text(json.dumps({"id": "x", "claim": "it " * 700, "label": True, "evidence": ["a"]}))
    Path("mine").mkdir()
    Path("mine/metrics.json").write_text("{}")
    for arguments, message in [
        (["claims.jsonl"], "--label-map 1=refuted"),
        (["long.jsonl"], "the claim x: the claim is too long"),
        (["missing"], "does not exist"),
        ([learnable, "--split", "other"], "choose --split from train"),
        ([learnable, "--corpus", "."], "has its evidence already"),
        ([learnable, "-o", "mine"], "is not from an evaluation"),
    ]:
        code, _, said = derec("evaluate", *arguments, "--model", nli)
        assert (code, said.count("\n")) == (2, 1)
        assert message in said
