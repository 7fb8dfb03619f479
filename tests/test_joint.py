"""The retriever and the classifier, tuned together."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from accelerate import Accelerator
from safetensors.torch import load_file

import derec_pipeline
from derec_pipeline.data.loading import load_evidence_dataset
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.training import joint_search, learner
from derec_pipeline.training.joint_loss import EvidenceScores, RetrieverLearner
from derec_pipeline.training.settings import TrainingSettings
from derec_pipeline.workflow.results import BuiltDataset

JOINT = ["--joint", "--epochs", 2, "--batch-size", 4, "--retriever-learning-rate", 0.003, "--refresh-every", 2]


@pytest.fixture
def dataset(build, folder):
    (folder / "bridge.txt").write_text("Bridge\n\nThe bridge opened in 1932. It is grey.")
    rows = [
        {"claim": f"{word} {other}", "label": ["true", "false"][number % 2], "split": split}
        for number, word in enumerate(["tools", "grey", "may", "go"])
        for other, split in [("it", "train"), ("is", "train"), ("a", "train"), ("on", "validation"), ("in", "test")]
    ]
    Path("claims.json").write_text(json.dumps(rows))
    build("claims.json", "--corpus", folder, "-k", 3)
    return "out"


def weights(run):
    (embedder,) = Path(run).glob("derec-embedder-*")
    tuned = load_file(embedder / "model.safetensors")
    # Attention ignores its keys' bias, so the gradient of that is only rounding, which Adam then scales up.
    return load_file(Path(run, "model.safetensors")), {name: tuned[name] for name in tuned if "key.bias" not in name}


class Votes:
    """A classifier for which "bridge" speaks for the first label, and "ferry" for the second."""

    def __init__(self, strength):
        self.strength = strength

    def encode(self, claim, evidence):
        return evidence[0]

    def logits(self, texts):
        return torch.tensor([["bridge" in text, "ferry" in text] for text in texts]).view(-1, 2) * self.strength


@pytest.mark.parametrize(("label", "strength", "lead"), [(0, 3.0, 1), (1, 3.0, -1), (0, 0.0, 0)])
def test_the_verdicts_loss_moves_the_embedder_towards_the_sentence_that_earns_the_label(
    embedder, label, strength, lead
):
    model = Embedder(embedder)
    row = {"claim": "it is", "label": label, "evidence": [{"text": t, "title": None} for t in ("a bridge", "a ferry")]}

    def gap():
        return float(EvidenceScores(model)([row])[0].detach() @ torch.tensor([1.0, -1.0]))

    before = gap()
    tuning = RetrieverLearner(model, Votes(strength), Accelerator(cpu=True), TrainingSettings(weight_decay=0), [1, 1])
    gradient = []
    next(iter(tuning.weights.values())).register_hook(lambda found: gradient.append(found.abs().max()))
    tuning.step([row, row | {"evidence": []}], 1e-4)
    assert (max(gradient) > 1e-4) == bool(lead)
    assert not lead or (gap() - before) * lead > 1e-4


def test_the_scores_that_learn_are_those_of_the_search(dataset):
    loaded = load_evidence_dataset(dataset)
    rows = loaded.splits["train"]
    assert any(item["title"] for row in rows for item in row["evidence"])
    scores = torch.cat(EvidenceScores(Embedder(loaded.about["embedder"]))(rows)).tolist()
    assert scores == pytest.approx([item["score"] for row in rows for item in row["evidence"]], abs=1e-4)
    with torch.autocast("cpu", torch.bfloat16):
        assert EvidenceScores(Embedder(loaded.about["embedder"]))(rows[:1])[0].dtype == torch.float32


def test_a_joint_run_refreshes_resumes_and_is_scored_on_its_own_evidence(train, dataset, folder, embedder, monkeypatch):
    found, refresh = [], joint_search.JointSearch.refresh
    monkeypatch.setattr(joint_search.JointSearch, "refresh", lambda own: (refresh(own), found.append(dict(own.found))))
    code, _, said = train(*JOINT, data=dataset)
    assert code == 0, said
    assert len(found) == 4  # after steps 2, 3, 4 and 6
    assert found[0] != found[-1]
    untuned = load_file(Path(embedder, "model.safetensors"))
    assert any(not torch.allclose(untuned[name], tuned, atol=1e-3) for name, tuned in weights("run")[1].items())

    steps, step = iter(range(99)), learner.Learner.step

    def stopping(*arguments):
        if next(steps) == 2:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(learner.Learner, "step", stopping)
    assert train(*JOINT, "--save-every", 0, data=dataset, output="stopped")[0] == 130
    (saved,) = Path("run").glob("derec-embedder-*")
    shutil.copytree(saved, Path("stopped", saved.name))  # as a run that was stopped later would have left it
    assert "Resuming after step 2" in train(*JOINT, data=dataset, output="stopped")[2]
    torch.testing.assert_close(weights("stopped"), weights("run"), rtol=0, atol=0)
    assert not list(Path("stopped").rglob("*.kept-*"))

    first = load_evidence_dataset(dataset).about["config"]
    built = BuiltDataset(Path(dataset).absolute(), first, {}, {}, {}, "split")
    Path("run").rename("moved")
    Path("stopped").rename("moved-too")  # it has the same embedder, so the config names that copy
    derec_pipeline.load("moved").save_pretrained("published")
    scored = derec_pipeline.evaluate(built, model="published")
    assert scored.metrics["dataset"]["config"].startswith("joint-")
    served = derec_pipeline.load("moved", corpus=folder)([row["claim"] for row in scored.predictions])
    assert [row["scores"] for row in served] == tiny.approximately([row["scores"] for row in scored.predictions])
    assert not any("another embedder" in line for line in scored.metrics["warnings"])
    assert "another embedder" in str(derec_pipeline.evaluate(dataset, model="moved", config=first))


def test_what_joint_tuning_cannot_use_is_refused_before_it_starts(train, derec, dataset, folder, embedder):
    assert "give --joint too" in train("--refresh-every", 2, data=dataset)[2]
    derec("index", folder, "-o", "index", "--embedder", embedder)
    assert "leave out --corpus" in train("--joint", "--corpus", "index", data=dataset)[2]
    derec("dataset", "claims.json", "--corpus", "index", "-o", "from-index")
    assert "not from an index" in train("--joint", data="from-index")[2]
    assert not Path("run").exists()


def test_two_processes_tune_jointly_and_fit_a_probe_as_one_does(train, in_two, dataset, tmp_path):
    steady = tiny.save_classifier(tmp_path / "steady", **tiny.NO_DROPOUT)
    options = ["--joint", "--epochs", 1, "--batch-size", 11, "--retriever-learning-rate", 1e-3, "--probe"]
    in_two("train", dataset, "-o", "two", "--model", steady, *options)
    train(*options, model=steady, data=dataset, output="one")
    torch.testing.assert_close(weights("two"), weights("one"), atol=2e-4, rtol=0)
    one, two = (json.loads(Path(run, "training.json").read_text()) for run in ("one", "two"))
    assert [two["epochs"], two["probe"]] == tiny.approximately([one["epochs"], one["probe"]])
