"""Tune a LoRA adapter for the default classifier, and measure what it adds to the checking of answers.

It learns from the parts of FoolMeTwice, WiCE and InfoTabs that are there to choose on, and from SummEdits, each read as
the verifier reads. It is then judged on a sample of the answer sets' choosing parts. A weighing suits only
the classifier that it was fitted for, so each classifier gets its own, fitted on the other folds of RAGTruth.
"""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import numpy as np
import torch
from accelerate import Accelerator
from answer_sets import ANSWER_SETS, Answer, answers, infotabs, sampled, summedits_sentences
from fit_weighing import UNSUPPORTED, Sample, Texts, fit, unweighted
from intervals import resampled, shown
from labelled_sets import fm2, wice, with_search
from peft import LoraConfig, PeftModel, get_peft_model
from quality import balanced_accuracy, passes
from remembered import load_remembering, remembering
from tqdm import tqdm

from derec_pipeline.data.gold import finds_gold
from derec_pipeline.inference.batching import chunks
from derec_pipeline.inference.checkpoint_loading import LoadedVerifier
from derec_pipeline.inference.claims import Claim, as_claim
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.comparison_english import EnglishComparison
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.inference.labels import NOT_ENOUGH_EVIDENCE, SUPPORTED
from derec_pipeline.inference.languages import ENGLISH
from derec_pipeline.inference.reading import Reading, read_in_context
from derec_pipeline.inference.weighing import Weighing
from derec_pipeline.inference.words import stems, vocabulary
from derec_pipeline.training.learner import BaseLearner
from derec_pipeline.training.schedule import epoch_steps, learning_rate
from derec_pipeline.training.settings import TrainingSettings

Example = tuple[ClassifierInput, set[str]]  # with the labels that would be right for it

TRAINING = TrainingSettings(epochs=1, batch_size=16, learning_rate=3e-4)
LORA = LoraConfig(r=16, lora_alpha=32, target_modules=r".*layer\.(6|7|8|9|10|11)\..*(_proj|dense)")
WEIGHTS_NAME = "adapter_model.safetensors"
_FOLDS = 3
_MOST = {name: 140 for name in ANSWER_SETS if name != "aggrefact"}  # RAGTruth's texts are long, and most are right
_LEAST_SHARE_READ = 0.6  # of a summary's words. Below it, the sentences that bear it out were probably not found
_TELLING_WORDS = 3


class AdapterLearner(BaseLearner[Example]):
    def __init__(self, verifier: LoadedVerifier) -> None:
        super().__init__(verifier.classifier, verifier.model, Accelerator(), TRAINING, [])
        self._classifier, self._labels = verifier.classifier, verifier.settings.labels

    def _passes(self, examples: Sequence[Example]) -> list[list[int]]:
        return self._classifier.batches([item for item, _ in examples])

    def _loss(self, examples: Sequence[Example]) -> torch.Tensor:
        shares = self._prepared(**self._classifier.pad([item for item, _ in examples])).log_softmax(1)
        wrong = torch.tensor([[label not in right for label in self._labels] for _, right in examples])
        loss: torch.Tensor = -shares.masked_fill(wrong.to(shares.device), -1e9).logsumexp(1).sum()
        return loss


def examples(verifier: LoadedVerifier, data: Path) -> Iterator[Example]:
    def read(claim: Claim) -> Reading:
        return read_in_context(claim, EnglishComparison(claim).hypothesis, ENGLISH, verifier.classifier)

    def found(inputs: Sequence[dict[str, Any]], searching: LoadedVerifier = verifier) -> list[Claim]:
        claims = (as_claim(value, in_rows=True) for value in inputs)
        return [claim for batch in chunks(claims, 64) for claim in searching.retrieve(batch)]

    def words_read(claim: Claim, positions: Sequence[int]) -> frozenset[str]:
        return stems(claim.reading) & vocabulary(" ".join(claim.excerpts[place].in_context for place in positions))

    articles = replace(fm2(data), most=(560, 0))
    cases = articles.part("choose")
    for claim, case in zip(found(articles.inputs(cases), with_search(verifier, "fm2", articles)), cases, strict=True):
        reading = read(claim)
        has_gold = finds_gold([claim.evidence[position] for position in reading.seen], case.gold)
        yield reading.input, {case.label} | (set() if has_gold else {NOT_ENOUGH_EVIDENCE})
    pages = wice(data)
    cases = pages.part("choose")
    for claim, case in zip(found(pages.inputs(cases)), cases, strict=True):
        yield read(claim).input, {SUPPORTED} if case.label == SUPPORTED else UNSUPPORTED
    rows = infotabs(data, "choose", 400)
    inputs = [{"claim": row["claim"], "documents": [{"record": row["record"]}]} for row in rows]
    for claim, row in zip(found(inputs), rows, strict=True):
        yield read(claim).input, {row["label"]}

    sentences = summedits_sentences(data, most=3)
    claims = found([{"claim": sentence.text, "documents": sentence.documents} for sentence in sentences])
    for claim, sentence in zip(claims, sentences, strict=True):
        reading = read(claim)
        covered = words_read(claim, reading.seen)
        if len(covered) < _LEAST_SHARE_READ * len(stems(claim.reading)):
            continue
        yield reading.input, {SUPPORTED} if sentence.supported else UNSUPPORTED
        # Without the sentence that it needs most, a right claim adds to its evidence, as a made-up detail does.
        others = reading.seen[1:]
        if sentence.supported and others and len(covered - words_read(claim, others)) >= _TELLING_WORDS:
            yield read(claim.with_only(others)).input, {NOT_ENOUGH_EVIDENCE}


