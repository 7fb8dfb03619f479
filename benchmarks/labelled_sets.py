"""Four public sets of labelled claims in one form, each cut into a part to choose on and a part to report on."""

import csv
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derec_pipeline.inference.corpus import cache_folder, cached_index
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED, nli_label
from derec_pipeline.inference.settings import RERANKER_CANDIDATES

PARTS = ("choose", "report")


@dataclass
class Case:
    claim: str
    label: str
    gold: list[str]
    group: str  # cases of one group are in one part
    sources: list[str] | None = None  # its own documents, where the whole corpus is not searched


@dataclass
class LabelledSet:
    cases: list[Case]
    documents: list[dict[str, Any]]
    most: tuple[int, int]  # claims in each part

    def part(self, name: str) -> list[Case]:
        own = [case for case in self.cases if is_in_part(case.group, name)]
        return sorted(own, key=lambda case: _hash(case.claim))[: self.most[PARTS.index(name)]]

    def inputs(self, cases: list[Case]) -> list[dict[str, Any]]:
        by_source = {document["source"]: document for document in self.documents}
        own = [[by_source[source] for source in case.sources] if case.sources else None for case in cases]
        return [{"claim": case.claim, "documents": documents} for case, documents in zip(cases, own, strict=True)]


def is_in_part(group: str, part: str) -> bool:
    return _hash(group)[0] % 2 == PARTS.index(part)


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def other_articles(articles: LabelledSet, part: str) -> list[dict[str, Any]]:
    """Those that none of this part's claims is about."""
    others = (article for article in articles.documents if not is_in_part(article["title"], part))
    return sorted(others, key=lambda article: _hash(article["title"]))


def candidates(name: str, labelled: LabelledSet, cases: list[Case], embedder: Embedder) -> list[dict[str, Any]]:
    """Pipeline inputs with the sentences that its own search would find. The set is embedded only once."""
    queries = embedder.embed_claims([case.claim for case in cases])
    with cached_index(cache_folder("quality", name), labelled.documents, embedder, "exact") as index:
        found = [
            index.nearest_within(case.sources, query, RERANKER_CANDIDATES)
            if case.sources
            else index.nearest(query[None], RERANKER_CANDIDATES)[0]
            for case, query in zip(cases, queries, strict=True)
        ]
    return [{"claim": case.claim, "evidence": own} for case, own in zip(cases, found, strict=True)]


def fm2(data: Path) -> LabelledSet:
    rows = read_jsonl(data / "fm2/claims.jsonl")
    cases = [Case(row["claim"], nli_label(row["label"]), row["gold_sentences"], row["article"]) for row in rows]
    return LabelledSet(cases, [a | {"source": a["title"]} for a in read_jsonl(data / "fm2/articles.jsonl")], (240, 600))


def climate_fever(data: Path) -> LabelledSet:
    """The corpus is every claim's sentences, by article. Disputed claims are left out."""
    articles: dict[str, dict[int, str]] = defaultdict(dict)
    cases = []
    for row in read_jsonl(data / "climate-fever/climate-fever.jsonl"):
        for item in row["evidences"]:
            articles[item["article"]][int(item["evidence_id"].rpartition(":")[2])] = item["evidence"]
        gold = [item["evidence"] for item in row["evidences"] if item["evidence_label"] != "NOT_ENOUGH_INFO"]
        if row["claim_label"] != "DISPUTED":
            cases.append(Case(row["claim"], nli_label(row["claim_label"]), gold, row["claim"]))
    texts = {title: "\n\n".join(own[number] for number in sorted(own)) for title, own in articles.items()}
    return LabelledSet(cases, [{"source": t, "title": t, "text": text} for t, text in texts.items()], (100, 160))


def healthver(data: Path) -> LabelledSet:
    """A claim's documents are the passages that it is paired with. Claims with passages on both sides are left out."""
    pairs = defaultdict(list)
    with (data / "healthver/dev.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            pairs[row["claim"]].append(row)
    cases = []
    for claim, rows in pairs.items():
        decisive = [row for row in rows if row["label"] != "Neutral"]
        if len(labels := {nli_label(row["label"]) for row in decisive} or {NOT_ENOUGH_EVIDENCE}) == 1:
            gold, own = ([row["evidence"] for row in some] for some in (decisive, rows))
            cases.append(Case(claim, labels.pop(), gold, rows[0]["question"], own))
    passages = dict.fromkeys(row["evidence"] for rows in pairs.values() for row in rows)
    return LabelledSet(cases, [{"source": text, "text": text} for text in passages], (100, 100))


def wice(data: Path) -> LabelledSet:
    """A claim's document is its web page. One that is supported only in part counts as not supported."""
    cases, pages = [], []
    for row in read_jsonl(data / "wice/dev.jsonl"):
        label = SUPPORTED if row["label"] == "supported" else NOT_ENOUGH_EVIDENCE
        gold = [row["evidence"][number] for numbers in row["supporting_sentences"] for number in numbers]
        cases.append(Case(row["claim"], label, gold, row["meta"]["claim_title"], [row["meta"]["id"]]))
        pages.append({"source": row["meta"]["id"], "text": "\n\n".join(row["evidence"])})
    found = LabelledSet(cases, pages, (80, 120))
    used = {source for part in PARTS for case in found.part(part) for source in case.sources or []}
    found.documents = [page for page in pages if page["source"] in used]
    return found


SETS = {"fm2": fm2, "climate-fever": climate_fever, "healthver": healthver, "wice": wice}
# WiCE does not tell refuted from unsupported.
COUNTS_AS = {"wice": {REFUTED: NOT_ENOUGH_EVIDENCE}}


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
