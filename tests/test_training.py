import json
import math
from pathlib import Path

import pytest
import tiny
import torch
import transformers
from accelerate.tracking import GeneralTracker
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from sklearn.metrics import f1_score

from derec_pipeline import load
from derec_pipeline.data.loading import load_evidence_dataset
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.training import learner, loop
from derec_pipeline.training.backbone import load_backbone
from derec_pipeline.training.schedule import epoch_steps, learning_rate
from derec_pipeline.training.settings import RunOptions, TrainingSettings
from derec_pipeline.training.train import train as run_training

QUICK = ["--epochs", 6, "--learning-rate", 3e-3]


def weights(folder="run"):
    return load_file(Path(folder, "model.safetensors"))


def history(folder="run"):
    return json.loads(Path(folder, "training.json").read_text())


def test_the_output_has_learned_and_loads_with_no_further_flag(train, learnable, embedder, tmp_path):
    half = tiny.save_classifier(tmp_path / "half", torch.float16)
    assert train(*QUICK, "--corpus", learnable / "indexes/tiny/test", model=half)[0] == 0
    verify = transformers.pipeline("derec-fact-verification", model="run")
    test = load_dataset(str(learnable))["test"]
    assert [result["label"] for result in verify(test)] == test.features["label"].int2str(test["label"][:])
    assert len(verify("It is May.")["evidence"]) == 4
    record = verify.model.config.derec
    assert (record["labels"], record["input_format"]) == (["false", "half", "true"], "nli")
    assert (record["embedder"]["model"], record["training"]["learning_rate"]) == (embedder, 3e-3)
    assert {tensor.dtype for tensor in weights().values()} == {torch.float32}
    assert {path.suffix for path in Path("run").glob("[!.]*")} == {".json", ".safetensors"}


@pytest.mark.parametrize("architecture", ["bert", "roberta", "gpt2", "bart", "distilbert"])
def test_any_backbone_trains_from_weights_without_a_head(train, architecture):
    tokenizer = tiny.roberta_tokenizer()
    if architecture == "gpt2":
        tokenizer.pad_token = None
    size = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": len(tokenizer)}
    own = {
        "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
        "distilbert": {"hidden_dim": 16},
        "gpt2": {"bos_token_id": 0, "eos_token_id": 2},
    }.get(architecture, {"intermediate_size": 16})
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(architecture, **size | own)).save_pretrained(
        "base"
    )
    tokenizer.save_pretrained("base")
    code, _, said = train("--epochs", 1, "--freeze", 1, "--gradient-checkpointing", model="base")
    assert code == 0, said
    verify = load("run")
    assert verify.model.config.derec["input_format"] == "paper"
    inputs = [{"claim": "It is.", "evidence": ["a", "b"]}, {"claim": "It is not.", "evidence": []}]
    assert verify(inputs) == tiny.approximately([verify(item) for item in inputs])


@pytest.mark.parametrize("architecture", ["deberta-v2", "roberta"])
def test_an_nli_head_keeps_what_it_knows(tmp_path, architecture):
    folder = tiny.save_classifier(tmp_path, architecture=architecture)
    ids = torch.tensor([[1, 20, 30, 2]])
    refuted, supported, neutral = tiny.classifier(architecture)[0](ids).logits[0]
    labels = ["DISPUTED", "NOT_ENOUGH_INFO", "REFUTES", "True", "mostly true", "satire", "7"]
    with pytest.warns(UserWarning, match="head is kept"):
        model, _, layout = load_backbone(TrainingSettings(folder, label_map={"7": "refuted"}), labels)
    blends = [(supported + refuted) / 2, 0.75 * supported + 0.25 * refuted, (supported + refuted + neutral) / 3]
    expected = torch.stack([blends[0], neutral, refuted, supported, *blends[1:], refuted])
    torch.testing.assert_close(model.eval()(ids).logits[0], expected)
    with pytest.warns(UserWarning, match="head is replaced"):
        assert (layout, load_backbone(TrainingSettings(folder), ["0", "1"])[2]) == ("nli", "paper")


