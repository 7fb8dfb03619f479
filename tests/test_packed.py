"""The forward passes that a CPU takes for verdicts and vectors, with inputs end to end."""

import random

import pytest
import tiny
import torch
import transformers

from derec_pipeline.inference import cpu_layers
from derec_pipeline.inference.batching import even_batches
from derec_pipeline.inference.checker import Checker
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.cpu_cores import packed_across_cores
from derec_pipeline.inference.errors import Stopped
from derec_pipeline.inference.fast_bert_packed import mean_states, packs
from derec_pipeline.inference.interfaces import ClassifierInput


def inputs_of(lengths):
    generator = random.Random(0)
    rows = [generator.choices(range(5, 100), k=length) for length in lengths]
    return [ClassifierInput(row, [token % 2 for token in row], 0) for row in rows]


def with_biases(model):
    """A new model's are zero, which would hide one that is left out."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                weight.normal_(std=0.2)
    return model


@pytest.fixture(params=[False, True], ids=["MKL", "oneDNN"])
def either_library(request, monkeypatch):
    if request.param and not torch.backends.mkldnn.is_available():
        pytest.skip("no oneDNN")
    monkeypatch.setattr(cpu_layers, "prefers_onednn", lambda: request.param)


@pytest.mark.usefixtures("either_library")
@pytest.mark.parametrize(
    "settings",
    [
        {"num_hidden_layers": 3, "position_buckets": 256},
        {"position_buckets": -1, "max_relative_positions": 8},
        {"position_biased_input": True, "type_vocab_size": 2, "norm_rel_ebd": "none"},
        {"embedding_size": 16, "num_hidden_layers": 1},
    ],
    ids=str,
)
def test_logits_and_first_tokens_equal_stock_and_nothing_is_padded(settings, monkeypatch):
    model, tokenizer = tiny.classifier(**settings)
    inputs, stock = (
        inputs_of([512, 1, 5, 300, 149, 151, 511, 2]),
        Classifier(with_biases(model), tokenizer, "nli", False),
    )
    packed = Classifier(model, tokenizer, "nli")
    monkeypatch.setattr(packed, "pad", lambda _: pytest.fail("it padded"))
    torch.testing.assert_close(packed.logits(inputs), stock.logits(inputs), atol=2e-5, rtol=0)
    torch.testing.assert_close(packed.first_tokens(inputs), stock.first_tokens(inputs), atol=5e-5, rtol=0)


@pytest.mark.parametrize("way", ["packed", "padded", "stock"])
def test_a_checkers_token_logits_equal_stock(way, monkeypatch):
    model, tokenizer = tiny.checker()
    rows = [item.input_ids for item in inputs_of([700, 1, 5, 151, 149])]
    inputs = [ClassifierInput(row, [token % 9 for token in row], 0) for row in rows]
    checker = Checker(with_biases(model), tokenizer, fast=way != "stock")
    if way == "packed":
        monkeypatch.setattr(checker, "pad", lambda _: pytest.fail("it padded"))
    elif way == "padded":
        model.deberta.encoder.layer[0].output.dense.register_forward_hook(lambda *_: None)
        assert checker._packed(False) is None
    with torch.no_grad():
        expected = [
            model(torch.tensor([own.input_ids]), token_type_ids=torch.tensor([own.token_type_ids])).logits[0]
            for own in inputs
        ]
    torch.testing.assert_close(checker.token_logits(inputs), expected, atol=1e-4, rtol=0)


class Doubled(torch.nn.Linear):
    def forward(self, states):
        return 2 * super().forward(states)


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: layer.output.dense.register_forward_hook(lambda _, __, output: 2 * output),
        lambda layer: layer.intermediate.register_forward_pre_hook(lambda _, given: 2 * given[0]),
        lambda layer: setattr(layer.attention.self, "value_proj", Doubled(32, 32)),
        lambda layer: setattr(layer.attention.self, "value_proj", torch.nn.Linear(32, 32, bias=False)),
        lambda layer: setattr(layer.output.dense, "forward", lambda states: states[..., :32]),
        lambda layer: layer.attention.self.key_proj.weight.detach().mul_(2),
    ],
    ids=["hook", "pre-hook", "adapter", "no bias", "forward", "weights"],
)
def test_a_change_to_a_layer_counts_at_once(change):
    model, tokenizer = tiny.classifier()
    classifier, inputs = Classifier(model, tokenizer, "nli"), inputs_of([9, 40])
    before = classifier.logits(inputs)
    change(model.deberta.encoder.layer[0])
    after = classifier.logits(inputs)
    assert not torch.allclose(before, after, atol=1e-3)
    torch.testing.assert_close(after, Classifier(model, tokenizer, "nli", False).logits(inputs), atol=2e-5, rtol=0)


def test_another_activation_gives_its_own_logits():
    model, tokenizer = tiny.classifier(hidden_act="relu")
    fast, stock = (Classifier(model, tokenizer, "nli", fast).logits(inputs_of([9, 40])) for fast in (True, False))
    torch.testing.assert_close(fast, stock, atol=2e-5, rtol=0)


def test_a_pass_can_be_stopped():
    with pytest.raises(Stopped):
        Classifier(*tiny.classifier(), "nli").logits(inputs_of([9, 40]), lambda: True)


@pytest.mark.usefixtures("either_library")
def test_berts_mean_states_equal_stock():
    model = with_biases(transformers.BertModel(transformers.BertConfig(initializer_range=0.2, **tiny.SIZE)).eval())
    rows = [item.input_ids for item in inputs_of([40, 7, 7, 7, 1, 40, 300])]
    assert packs(model)
    with torch.inference_mode():
        expected = torch.cat([model(torch.tensor([row])).last_hidden_state.mean(1) for row in rows])
        torch.testing.assert_close(mean_states(model, rows), expected, atol=2e-5, rtol=0)
        with pytest.raises(Stopped):
            mean_states(model, rows, lambda: True)


@pytest.mark.parametrize("workers", [1, 2, 8])
@pytest.mark.parametrize("count", [1, 2, 7, 500])
def test_batches_hold_each_input_once_and_are_even(workers, count):
    lengths = random.Random(count).choices(range(1, 513), k=count)
    batches = even_batches(lengths, workers, 1_024)
    sizes = [sum(lengths[position] for position in batch) for batch in batches]
    assert sorted(position for batch in batches for position in batch) == list(range(count))
    assert len(batches) % workers == 0 or len(batches) == count
    assert 0 < min(sizes) <= max(sizes) <= min(min(sizes), 1_024) + max(lengths)


@pytest.mark.parametrize(("lengths", "threads"), [([19, 20], 1), ([10, 20], 2)])
def test_two_inputs_get_a_core_each_unless_one_core_would_wait(lengths, threads):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        rows = packed_across_cores(
            lambda batch: torch.tensor([[n, torch.get_num_threads()] for n in batch]), [5, 6], lengths, 1_024
        )
    finally:
        torch.set_num_threads(before)
    assert rows.tolist() == [[5, threads], [6, threads]]
