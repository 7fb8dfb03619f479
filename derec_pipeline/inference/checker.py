"""The checker: a token classifier that gives each token of a text one of four classes, with the evidence in view."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from .checkpoint import class_names, is_checker
from .classifier import Classifier, window_of
from .interfaces import ClassifierInput, Span
from .languages import ENGLISH
from .lettucedetect import WINDOW as LETTUCEDETECT_WINDOW
from .lettucedetect import wrong_class
from .token_types import TokenType

WINDOW = 1_024  # for a model whose positions are only relative
_IMPOSSIBLE = 30.0  # in log odds


class Checker(Classifier):
    """Calling it is one pass over a padded batch, for training. `token_logits` batches any number of inputs."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        fast: bool = True,
        int8: bool = False,
        language: str = ENGLISH,
    ) -> None:
        self.is_lettucedetect = not is_checker(model.config)
        is_relative = getattr(model.config, "position_biased_input", True) is False
        window = window_of(model, tokenizer, LETTUCEDETECT_WINDOW) if self.is_lettucedetect else None
        super().__init__(model, tokenizer, "nli", fast, int8, window=WINDOW if is_relative else window)
        self._wrong_class = (
            wrong_class(class_names(model.config), model.name_or_path) if self.is_lettucedetect else None
        )
        self.language = language
        self._reads_types = getattr(model.config, "type_vocab_size", 0) == len(TokenType)
        self.takes_types |= self._reads_types  # RoBERTa's tokenizer gives none

    def tokens(self, text: str) -> list[tuple[int, Span]]:
        return self._format.located_ids(text)

    def framed(self, evidence: Sequence[tuple[int, int]], text: Sequence[tuple[int, int]]) -> ClassifierInput:
        """From each side's pairs of an id and a type."""
        opening, between, closing = self._format.frame
        first = [(own, TokenType.EVIDENCE) for own in opening] + list(evidence)
        second = [*text, *((own, TokenType.TEXT) for own in closing)]
        pairs = [*first, *((own, TokenType.EVIDENCE) for own in between), *second]
        sides = [0] * (len(pairs) - len(second)) + [self._format.second_type] * len(second)
        types = [int(kind) for _, kind in pairs] if self._reads_types else sides
        return ClassifierInput([own for own, _ in pairs], types, sentences_read=0)

    @property
    def frame(self) -> tuple[int, int]:
        """How many tokens `framed` adds in all, and how many of them follow the text."""
        return sum(map(len, self._format.frame)), len(self._format.frame[-1])

    def token_logits(
        self, inputs: Sequence[ClassifierInput], should_stop: Callable[[], bool] | None = None
    ) -> list[Tensor]:
        """For each input, [token, class] in float32 on the CPU."""
        if not inputs:
            return []
        lengths = [len(item.input_ids) for item in inputs]
        if packed := self._packed(self._int8):
            one_pass = partial(packed.token_logits, width=max(lengths), should_stop=should_stop)
            padded = self._end_to_end(one_pass, inputs)
        else:
            padded = self._in_batches(partial(self._to_width, max(lengths), should_stop), inputs)
        return [self._in_four_classes(rows[:length]) for rows, length in zip(padded, lengths, strict=True)]

    def _in_four_classes(self, logits: Tensor) -> Tensor:
        """A model of two classes calls every wrong token absent, and takes every other for a claim."""
        if self._wrong_class is None:
            return logits
        right, wrong = logits[:, 1 - self._wrong_class], logits[:, self._wrong_class]
        return torch.stack([right, wrong - _IMPOSSIBLE, wrong, right - _IMPOSSIBLE], 1)

    def _to_width(self, width: int, should_stop: Callable[[], bool] | None, **tensors: Tensor) -> Tensor:
        logits = self(should_stop, **tensors)
        return torch.nn.functional.pad(logits, (0, 0, 0, width - logits.shape[1]))