def tune(data: Path, output: Path) -> None:
    verifier = load_remembering()
    known = list(examples(verifier, data))
    torch.manual_seed(TRAINING.seed)
    adapted = get_peft_model(verifier.model, LORA).eval()  # one pass over the claims needs no dropout
    learner = AdapterLearner(verifier)
    steps = epoch_steps([len(item.input_ids) for item, _ in known], TRAINING, 0)
    for number, positions in enumerate(tqdm(steps, f"Tuning on {len(known):,} claims", unit="step")):
        learner.step([known[position] for position in positions], learning_rate(TRAINING, number, len(steps)))
    adapted.save_pretrained(str(output))


def with_adapter(folder: Path) -> LoadedVerifier:
    verifier = load_remembering()
    cast(Any, PeftModel.from_pretrained(verifier.model, folder)).merge_and_unload()
    own = Classifier(verifier.model, verifier.classifier.tokenizer, verifier.settings.input_format)
    name = hashlib.sha256((folder / WEIGHTS_NAME).read_bytes()).hexdigest()
    patch.object(own, "logits", remembering(name, own.logits)).start()
    return replace(verifier, classifier=own)


def cross_validated(verifier: LoadedVerifier, sets: dict[str, list[Answer]]) -> dict[str, np.ndarray]:
    """Whether each answer passes, under a weighing that saw no text about its documents, and none of AggreFact."""
    by_fold = [
        {name: [a for a in own if a.line % _FOLDS == fold] for name, own in sets.items()} for fold in range(_FOLDS)
    ]
    signals = [
        [Texts.of(unweighted(verifier), own, Sample()) for name, own in fold.items() if name != "aggrefact"]
        for fold in tqdm(by_fold, "Reading the answers", unit="fold")
    ]
    passed = {name: np.zeros(len(own), bool) for name, own in sets.items()}
    for fold, held in enumerate(by_fold):
        weights = fit([texts for other in range(_FOLDS) if other != fold for texts in signals[other]])
        weighing = Weighing({name: (first, second) for name, (first, second) in weights.items()})
        weighed = replace(verifier, settings=replace(verifier.settings, weighing=weighing))
        for name, own in held.items():
            passed[name][[answer.line % _FOLDS == fold for answer in sets[name]]] = passes(weighed, own)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="DIR", help="an adapter there is reused")
    arguments = parser.parse_args()
    if not (arguments.output / WEIGHTS_NAME).exists():
        tune(arguments.data, arguments.output)
    sets = {name: sampled(answers(arguments.data, name, "choose"), _MOST.get(name)) for name in ANSWER_SETS}
    found = [cross_validated(verifier, sets) for verifier in (load_remembering(), with_adapter(arguments.output))]

    size = (arguments.output / WEIGHTS_NAME).stat().st_size
    print(f"Balanced accuracy without and with the adapter of {size / 1e6:.1f} MB, and the paired difference")
    table = {}
    for seed, (name, own) in enumerate(sets.items()):
        right, lines = np.array([answer.supported for answer in own]), [answer.line for answer in own]
        measures = (balanced_accuracy(passed[name], right) for passed in found)
        table[f"{name}, {len(own)}"] = np.array([resampled(measure, len(own), lines, seed) for measure in measures])
    for name, (before, after) in (table | {"mean": np.mean(list(table.values()), 0)}).items():
        print(f"  {name:<26}{shown(before):<22}{shown(after):<22}{shown(after - before, '+')}")


if __name__ == "__main__":
    main()
