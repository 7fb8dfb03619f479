"""The checker's loss: on its tokens, and on the odds of its sentences and its text, from which verdicts are made."""

import math
from collections.abc import Sequence

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn.functional import softplus

from ...inference.batching import batches_by_length
from ...inference.checker import Checker
from ...inference.checker_odds import sentence_odds
from ..learner import BaseLearner
from .examples import Example
from .settings import CheckerSettings

_RIGHT, _WRONG = [0, 3], [1, 2]  # among the token classes
_CPU_TOKEN_BUDGET, _GPU_TOKEN_BUDGET = 1_024, 16_384
_CPU_ALIGNMENT = 16  # oneDNN compiles a kernel for each new shape
_TOKEN_WEIGHT = 0.5


class CheckerLearner(BaseLearner[Example]):
    def __init__(self, checker: Checker, accelerator: Accelerator, settings: CheckerSettings) -> None:
        super().__init__(checker, checker.model, accelerator, settings, class_weights=[])
        self._checker = checker
        self._on_cpu = accelerator.device.type == "cpu"

    def _passes(self, examples: Sequence[Example]) -> list[list[int]]:
        budget = _CPU_TOKEN_BUDGET if self._on_cpu else _GPU_TOKEN_BUDGET
        return list(batches_by_length([example.length for example in examples], budget))

    def _loss(self, examples: Sequence[Example]) -> Tensor:
        inputs = [item for example in examples for item in example.inputs]
        logits = self._prepared(**self._checker.pad(inputs, _CPU_ALIGNMENT if self._on_cpu else 1)).float()
        by_example = logits.split([len(example.inputs) for example in examples])
        return torch.stack(list(map(example_loss, by_example, examples))).sum()


def example_loss(logits: Tensor, example: Example) -> Tensor:
    """`logits` are [input, token, class]. Only what the example's marks say is trained."""
    by_sentence = [logits[sentence.input, sentence.positions] for sentence in example.sentences]
    allowed = [sentence.allowed for sentence in example.sentences]
    odds = torch.stack([torch.stack(sentence_odds(own)) for own in by_sentence])
    if example.is_wrong_somewhere:
        wrong, contradicted, no_claim = odds[odds[:, 0].argmax()]
        _, may_contradict, may_be_absent, may_claim_nothing = allowed[0][0].tolist()
        loss: Tensor = 2 * softplus(-wrong) + (0 if may_claim_nothing else softplus(no_claim))
        return loss if may_contradict == may_be_absent else loss + _binary(contradicted, may_contradict)
    sentences = torch.stack(list(map(_sentence_loss, odds, allowed)))
    text = _binary(odds[:, 0].max(), any(_wrong_tokens(own).any() for own in allowed))
    tokens = _token_loss(torch.cat(by_sentence), torch.cat(allowed).to(logits.device))
    return _TOKEN_WEIGHT * tokens + sentences.sum() / math.sqrt(len(sentences)) + text


def _token_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Wrong tokens are few, so they are averaged apart from the right ones."""
    losses = logits.logsumexp(-1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(-1)
    is_wrong = _wrong_tokens(allowed)
    return sum(((losses * own).sum() / own.sum().clamp(min=1) for own in (is_wrong, ~is_wrong)), logits.new_zeros(()))


def _sentence_loss(odds: Tensor, allowed: Tensor) -> Tensor:
    wrong, contradicted, no_claim = odds
    is_wrong = _wrong_tokens(allowed)
    loss = _binary(wrong, bool(is_wrong.any()))
    may_contradict, may_be_absent = allowed[is_wrong][:, _WRONG].any(0).tolist()
    if may_contradict != may_be_absent:
        loss = loss + _binary(contradicted, may_contradict)
    may_claim, may_claim_nothing = allowed[:, :-1].any(), allowed[:, -1].all()
    return loss if may_claim == may_claim_nothing else loss + _binary(no_claim, bool(may_claim_nothing))


def _wrong_tokens(allowed: Tensor) -> Tensor:
    return ~allowed[:, _RIGHT].any(1)


def _binary(log_odds: Tensor, is_so: bool) -> Tensor:
    loss: Tensor = softplus(-log_odds if is_so else log_odds)
    return loss