def test_freezing_changes_only_the_upper_layers_and_the_head(train, nli):
    train(*QUICK, "--freeze", 1)
    before, after = weights(nli), weights()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {name for name in before if name.startswith(("deberta.encoder.layer.1", "pooler", "classifier"))}


def test_accumulating_gradients_equals_one_larger_batch(train, tmp_path):
    steady = tiny.save_classifier(tmp_path / "steady", **tiny.NO_DROPOUT)
    options = ["--epochs", 1, "--learning-rate", 1e-3, "--balance-classes"]
    train(*options, "--batch-size", 8, model=steady)
    train(*options, "--batch-size", 2, "--gradient-accumulation", 4, model=steady, output="parts")
    train(*options, "--max-grad-norm", 0, model=steady, output="unclipped")
    torch.testing.assert_close(weights("parts"), weights(), atol=1e-4, rtol=0)
    assert history("unclipped")["epochs"][0]["train_loss"] != pytest.approx(history()["epochs"][0]["train_loss"])


def test_validation_sees_the_weights_of_its_own_epoch(train, monkeypatch):
    logits, checked = Classifier.logits, []

    def compared(self, inputs):
        found = logits(self, inputs)
        torch.testing.assert_close(found, self.model(**self.pad(inputs)).logits.detach(), atol=1e-4, rtol=0)
        checked.append(1)
        return found

    monkeypatch.setattr(Classifier, "logits", compared)
    train(*QUICK)
    assert len(checked) == 6 + 1  # and once for the temperature


@pytest.mark.parametrize("labels", [("true", "false", "half"), ("true", "half")])
def test_refitting_the_head_learns_what_a_short_run_does_not(train, learnable, labels):
    rows = (learnable.parent / "claims.jsonl").read_text().splitlines()
    Path("data").mkdir()
    for split in ("train", "validation"):
        own = (row for row in rows if json.loads(row)["split"] == split and json.loads(row)["label"] in labels)
        Path("data", f"{split}.jsonl").write_text("\n".join(own))
    train("--epochs", 1, "--learning-rate", 0, "--refit-head", data="data")
    refitted = history()["refitted_head"]["validation_f1"]
    assert refitted > max(0.8, history()["epochs"][0]["validation_f1"])
    held = load_dataset("data")["validation"]
    found = [result["label"] for result in load("run")(held)]
    assert f1_score(held["label"][:], found, average="macro") == pytest.approx(refitted)
    assert "The head stays" in train(*QUICK, "--refit-head", output="long")[2]


def test_a_seed_decides_the_weights(train):
    for output, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train("--epochs", 1, "--seed", seed, output=output)
    a, b, c = (Path(name, "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_the_best_epoch_is_kept_and_patience_stops_the_run(train, monkeypatch):
    f1, snapshots, validate = iter([0.2, 0.5, 0.5, 0.4, 0.9]), [], loop.Loop._validate
    monkeypatch.setattr(loop, "scores", lambda *_: {"accuracy": 0, "f1": next(f1)})

    def recording(self):
        snapshots.append({name: p.detach().clone() for name, p in self._learner.weights.items()})
        validate(self)

    monkeypatch.setattr(loop.Loop, "_validate", recording)
    assert "Stopping early" in train(*QUICK, "--patience", 2)[2]
    assert (history()["best_epoch"], len(history()["epochs"])) == (2, 4)
    torch.testing.assert_close(weights(), snapshots[1], atol=0, rtol=0)


@pytest.mark.parametrize(
    "spoil", [lambda loss: loss * math.nan, lambda loss: (loss * 0).sqrt()], ids=["loss", "gradient"]
)
def test_a_nan_stops_training_and_no_checkpoint_is_called_best(train, monkeypatch, spoil):
    calls, original = iter(range(1_000)), learner.cross_entropy

    def spoiled(*arguments, **options):
        loss = original(*arguments, **options)
        return spoil(loss) if next(calls) == 7 else loss

    monkeypatch.setattr(learner, "cross_entropy", spoiled)
    code, _, said = train("--save-every", 0)
    assert (code, "Epoch 1" in said) == (2, True)
    assert "not a number by step 8" in said
    assert not list(Path("run").rglob("*.json"))
    assert all(tensor.isfinite().all() for tensor in torch.load("run/in-progress/state.pt")["weights"].values())


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "bf16"), *(pytest.param("cuda", p, marks=tiny.NEEDS_GPU) for p in ("bf16", "fp16"))],
)
def test_mixed_precision_computes_in_half_and_keeps_float32_weights(train, monkeypatch, device, precision):
    monkeypatch.setattr("derec_pipeline.training.train.warn_if_claim_only_wins", lambda *_: None)  # in float32
    seen = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, _, output: seen.add(output.dtype) if isinstance(module, torch.nn.Linear) else None
    ):
        assert train(*QUICK, "--mixed-precision", precision, "--device", device)[0] == 0
    assert seen == {torch.bfloat16 if precision == "bf16" else torch.float16}
    assert {tensor.dtype for tensor in weights().values()} == {torch.float32}
    assert history()["epochs"][-1]["train_loss"] < history()["epochs"][0]["train_loss"] / 2


