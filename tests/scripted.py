"""A verifier whose parts are a few lines each, so that a test can see what they read and decide what they say."""

import re
import zlib

import numpy as np

from derec_pipeline.inference.checking import as_report, as_text
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.inference.labels import NLI_LABELS
from derec_pipeline.inference.settings import Settings
from derec_pipeline.inference.verifier import Verifier
from derec_pipeline.inference.weighing import SHIPPED
from derec_pipeline.inference.words import stems

SUPPORTS, REFUTES, NEITHER = [4.0, -3, -1], [-3.0, 4, -1], [-2.0, -2, 4]


class BagOfWords:
    least_similarity = 0.2

    def __init__(self):
        self.passages = []

    def heading(self, title):
        return f"{title}: " if title else ""

    def fit(self, texts, heading, language):
        return [[(0, len(text))] for text in texts]

    def embed_passages(self, passages):
        self.passages += passages
        return self.embed_claims(passages)

    def embed_claims(self, claims):
        vectors = np.full((len(claims), 1_024), 1e-6, "float32")
        for vector, text in zip(vectors, claims, strict=True):
            vector[[zlib.crc32(word.encode()) % 1_024 for word in [*stems(text), *re.findall(r"\d+", text)]]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def embed_tokens(self, texts):
        return [self.embed_claims(text.split()) for text in texts]


class Reader:
    """Supports a claim whose words and digits are all in the evidence, unless it is told what to say."""

    def __init__(self, says=None):
        self.says = says
        self.read = []

    def require_fits(self, claim):
        pass

    def encode(self, claim, evidence):
        self.read.append((claim, " ".join(evidence)))
        return ClassifierInput([len(self.read) - 1], [0], len(evidence))

    def logits(self, inputs):
        return np.array([self.says or self._judge(*self.read[item.input_ids[0]]) for item in inputs]).reshape(-1, 3)

    def _judge(self, claim, evidence):
        ours, theirs = (stems(text) | set(re.findall(r"\d+", text)) for text in (claim, evidence))
        return SUPPORTS if ours <= theirs else NEITHER


def scripted(says=None, **parts):
    settings = Settings("nli", list(NLI_LABELS), weighing=SHIPPED)
    return Verifier(settings=settings, embedder=BagOfWords(), classifier=Reader(says), **parts)


def report_on(text, documents, question=None, verifier=None):
    verifier = verifier or scripted()
    given = as_text({"text": text, "documents": documents, "question": question}, verifier.settings)
    return as_report(*next(verifier.check([given])))


def findings_in(text, documents, says=None):
    """Each finding's kind, words and expected value."""
    sentences = report_on(text, documents, verifier=scripted(says))["sentences"]
    return [(f["kind"], text[f["start"] : f["end"]], f["expected"]) for result in sentences for f in result["findings"]]
