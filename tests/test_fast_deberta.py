import pytest
import tiny
import torch

from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.fast_deberta import FastDeberta, _attend, covers
from derec_pipeline.inference.fast_deberta_gradients import FrozenOffsetAttention
from derec_pipeline.inference.interfaces import ClassifierInput

DEVICES = ["cpu", pytest.param("cuda", marks=tiny.NEEDS_GPU)]


def ragged(lengths, device="cpu"):
    generator = torch.Generator().manual_seed(0)
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    ids = torch.randint(5, 100, mask.shape, generator=generator) * mask
    return {"input_ids": ids.to(device), "attention_mask": mask.to(device), "token_type_ids": (ids % 2).to(device)}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lengths", [[1], [2, 5], [512, 5, 300, 17], [33, 33], [385]])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"position_buckets": 256},
        {"position_buckets": -1},
        {"position_buckets": -1, "max_relative_positions": 8},
        {"max_relative_positions": 64},
        {"position_biased_input": True, "type_vocab_size": 2, "norm_rel_ebd": "none"},
        {"embedding_size": 16, "hidden_act": "relu", "num_hidden_layers": 1},
    ],
    ids=str,
)
def test_logits_equal_stock(settings, lengths, device):
    model = tiny.classifier(**settings)[0].to(device)
    inputs = ragged(lengths, device)
    assert covers(model)
    torch.testing.assert_close(FastDeberta(model, 512)(**inputs), model(**inputs).logits, atol=2e-5, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_stays_near_float32(dtype, device):
    model = tiny.classifier()[0].to(device)
    inputs, fast = ragged([60, 7], device), FastDeberta(model, 512)
    expected = fast(**inputs)
    model.to(dtype)
    torch.testing.assert_close(fast(**inputs).float(), expected, atol=0.1, rtol=0)


def gradients(model, forward):
    model.zero_grad()
    torch.manual_seed(0)
    forward().square().sum().backward()
    return {name: p.grad for name, p in model.named_parameters()}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lengths", [[1], [512, 5, 300], [33, 30]])
@pytest.mark.parametrize("settings", [{}, {"position_buckets": -1, "position_biased_input": True}], ids=str)
def test_gradients_equal_stock(settings, lengths, device):
    model = tiny.classifier(**settings, **tiny.NO_DROPOUT)[0].to(device).train()
    inputs = ragged(lengths, device)
    expected = gradients(model, lambda: model(**inputs).logits)
    found = gradients(model, lambda: FastDeberta(model, 512)(**inputs))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("lengths", [[1], [33, 30], [129, 128], [400, 5, 257]])
def test_a_checkers_gradients_below_frozen_tables_equal_stock(lengths, monkeypatch):
    model, inputs, calls = tiny.checker()[0], ragged(lengths), []
    for name, weight in model.named_parameters():
        weight.requires_grad_(not any(part in name for part in ("query_proj", "key_proj", "rel_", "encoder.LayerNorm")))
    apply, kept = FrozenOffsetAttention.apply, inputs["attention_mask"].bool()
    monkeypatch.setattr(FrozenOffsetAttention, "apply", lambda *given: calls.append(1) or apply(*given))
    expected = gradients(model, lambda: model(**inputs).logits[kept] / sum(lengths) ** 0.5)
    found = gradients(model, lambda: FastDeberta(model, 512)(**inputs)[kept] / sum(lengths) ** 0.5)
    assert len(calls) == 2 * len(lengths)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_gradient_checkpointing_runs_layers_again_with_the_same_dropout(device):
    model = tiny.classifier()[0].to(device).train()
    inputs, fast, calls = ragged([40, 9], device), FastDeberta(model, 512), []
    expected = gradients(model, lambda: fast(**inputs))
    model.activation_checkpointing_enable()
    model.deberta.encoder.layer[0].intermediate.register_forward_hook(lambda *_: calls.append(1))
    torch.testing.assert_close(gradients(model, lambda: fast(**inputs)), expected, atol=1e-4, rtol=1e-3)
    assert len(calls) == 2


@pytest.mark.parametrize("device", DEVICES)
def test_each_dropout_spreads_the_logits_as_it_does_in_stock(device):
    model = tiny.classifier(**tiny.NO_DROPOUT)[0].to(device).train()
    inputs, fast = {name: t.repeat(20, 1) for name, t in ragged([12], device).items()}, FastDeberta(model, 512)
    torch.manual_seed(0)
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.3
            with torch.no_grad():
                ours = torch.cat([fast(**inputs) for _ in range(40)]).std(0).mean()
                stock = torch.cat([model(**inputs).logits for _ in range(40)]).std(0).mean()
            assert 0.7 < ours / stock < 1.4, name
            module.p = 0.0


@pytest.mark.parametrize("rate", [0.1, 0.5, 1.0])
def test_attention_dropout_drops_its_share_of_the_weights_and_scales_the_rest(rate):
    torch.manual_seed(0)
    query, key, bias = torch.randn(3, 1, 3, 101, 101)
    arguments = query, key, torch.eye(101).expand_as(key), bias
    whole, dropped = _attend(*arguments, 0.0, 0.1), _attend(*arguments, rate, 0.1)
    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.01)
    torch.testing.assert_close(dropped * (1 - rate), whole * (dropped != 0))


def test_changed_weights_are_noticed():
    model = tiny.classifier()[0]
    inputs, fast = ragged([40, 9]), FastDeberta(model, 512)
    fast = torch.no_grad()(fast.__call__)  # with gradients, nothing is kept between calls
    before = fast(**inputs)
    model(**inputs).logits.sum().backward()
    torch.optim.SGD(model.deberta.encoder.rel_embeddings.parameters(), lr=5).step()
    assert not torch.allclose(fast(**inputs), before, atol=1e-3)
    torch.testing.assert_close(fast(**inputs), model(**inputs).logits, atol=2e-5, rtol=0)


@pytest.mark.parametrize(
    ("settings", "fast", "stock_calls"),
    [
        ({}, True, 0),
        ({}, False, 1),
        ({"conv_kernel_size": 3}, True, 1),
        ({"share_att_key": False}, True, 1),
        ({"pos_att_type": ["c2p"]}, True, 1),
        ({"relative_attention": False}, True, 1),
        ({"architecture": "bert"}, True, 1),
    ],
    ids=str,
)
def test_what_is_not_covered_takes_the_stock_path(settings, fast, stock_calls):
    model, tokenizer = tiny.classifier(**settings)
    rows = [[1, 9, 2], [1, 20, 30, 40, 2]]
    expected = torch.cat([model(torch.tensor([row])).logits for row in rows])
    calls = []
    model.register_forward_hook(lambda *_: calls.append(1))
    found = Classifier(model, tokenizer, "nli", fast).logits([ClassifierInput(row, [0] * len(row), 0) for row in rows])
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=0)
    assert len(calls) == stock_calls