def test_trackers_get_the_loss_and_the_validation_scores(learnable, nli, tmp_path):
    logged = []

    class Tracker(GeneralTracker):
        name, requires_logging_directory, tracker = "list", False, None

        def log(self, values, step=None):
            logged.append((step, values))

    options = RunOptions(device="cpu", report_to=[Tracker()])
    with pytest.warns(UserWarning, match="head is kept"):
        result = run_training(
            load_evidence_dataset(str(learnable)), tmp_path, TrainingSettings(nli, epochs=1), options, print
        )
    assert [step for step, values in logged if "loss" in values] == [1, 2, 3, 4, 5]
    assert logged[-1] == (5, result["epochs"][0])


def test_any_dataset_with_the_three_columns_trains_and_explain_is_not_read(train, learnable):
    rows = [json.loads(line) for line in (learnable.parent / "claims.jsonl").read_text().splitlines()]
    for name in ("a", "b"):
        Path(name).mkdir()
        Path(name, "train.jsonl").write_text("\n".join(json.dumps(row | {"explain": name * 9}) for row in rows))
        assert "6 claims of train are held out" in train("--epochs", 1, data=name, output=f"run-{name}")[2]
    torch.testing.assert_close(weights("run-a"), weights("run-b"), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", "reports"], "choose from tiny"),
        (["--freeze", 3], "Cannot freeze 3 layers"),
        (["--label-map", "maybe=supported"], "not among the labels"),
        (["--label-map", "half=unsure"], "not among the model's"),
        (["--report-to", "mlflow"], "not installed"),
        (["--learning-rate", "nan"], "a number of at least 0"),
        (["--mixed-precision", "fp16"], "needs a GPU"),
        (["--corpus", "."], "not an index"),
        (["--model", "."], "Cannot load ."),
    ],
    ids=str,
)
def test_a_mistake_is_refused_before_anything_is_written(train, options, message):
    code, _, said = train(*options)
    assert code == 2
    assert message in said.splitlines()[-1]
    assert not Path("run").exists()


@given(st.lists(st.integers(1, 512), min_size=1, max_size=300), st.integers(1, 9))
def test_an_epoch_has_each_claim_once(lengths, size):
    steps = epoch_steps(lengths, TrainingSettings(batch_size=size), 0)
    assert sorted(position for step in steps for position in step) == list(range(len(lengths)))
    assert len(steps) == math.ceil(len(lengths) / size)


def test_steps_pad_little_and_differ_between_epochs():
    lengths = list(range(1, 513))
    first, second = (epoch_steps(lengths, TrainingSettings(), epoch) for epoch in (0, 1))
    assert sum(max(step) + 1 for step in first) * 8 < 1.1 * sum(lengths)
    assert not set(map(tuple, first)) & set(map(tuple, second))


def test_the_learning_rate_warms_up_then_follows_a_cosine():
    rates = [learning_rate(TrainingSettings(learning_rate=1, warmup=0.2), step, 10) for step in range(10)]
    assert (rates[:3], rates[6], rates[9]) == ([0.5, 1, 1], pytest.approx(0.5), pytest.approx(0.038, abs=1e-3))
