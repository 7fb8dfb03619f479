"""How the verdict's loss reaches the embedder.

Choosing the nearest sentences has no gradient, but their scores have. So the verdict is also taken as a mixture, in
which each sentence votes with what the classifier says of it alone, and counts by the softmax of its score:

    loss = -log sum_i softmax(score / temperature)_i * P(label | claim, sentence_i)

That raises the scores of the sentences that lead to the right label. The votes are held constant, as in EMDR2 (Sachan
et al., 2021), so the classifier learns only from reading the sentences together, which is what it does in use.
"""

from collections.abc import Sequence

import torch
from accelerate import Accelerator
from torch.nn.functional import normalize

from ..data.records import Row
from ..inference.batching import chunks
from ..inference.classifier import Classifier
from ..inference.embedder import Embedder
from ..inference.sentences import unwrap
from .learner import BaseLearner
from .settings import TrainingSettings

_TEMPERATURE = 0.05  # that with which sentence-transformers trains on cosines
_CPU_CLAIMS_A_PASS = 2


class EvidenceScores(torch.nn.Module):
    """The cosines that a search gives, with gradients."""

    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self.model = embedder.model
        self._embedder = embedder

    def forward(self, rows: Sequence[Row]) -> list[torch.Tensor]:
        self.model.eval()  # dropout would blur the small differences between the scores
        embedder, settings = self._embedder, self._embedder.settings
        claims = self._vectors([unwrap(row["claim"]) for row in rows], settings.query_prompt, "query")
        texts = [embedder.heading(item["title"]) + unwrap(item["text"]) for row in rows for item in row["evidence"]]
        sentences = self._vectors(texts, settings.document_prompt, "document") if texts else claims[:0]
        by_claim = sentences.split([len(row["evidence"]) for row in rows])
        with torch.autocast(claims.device.type, enabled=False):  # bf16 would round a cosine to steps of 0.004
            return [own @ claim for own, claim in zip(by_claim, claims, strict=True)]

    def _vectors(self, texts: list[str], prompt: str | None, task: str) -> torch.Tensor:
        from sentence_transformers.util import batch_to_device

        features = self.model.preprocess(self._embedder.as_inputs(texts), prompt=prompt, task=task)
        outputs = self.model(batch_to_device(features, self.model.device), task=task)
        return normalize(outputs["sentence_embedding"].float())


class RetrieverLearner(BaseLearner[Row]):
    def __init__(
        self,
        embedder: Embedder,
        classifier: Classifier,
        accelerator: Accelerator,
        settings: TrainingSettings,
        class_weights: Sequence[float],
    ) -> None:
        super().__init__(EvidenceScores(embedder), embedder.model, accelerator, settings, class_weights)
        self._classifier = classifier

    def _passes(self, examples: Sequence[Row]) -> list[list[int]]:
        size = _CPU_CLAIMS_A_PASS if self._accelerator.device.type == "cpu" else self._settings.batch_size
        return list(chunks(range(len(examples)), size))

    def _loss(self, examples: Sequence[Row]) -> torch.Tensor:
        classifier = self._classifier
        alone = [classifier.encode(row["claim"], [item["text"]]) for row in examples for item in row["evidence"]]
        votes = classifier.logits(alone).to(self._accelerator.device).log_softmax(1)
        losses = []
        for row, scores in zip(examples, self._prepared(examples), strict=True):
            own, votes = votes[: len(scores), row["label"]], votes[len(scores) :]
            mixture = (scores / _TEMPERATURE).log_softmax(0) + own
            # Without evidence the sum is 0, and still gives the gradients that the other processes wait for.
            losses.append(-self._class_weights[row["label"]] * mixture.logsumexp(0) if len(scores) else scores.sum())
        return torch.stack(losses).sum()
