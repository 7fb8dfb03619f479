"""How well each sentence matches a claim's words, by BM25."""

from collections.abc import Sequence
from functools import cache

import bm25s  # type: ignore[import-untyped]
import numpy as np
import regex
import snowballstemmer

from ...inference.languages import ENGLISH

# In a script that has no spaces between its words, each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_STOP_WORDS = frozenset(bm25s.stopwords.STOPWORDS_EN)


class Keywords:
    """Lucene's form of BM25, with the library's defaults. English words are stemmed, and its stop words left out."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        self._is_english = language == ENGLISH
        self._stem = cache(snowballstemmer.stemmer("english").stemWord)
        self._size = len(texts)
        terms = list(map(self._terms, texts))
        self._index = bm25s.BM25() if any(terms) else None
        if self._index:
            self._index.index(terms, show_progress=False)

    def scores(self, claim: str) -> np.ndarray:
        """One for each text, which is 0 where it shares no word with the claim."""
        known = self._index and self._index.get_tokens_ids(self._terms(claim))
        return np.asarray(self._index.get_scores(known) if self._index and known else np.zeros(self._size), np.float32)

    def _terms(self, text: str) -> list[str]:
        words: list[str] = _WORD.findall(text.casefold())
        return [self._stem(word) for word in words if word not in _STOP_WORDS] if self._is_english else words
