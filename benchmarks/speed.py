"""Each stage and the whole job on a CPU, beside the authors' method, careful stock code, ONNX Runtime and OpenVINO.

DATA holds RAWFC-reduced/, LIAR-RAW-reduced/ and fm2/. Samples are seeded. It needs Linux, the extra [benchmark] and
20 GB of memory.
"""

import argparse
import copy
import json
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from generated import Numbered
from labelled_sets import read_jsonl
from race import memory_added, print_profile, race
from rivals import LEARNING_RATE, Authors, Careful, Pair, flat_index
from runtimes import ONNX, OPENVINO, Exported
from transformers import PreTrainedConfig, PreTrainedModel

import derec_pipeline
from derec_pipeline import EvidenceIndex
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.inference.batching import chunks
from derec_pipeline.inference.claims import as_claim
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from derec_pipeline.processes import start_accelerator
from derec_pipeline.training.learner import Learner
from derec_pipeline.training.settings import TrainingSettings

T = TypeVar("T")

AUTHORS, CAREFUL, OURS = "the authors' method", "careful stock", "DeReC"
STAGES = ("embed", "retrieve", "classify", "job", "train")


class Benchmark:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.verify = derec_pipeline.load(device="cpu", labels=[SUPPORTED, NOT_ENOUGH_EVIDENCE, REFUTED])
        # Read and judged as in the paper, so that every contestant does the same job and must give the same verdicts.
        verifier = self.verify.verifier
        self.verify.verifier = replace(verifier, settings=replace(verifier.settings, certain_findings=False))
        self.embedder = self.verify.verifier.embedder
        self.classifier = self.verify.verifier.classifier
        # Asking our own embedder for its model would make it use that.
        self.models = self.classifier.model, self.classifier.tokenizer, Embedder(self.embedder.settings, "cpu").model
        self.rawfc = [json.loads(path.read_text()) for path in sorted(data.glob("RAWFC-reduced/test/*.json"))]
        self.sentences = [sentence for record in self.rawfc for sentence in sentences_of(record)]
        self.articles, self.claims = (read_jsonl(data / "fm2" / name) for name in ("articles.jsonl", "claims.jsonl"))

    @cached_property
    def rivals(self) -> dict[str, Any]:
        tuned = {CAREFUL: Careful(*self.models)} | {name: Exported(*self.models, name) for name in (ONNX, OPENVINO)}
        for rival in tuned.values():
            rival.classify([("Warm up.", ["Warm up."])])
            rival.tune(sample(self.sentences, 192, seed=1))
        return {AUTHORS: Authors(*self.models), **tuned}

    def rawfc_pairs(self, count: int) -> list[Pair]:
        """The nearest ten of each claim's own sentences, which spares embedding the whole set."""
        records = sample(self.rawfc, count)
        return self._pairs([{"claim": r["claim"], "documents": [{"sentences": sentences_of(r)}]} for r in records])

    def fm2_pairs(self, count: int) -> list[Pair]:
        titled = {article["title"]: article for article in self.articles}
        claims = sample(self.claims, count)
        return self._pairs([{"claim": row["claim"], "documents": [titled[row["article"]]]} for row in claims])

    def _pairs(self, inputs: list[dict[str, Any]]) -> list[Pair]:
        found = self.verify.verifier.retrieve(list(map(as_claim, inputs)))
        return [(claim.text, [item["text"] for item in claim.evidence]) for claim in found]

    def embed(self) -> None:
        # Whole batches of those that `encode` forms from the full set: a plain sample would make it pad more.
        batches = sample(list(chunks(sorted(self.sentences, key=len), 32)), 48)
        rounds = [[text for batch in own for text in batch] for own in chunks(batches, 16)]
        contestants = {name: rival.embed for name, rival in self.rivals.items()}
        found = race(contestants | {OURS: self.embedder.embed_passages}, rounds, limit=True)
        remarks = differences(found.results, "vectors")
        for name in (CAREFUL, ONNX, OPENVINO):
            remarks[name] += f", batches of {self.rivals[name].sentences_at_once}"
        texts = [text for own in rounds for text in own]
        found.report(f"Embed {len(texts):,} sentences of RAWFC-reduced", remarks, self._embedding_operations(texts))

    def retrieve(self) -> None:
        """Real claims and text. The vectors are real ones with noise added, which flat search does not care about."""
        claims = [row["claim"].strip() for row in json.loads((self.data / "LIAR-RAW-reduced/test.json").read_text())]
        queries = self.embedder.embed_claims(claims)
        texts = [f"{self.sentences[n % len(self.sentences)]} {n}" for n in range(118_449)]
        noise = np.random.default_rng(0).standard_normal((len(texts), queries.shape[1]), "float32")
        vectors = np.resize(queries, noise.shape) + noise / 20
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        flat = flat_index(vectors)
        with tempfile.TemporaryDirectory() as folder:
            reports = [{"sentences": own, "keep_whole": True} for own in chunks(texts, 6)]
            index = EvidenceIndex.build(reports, folder, Numbered(vectors.__getitem__))
            index.search(claims[0])  # every contestant starts with its vectors in memory

            def ours(run: Callable[[Any, int], Any]) -> Callable[[Any], list[list[str]]]:
                return lambda given: [[item["text"] for item in own] for own in run(given, 10)]

            searching = {name: partial(self.rivals[name].search, flat, texts) for name in (AUTHORS, CAREFUL)}
            whole = {name: partial(rival.retrieve, flat, texts) for name, rival in self.rivals.items()}
            search = 2 * vectors.size * len(claims)
            for title, contestants, given, operations in (
                ("their vectors", searching | {OURS: ours(index.nearest)}, queries, search),
                ("their text", whole | {OURS: ours(index.search)}, claims, search + self._embedding_operations(claims)),
            ):
                found = race(contestants, [given], limit=True)
                remarks = agreement({name: list(map(set, own)) for name, (own,) in found.results.items()}, "top tens")
                found.report(
                    f"Retrieve for {len(claims):,} claims from {len(texts):,}, given {title}", remarks, operations
                )

    def classify(self) -> None:
        contestants = {name: rival.classify for name, rival in self.rivals.items()}
        contestants[f"{CAREFUL}, batches of 2"] = partial(self.rivals[CAREFUL].classify, size=2)
        self._logits([("Warm up.", ["Warm up."])])
        for title, pairs in (("RAWFC-reduced", self.rawfc_pairs(16)), ("fm2", self.fm2_pairs(24))):
            found = race(contestants | {OURS: self._logits}, list(chunks(pairs, 8)), limit=True)
            remarks = differences(found.results, "logits")
            lengths = self._lengths(pairs)
            title = f"Classify {len(pairs)} claims of {title}, {np.mean(lengths):.0f} tokens on average"
            found.report(title, remarks, classifier_operations(self.verify.model.config, lengths))

    def profile(self) -> None:
        """Only on request: where DeReC's time goes."""
        print_profile("Classify RAWFC-reduced", partial(self._logits, self.rawfc_pairs(16)))

    def job(self) -> None:
        """A round is an article with all the claims about it, so that sentences and claims keep their proportion."""
        rounds = [
            ([article], [row["claim"] for row in self.claims if row["article"] == article["title"]])
            for article in sample(self.articles, 4)
        ]

        def ours(given: tuple[list[dict[str, str]], list[str]]) -> list[int]:
            self.verify.index = EvidenceIndex.build(given[0], embedder=self.embedder)
            return [self.verify.labels.index(str(result["label"])) for result in self.verify(given[1])]

        contestants = {name: lambda given, r=rival: r.job(*given) for name, rival in self.rivals.items()}
        found = race(contestants | {OURS: ours}, rounds)
        verdicts = {name: np.concatenate(own).tolist() for name, own in found.results.items()}
        title = f"The whole job on fm2: {len(rounds)} articles and {len(verdicts[OURS])} claims"
        found.report(title, agreement(verdicts, "verdicts"))

    def train(self) -> None:
        vars(self).pop("rivals", None)  # their memory is needed
        pairs = self.rawfc_pairs(16)
        stock, own = (copy.deepcopy(self.verify.model).train() for _ in range(2))
        classifier = Classifier(own, self.classifier.tokenizer, "nli")
        learner = Learner(classifier, start_accelerator("cpu", "no"), TrainingSettings(), [1.0] * 3)
        steps: dict[str, Callable[[Sequence[Pair]], object]] = {
            AUTHORS: Authors(stock, *self.models[1:]).trainer(),
            CAREFUL: Careful(stock, *self.models[1:]).trainer(),
            OURS: lambda given: learner.step(
                [(self.classifier.encode(*pair), n % 3) for n, pair in enumerate(given)], LEARNING_RATE
            ),
        }
        for step in steps.values():
            step([("Warm up.", ["This makes the optimiser's state."])])
        contestants = {name: partial(memory_added, step) for name, step in steps.items()}
        found = race(contestants, list(chunks(pairs, 8)), limit=True)
        remarks = {
            name: f"{max(added) / 1e9:.1f} GB above weights and optimiser" for name, added in found.results.items()
        }
        operations = 3 * classifier_operations(own.config, self._lengths(pairs))
        found.report("Train two steps of 8 claims of RAWFC-reduced, all layers", remarks, operations)

    def _logits(self, pairs: Sequence[Pair]) -> torch.Tensor:
        return self.classifier.logits([self.classifier.encode(*pair) for pair in pairs])

    def _lengths(self, pairs: Sequence[Pair]) -> list[int]:
        return [len(self.classifier.encode(*pair).input_ids) for pair in pairs]

    def _embedding_operations(self, texts: Sequence[str]) -> float:
        config = cast(PreTrainedModel, self.models[2].transformers_model).config
        lengths = np.minimum(self.embedder.token_counts(texts), self.embedder.window)
        layers: int = config.num_hidden_layers
        return layers * sum(layer_operations(config, n, n, products=2) for n in lengths.tolist())


