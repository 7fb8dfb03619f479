"""A verifier whose parts are a few lines each, so that a test can see what they read and decide what they say."""

import re
import zlib

import numpy as np
import torch

from derec_pipeline.inference.checker_calibration import CheckerCalibration
from derec_pipeline.inference.checking import as_report, as_text
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.inference.labels import NLI_LABELS, TOKEN_CLASSES
from derec_pipeline.inference.settings import Settings
from derec_pipeline.inference.token_types import TokenType
from derec_pipeline.inference.verifier import Verifier
from derec_pipeline.inference.words import stems

SUPPORTS, REFUTES, NEITHER = [4.0, -3, -1], [-3.0, 4, -1], [-2.0, -2, 4]
SUPPORTED, CONTRADICTED, ABSENT, NO_CLAIM = TOKEN_CLASSES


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


class Marker:
    """A checker whose tokens are words and signs. A new word is absent, and a missing figure is contradicted.

    `says` overrules that: SUPPORTS, REFUTES or NEITHER for every word, or a class for some, as in {"Hello": NO_CLAIM}.
    """

    frame, is_lettucedetect = (0, 0), False

    def __init__(self, says=None, window=1_024, language="en"):
        self.says, self.window, self.language = says or {}, window, language
        self.inputs = []
        self.read = []  # for each pass, the text and what it was given with it
        self._ids, self._words = {}, []

    def require_fits(self, claim):
        pass

    def tokens(self, text):
        return [(self._id(found[0]), found.span()) for found in re.finditer(r" ?(?:\w+|\S)", text)]

    def framed(self, evidence, text):
        pairs = [*evidence, *text]
        return ClassifierInput([own for own, _ in pairs], [kind for _, kind in pairs], sentences_read=0)

    def token_logits(self, inputs):
        return list(map(self._one_pass, inputs))

    def words(self, item):
        """Each token of an input, with the space before it, and its type."""
        return [(self._words[own], kind) for own, kind in zip(item.input_ids, item.token_type_ids, strict=True)]

    def _id(self, word):
        if word not in self._ids:
            self._ids[word] = len(self._words)
            self._words.append(word)
        return self._ids[word]

    def _one_pass(self, item):
        words = self.words(item)
        given = [word for word, kind in words if kind in (TokenType.EVIDENCE, TokenType.QUESTION)]
        self.inputs.append(item)
        self.read.append(("".join(word for word, _ in words[len(given) :]).strip(), "".join(given)))
        classes = [TOKEN_CLASSES.index(self._class(word.strip(), kind)) for word, kind in words]
        # One wrong word outweighs a right one, since a sentence is judged by its two worst.
        return torch.diag(torch.tensor([4.0, 12, 12, 4]))[classes]

    def _class(self, word, kind):
        if not isinstance(self.says, dict):
            return TOKEN_CLASSES[np.argmax(self.says)]
        by_type = {TokenType.NEW_WORD: ABSENT, TokenType.FIGURE_MISSING: CONTRADICTED}
        return self.says.get(word) or by_type.get(kind, SUPPORTED)


def scripted(says=None, window=1_024, language="en", **parts):
    """As the default is: a checker reads texts and lone claims."""
    checker = Marker(says, window, language)
    settings = Settings("nli", list(NLI_LABELS), language, checker=CheckerCalibration(), certain_findings=True)
    return Verifier(settings=settings, embedder=BagOfWords(), classifier=checker, checker=checker, **parts)


def classifier_alone(says=None, **parts):
    """As any other NLI model is."""
    settings = Settings("nli", list(NLI_LABELS), certain_findings=True)
    return Verifier(settings=settings, embedder=BagOfWords(), classifier=Reader(says), **parts)


def report_on(text, documents, question=None, verifier=None):
    verifier = verifier or scripted()
    given = as_text({"text": text, "documents": documents, "question": question}, verifier.settings)
    return as_report(*next(verifier.check([given])))


def findings_in(text, documents, says=None):
    """Each finding's kind, words and expected value."""
    sentences = report_on(text, documents, verifier=scripted(says))["sentences"]
    return [(f["kind"], text[f["start"] : f["end"]], f["expected"]) for result in sentences for f in result["findings"]]
