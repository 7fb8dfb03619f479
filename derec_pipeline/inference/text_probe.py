"""What kind of thing a few words are, in any language: a greeting, a refusal, a "Yes".

A multilingual embedder puts a translation next to its original, so English examples serve for every language.
"""

from collections import deque
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from .interfaces import Encoder
from .locks import Lock
from .text_examples import EXAMPLES, TRANSLATIONS

_SHARPNESS, _RIDGE = 2, 0.1  # of the kernel regression
_SAME = 0.9999  # a cosine that only rounding keeps from 1
_LEAST_ALIGNMENT = 0.7  # the mean cosine of translations


class _Fit:
    """The examples as one embedder sees them."""

    def __init__(self, embedder: Encoder, fingerprint: np.ndarray) -> None:
        self.fingerprint = fingerprint
        self.kinds = np.array([kind for kind, examples in EXAMPLES.items() for _ in examples])
        self.vectors = embedder.embed_claims([example for examples in EXAMPLES.values() for example in examples])
        self.weights = cache(self._weights)

    def _weights(self, kinds: tuple[str, ...], others: tuple[str, ...]) -> np.ndarray:
        used = np.isin(self.kinds, kinds + others)
        vectors = self.vectors[used]
        weights = np.zeros(len(used))
        gram = _kernel(vectors @ vectors.T) + _RIDGE * np.eye(len(vectors))
        weights[used] = np.linalg.solve(gram, np.isin(self.kinds[used], kinds).astype(float))
        return weights


_fits: deque[_Fit] = deque(maxlen=4)
_fitting = Lock()


class Probe:
    """For one text. Without an embedder, or with one that knows only English, every score is 0."""

    def __init__(self, embedder: Encoder | None) -> None:
        self._embedder = embedder
        self._cosines: dict[str, np.ndarray] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Embed in one batch what will be asked about."""
        new = [text for text in dict.fromkeys(texts) if text and text not in self._cosines]
        if new and self._embedder and self._fit:
            self._cosines.update(zip(new, self._embedder.embed_claims(new) @ self._fit.vectors.T, strict=True))

    def nearness(self, text: str, kind: str) -> float:
        """The cosine to the nearest example of this kind."""
        self.prepare([text])
        return float(self._cosines[text][self._fit.kinds == kind].max()) if text and self._fit else 0

    def score(self, text: str, kinds: tuple[str, ...], others: tuple[str, ...]) -> float:
        """About 1 for what is like the examples of `kinds`, and about 0 for what is like the `others`, or neither."""
        self.prepare([text])
        return float(_kernel(self._cosines[text]) @ self._fit.weights(kinds, others)) if text and self._fit else 0

    @cached_property
    def _fit(self) -> _Fit | None:
        """An embedder is known by its vectors, since the service has another stand-in for it in each request."""
        if self._embedder is None:
            return None
        vectors = self._embedder.embed_claims([text for pair in TRANSLATIONS for text in pair])
        if (vectors[::2] * vectors[1::2]).sum(axis=1).mean() < _LEAST_ALIGNMENT:
            return None
        fingerprint = vectors.ravel() / np.linalg.norm(vectors)
        with _fitting:
            for fit in _fits:
                if fit.fingerprint.shape == fingerprint.shape and fit.fingerprint @ fingerprint > _SAME:
                    return fit
            _fits.append(_Fit(self._embedder, fingerprint))
            return _fits[-1]


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(_SHARPNESS * (cosines - 1)))