def layer_operations(config: PreTrainedConfig, queries: int, tokens: int, products: int) -> float:
    """Multiplications and additions in one layer. `products` is how many dot products a pair of tokens needs."""
    size: int = config.hidden_size
    dense: int = 2 * size * size * (queries + tokens) + 2 * size * config.intermediate_size * queries
    return 2 * (dense + products * queries * tokens * size)


def classifier_operations(config: PreTrainedConfig, lengths: Sequence[int]) -> float:
    """The last layer needs only the first token's query."""
    layers = config.num_hidden_layers
    return sum((layers - 1) * layer_operations(config, n, n, 4) + layer_operations(config, 1, n, 4) for n in lengths)


def differences(results: dict[str, list[Any]], what: str) -> dict[str, str]:
    joined = {name: np.concatenate(own) for name, own in results.items()}
    return {name: f"{what} within {abs(own - joined[AUTHORS]).max():.0e}" for name, own in joined.items()}


def agreement(results: dict[str, list[Any]], what: str) -> dict[str, str]:
    same = {name: sum(a == b for a, b in zip(own, results[AUTHORS], strict=True)) for name, own in results.items()}
    return {name: f"{count:,} {what} the same" for name, count in same.items()}


def sentences_of(record: dict[str, Any]) -> list[str]:
    return [sentence["sent"] for report in record["reports"] for sentence in report["tokenized"]]


def sample(items: Sequence[T], count: int, seed: int = 0) -> list[T]:
    return random.Random(seed).sample(items, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=[*STAGES, "profile"], default=STAGES)
    arguments = parser.parse_args()
    start = time.perf_counter()
    prepare_models("cpu")
    print(f"torch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads")
    benchmark = Benchmark(arguments.data)
    for stage in arguments.only:
        getattr(benchmark, stage)()
    print(f"\nThe benchmark took {(time.perf_counter() - start) / 60:.1f} minutes")


if __name__ == "__main__":
    main()
