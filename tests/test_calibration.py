import json
import shutil
import stat
from unittest.mock import patch

import numpy as np
import pytest
from tiny import CLAIMS, WORDS, approximately

from derec_pipeline import load
from derec_pipeline.checkpoints import writing
from derec_pipeline.evaluation.calibration import calibration_error, fit_calibration, outcomes


def overconfident(count, seed):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, (count, 3))
    return 3 * logits, (logits + random.gumbel(size=logits.shape)).argmax(1)


def test_the_fit_finds_the_true_temperature_and_a_threshold_that_holds_on_new_claims():
    found = fit_calibration(*overconfident(3_000, 0), "abc", accuracy=0.9)
    logits, targets = overconfident(20_000, 1)
    scores, right = outcomes(found.probabilities(logits, "abc"), targets)
    assert found.temperature == pytest.approx(3, rel=0.1)
    assert calibration_error(scores, right) < 0.02
    assert right[scores >= found.threshold].mean() == pytest.approx(0.9, abs=0.02)


def test_the_error_is_the_gap_within_each_bin():
    assert calibration_error(np.array([1, 0.9, 0.55, 0.55]), np.array([1, 0, 1, 1])) == pytest.approx(0.45)


def test_a_few_right_verdicts_promise_neither_certainty_nor_the_accuracy():
    found = fit_calibration(np.array([[9.0, 0]] * 5), np.zeros(5, int), "ab", accuracy=0.9)
    assert found.threshold == 1
    assert found.probabilities(np.array([[9.0, 0]]), "ab").max() < 0.9


@pytest.fixture
def calibrate(derec, nli, embedder, folder, tmp_path):
    def run(labels, *options):
        rows = [f"{word} it is,{labels[number % len(labels)]}" for number, word in enumerate(WORDS)]
        (tmp_path / "claims.csv").write_text("\n".join(["claim,label", *rows]))
        models = ["--model", nli, "--embedder", embedder]
        return derec("calibrate", "claims.csv", "--corpus", folder, "-o", "out", *models, *options)

    return run


def test_a_calibrated_checkpoint_keeps_its_verdicts_and_marks_the_unsure(calibrate, derec, nli, embedder, folder):
    code, out, _ = calibrate(["supports", "refutes", "NEI"], "--accuracy", "20%", "--json", "--top-k", 3)
    found = json.loads(out)
    assert code == 0
    before = load(nli, corpus=folder, embedder=embedder)(CLAIMS, top_k=3)
    for old, new in zip(before, load("out", corpus=folder)(CLAIMS), strict=True):
        weights = np.array(list(old["scores"].values())) ** (1 / found["temperature"])
        assert list(new["scores"].values()) == approximately((weights / weights.sum()).tolist())
        assert ("below-threshold" in new["doubts"]) == (new["score"] < found["threshold"])
    with pytest.warns(UserWarning, match="another top k"):
        load("out", top_k=1)
    out = derec("evaluate", "claims.csv", "--corpus", folder, "--model", "out")[1]
    assert "reach the threshold" in out
    assert f"{len(WORDS)} of these claims were used to calibrate" in out


def test_two_sided_labels_give_a_model_that_takes_a_side_unless_it_has_no_evidence(calibrate, folder):
    code, _, said = calibrate(["true", "false"], "--accuracy", 0.999)
    assert (code, "No threshold reaches 99.9%" in said) == (1, True)
    verify = load("out", corpus=folder)
    for result in verify(CLAIMS):
        assert (result["scores"]["not-enough-evidence"], sum(result["scores"].values())) == (0, pytest.approx(1))
        assert "below-threshold" in result["doubts"]
    assert verify({"claim": "It is.", "evidence": []})["label"] == "not-enough-evidence"


def test_in_its_own_folder_only_the_config_changes_and_twice_is_once(calibrate, nli, tmp_path):
    weights = shutil.copytree(nli, tmp_path / "out") / "model.safetensors"
    written = weights.stat().st_mtime_ns
    assert "not empty" in calibrate(["true", "false"])[2]
    first, second = (calibrate(["true", "false"], "--model", "out", "--json")[1] for _ in range(2))
    assert json.loads(first) == approximately(json.loads(second))
    assert weights.stat().st_mtime_ns == written


def test_a_copy_gets_the_evaluations_of_a_read_only_checkpoint_and_not_their_modes(calibrate, nli, tmp_path):
    evaluation = shutil.copytree(nli, tmp_path / "kept") / "evaluation/first"
    evaluation.mkdir(parents=True)
    (evaluation / "metrics.json").write_text("{}")
    for path in (evaluation / "metrics.json", evaluation):
        path.chmod(0o555)
    writable, put = [], writing.put

    def recording(file, target):  # root could move a file whatever the modes
        writable.extend(bool(path.stat().st_mode & stat.S_IWUSR) for path in (file, file.parent))
        put(file, target)

    with patch.object(writing, "put", recording):
        calibrate(["true", "false"], "--model", "kept")
    assert set(writable) == {True}
    assert (tmp_path / "out/evaluation/first/metrics.json").read_text() == "{}"


def test_a_label_that_the_model_lacks_is_refused(calibrate, tmp_path):
    assert "--label-map maybe=" in calibrate(["true", "maybe"])[2]
    assert not (tmp_path / "out").exists()


def test_training_records_a_temperature_and_the_similarity_of_relevant_evidence(train, derec, learnable, tmp_path):
    assert train("--epochs", 2, "--learning-rate", 0.003)[0] == 0
    record = json.loads((tmp_path / "run/config.json").read_text())["derec"]
    assert record["calibration"]["temperature"] != 1
    far = load("run")({"claim": "It is.", "documents": ["Qzx 77 jjj."]})
    assert far["evidence"][0]["score"] < record["least_similarity"]
    assert load("run")(far)["doubts"] == ["no-relevant-evidence"]
    far["evidence"][0]["score"] = 0.03  # another retriever's
    assert load("run")(far)["doubts"] == []
    assert "needs 10 claims" in derec("calibrate", learnable, "--model", "run", "-o", "run")[2]
