"""Fit a probe: read each claim once, and solve for a linear head on the states of all the layers."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.linear_model import RidgeClassifierCV
from tqdm.auto import tqdm

from ..data.loading import evidence_texts
from ..data.records import TRAIN, VALIDATION, Row
from ..evaluation.metric import scores
from ..inference.batching import chunks
from ..inference.classifier import Classifier
from ..inference.interfaces import ClassifierInput
from ..inference.probe import Probe, state_features, word_features, word_hashes
from ..processes import shared_map
from .examples import Examples
from .run_folder import RunFolder, require_same_run

_CLAIMS_A_ROUND = 64  # for each process
_STRENGTHS = np.logspace(-1, 2, 7)  # of the ridge penalty, for each layer
_LEAST_SCALE = 1e-6
_MOST_WORDS = 20_000


def obstacle_to_probe(classifier: Classifier, labels: Sequence[str], examples: Examples) -> str | None:
    known = {label for _, label in examples.train}
    missing = [label for number, label in enumerate(labels) if number not in known]
    if missing:
        return f"A probe needs every label in the train split, and it has no {missing[0]!r}: add some."
    if classifier.model.config.is_encoder_decoder or _is_blind(classifier):
        return (
            f"A probe reads the first token, which does not see the whole input in {classifier.model.name_or_path}: "
            "use an encoder such as DeBERTa, or tune it for some --epochs."
        )
    return None


def _is_blind(classifier: Classifier) -> bool:
    first, second = (classifier.first_tokens([classifier.encode(f"a {word}", ["a"])]) for word in "bc")
    return torch.equal(first, second)


class Probing:
    """Reading is the slow part, so it is saved in `folder` as it goes, beside what `other_state` gives."""

    def __init__(
        self,
        classifier: Classifier,
        accelerator: Accelerator,
        folder: RunFolder,
        saved: Row | None,
        other_state: Callable[[], Row],
    ) -> None:
        self._classifier = classifier
        self._accelerator = accelerator
        self._folder = folder
        self._other_state = other_state
        self._rounds: list[torch.Tensor] = (saved or {}).get("read", [])
        self.earlier_seconds: float = (saved or {}).get("seconds_reading", 0.0)

    def fit(self, examples: Examples, with_words: bool) -> tuple[Probe, np.ndarray, Row]:
        """The probe, its logits for the validation claims, and its scores on them."""
        train, validation = examples.train, examples.validation
        states = self._read([item for item, _ in train + validation])
        rows = examples.rows[TRAIN] + examples.rows[VALIDATION]
        words = [word_hashes(evidence_texts(row)) if with_words else () for row in rows]
        probe = fit_probe(states[: len(train)], words[: len(train)], [label for _, label in train])
        logits = probe.logits(states[len(train) :], words[len(train) :]).numpy()
        found = scores([label for _, label in validation], logits.argmax(1), self._classifier.classes)
        return probe, logits, {f"validation_{key}": float(found[key]) for key in ("accuracy", "f1")}

    def _read(self, inputs: Sequence[ClassifierInput]) -> torch.Tensor:
        accelerator, rounds = self._accelerator, self._rounds
        done = sum(map(len, rounds))
        require_same_run(done)
        started = time.perf_counter() - self.earlier_seconds
        hidden = None if accelerator.is_main_process else True
        with tqdm(desc="Reading", total=len(inputs), initial=done, unit="claim", disable=hidden, smoothing=0) as bar:
            for some in chunks(inputs[done:], _CLAIMS_A_ROUND * accelerator.num_processes):
                rows = shared_map(lambda share: list(self._classifier.first_tokens(share).numpy()), some, accelerator)
                rounds.append(torch.from_numpy(np.stack(rows)))
                bar.update(len(some))
                if accelerator.is_main_process and self._folder.save_is_due():
                    own = {"read": rounds, "seconds_reading": time.perf_counter() - started}
                    self._folder.save_state(self._other_state() | own)
        return torch.cat(rounds)


def fit_probe(states: torch.Tensor, words: Sequence[Sequence[int]], labels: Sequence[int]) -> Probe:
    """Class-balanced ridge regression, whose strength is the best by leaving out each claim in turn.

    Nothing in it is random, and it sees no validation claim: a few dozen of those would choose by chance.
    """
    layers = states.shape[1]
    tensors = {"mean": states.mean(0), "scale": states.std(0).clamp(min=_LEAST_SCALE)}
    known, rarity = _vocabulary(words)
    say = layers**0.5  # with which the words count as much as all the layers together
    features = [state_features(states, **tensors), say * word_features(words, known, rarity)]
    ridge = RidgeClassifierCV(_STRENGTHS * layers, class_weight="balanced").fit(torch.cat(features, 1).numpy(), labels)
    weight, bias = (torch.tensor(x).float() for x in (np.atleast_2d(ridge.coef_), np.atleast_1d(ridge.intercept_)))
    if len(weight) == 1:  # of two classes, scikit-learn gives only the second
        weight, bias = torch.cat([-weight, weight]), torch.cat([-bias, bias])
    to_logits = len(weight) / 2  # near an even split, a regression on -1 and 1 then moves as log-probabilities do
    of_states, of_words = (to_logits * weight).tensor_split([features[0].shape[1]], 1)
    if len(known):
        tensors |= {"words": known, "rarity": rarity, "word_weight": say * of_words}
    return Probe(**tensors, weight=of_states, bias=to_logits * bias)


def _vocabulary(words: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
    """The commonest of the words that several claims' evidence has, and their inverse frequencies."""
    claims = Counter(word for own in words for word in sorted(set(own)))
    known = sorted(word for word, count in claims.most_common(_MOST_WORDS) if count > 1)
    counts = torch.tensor([claims[word] for word in known])
    return torch.tensor(known, dtype=torch.int64), 1 + ((1 + len(words)) / (1 + counts)).log()
