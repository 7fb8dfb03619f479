"""The one place where a claim and its evidence become token ids."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .errors import InputError, require_known
from .interfaces import ClassifierInput, Span
from .sentences import unwrap

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

INPUT_FORMATS = ("paper", "nli", "authors", "minicheck")
MAX_TOKENS = 512
# No tokenizer comes near this, so text beyond it could never reach the window and is not tokenized.
_MAX_CHARS_PER_TOKEN = 200


class InputFormat:
    """Lays out a claim, always whole, and as much of its evidence as the window holds.

    paper      [CLS] claim [SEP] e1 [SEP] e2 [SEP]
    nli        [CLS] e1 e2 [SEP] claim [SEP]
    authors    [CLS] claim: claim [SEP] evidence: e1 e2 [SEP]
    minicheck  [CLS] e1 e2 [EOS] claim [SEP]

    The last two are one text to the tokenizer, not a pair: they have one token type, and RoBERTa has one separator
    in their middle where its pairs have two.
    """

    def __init__(self, name: str, tokenizer: "PreTrainedTokenizerBase", window: int = MAX_TOKENS) -> None:
        require_known([name], INPUT_FORMATS, "input format")
        self.name = name
        self.window = window
        self.max_claim_tokens = min(window * 7 // 8, window - 16)  # the rest is kept for evidence
        self._tokenizer = tokenizer
        # A tokenizer's own frame around a pair of texts: BERT's differs from RoBERTa's.
        pair = tokenizer("a", "b", return_token_type_ids=True, return_special_tokens_mask=True)
        ids, special = pair["input_ids"], pair["special_tokens_mask"]
        first = special.index(0)  # where "a" starts
        last = len(ids) - special[::-1].index(0)  # where "b" ends
        self._opening, self._closing = ids[:first], ids[last:]
        self._between = [token for token, flag in zip(ids[first:last], special[first:last], strict=True) if flag]
        self.second_type = 0 if name in ("authors", "minicheck") else pair["token_type_ids"][last - 1]
        self._separator = self._closing[-1:] or self._ids(" |")
        if name == "authors":
            self._between = self._separator + self._ids(" evidence:")
        elif name == "minicheck":
            self._between = self._separator if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]
        self._evidence_first = name in ("nli", "minicheck")
        # DeBERTa's vocabulary matches "[SEP]" even with split_special_tokens, so its id is replaced by its spelling.
        self._spelled = {
            token_id: self._ids(f"{token[0]} {token[1:]}")
            for token, token_id in zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)
            if token_id != tokenizer.unk_token_id
        }

    @property
    def frame(self) -> tuple[list[int], list[int], list[int]]:
        """The ids before, between and after the two texts."""
        return self._opening, self._between, self._closing

    def located_ids(self, text: str) -> list[tuple[int, Span]]:
        """Each id with the span of the text that it stands for."""
        encoded = self._tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True, verbose=False
        )
        tokens = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        return [(piece, span) for token, span in tokens for piece in self._spelled.get(token, [token])]

    def claim_ids(self, claim: str) -> list[int]:
        ids = self._text_ids(f"claim: {unwrap(claim)}" if self.name == "authors" else unwrap(claim))
        if len(ids) > self.max_claim_tokens:
            raise InputError(
                f"the claim is too long, {len(ids):,} tokens where the limit is {self.max_claim_tokens}: "
                "split it into shorter claims"
            )
        if not ids:
            raise InputError("the claim is empty")
        return ids

    def encode(self, claim: str, evidence: Sequence[str]) -> ClassifierInput:
        claim_ids = self.claim_ids(claim)
        room = self.window - len(self._opening + claim_ids + self._between + self._closing)
        evidence_ids, read = self._evidence_ids(evidence, room)
        first, second = (evidence_ids, claim_ids) if self._evidence_first else (claim_ids, evidence_ids)
        if self.name == "paper" and not evidence_ids:
            first, second = self._opening + first + self._closing, []
        else:
            first, second = self._opening + first + self._between, second + self._closing
        return ClassifierInput(first + second, [0] * len(first) + [self.second_type] * len(second), read)

    def _evidence_ids(self, evidence: Sequence[str], room: int) -> tuple[list[int], int]:
        """As many ids as there is room for, and how many sentences they hold whole."""
        ids: list[int] = []
        for position, sentence in enumerate(evidence):
            text = unwrap(sentence)
            limit = room * _MAX_CHARS_PER_TOKEN
            joined = self.name == "authors" or (self._evidence_first and position > 0)
            sentence_ids = self._text_ids((" " if joined else "") + text[:limit])
            if self.name == "paper" and position > 0:
                if len(ids) + len(self._separator) >= room:
                    return ids, position
                ids += self._separator
            ids += sentence_ids
            if len(ids) > room or len(text) > limit:
                return ids[:room], position
        return ids, len(evidence)

    def _text_ids(self, text: str) -> list[int]:
        return [piece for token in self._ids(text) for piece in self._spelled.get(token, [token])]

    def _ids(self, text: str) -> list[int]:
        encoded = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        ids: list[int] = encoded["input_ids"]
        return ids
