"""Public sets of generated texts and of records, each cut by line into a part to choose on and a part to report on."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from labelled_sets import PARTS

from derec_pipeline.inference.interfaces import Span
from derec_pipeline.inference.sentences import split_sentences

ANSWER_SETS = ("ragtruth-qa", "aggrefact", "ragtruth-summary", "ragtruth-data2txt")
MEMERAG_LANGUAGES = ("de", "es", "fr", "hi", "en")


@dataclass
class Answer:
    text: str
    documents: list[Any]  # strings, or records
    question: str | None
    supported: bool
    faults: list[Span] | None  # where the set marks them
    line: int  # answers of one line share their documents

    def as_input(self) -> dict[str, Any]:
        documents = [item if isinstance(item, str) else {"record": item} for item in self.documents]
        return {"text": self.text, "documents": documents, "question": self.question}


def answers(data: Path, name: str, part: str) -> list[Answer]:
    return _answers(data / f"grounding/{name}.jsonl.gz", part)


def memerag(data: Path, language: str, part: str) -> list[Answer]:
    """Single sentences of answers. They are never fitted on."""
    return _answers(data / f"memerag/{language}.jsonl.gz", part)


def _answers(path: Path, part: str) -> list[Answer]:
    found = []
    for number, line in enumerate(_lines(path)):
        if _digest(line["documents"])[0] % 2 == PARTS.index(part):
            for text in line["texts"]:
                faults = text.get("unsupported_spans")
                found.append(
                    Answer(text["text"], line["documents"], line.get("question"), text["supported"], faults, number)
                )
    return found


def sampled(given: list[Answer], most: int | None) -> list[Answer]:
    """At most so many, with as many wrong ones as right ones where there are enough."""
    if most is None or len(given) <= most:
        return given
    shuffled = sorted(given, key=lambda answer: _digest(answer.text))
    wrong = [answer for answer in shuffled if not answer.supported][: most // 2]
    return wrong + [answer for answer in shuffled if answer.supported][: most - len(wrong)]


def summedits(data: Path) -> list[Answer]:
    """One faithful and one unfaithful summary of each document. They are only ever fitted on."""
    found = []
    for number, line in enumerate(_lines(data / "summedits/summedits.jsonl.gz")):
        by_label = {summary["supported"]: summary["text"] for summary in sorted(line["summaries"], key=_digest)}
        found += [Answer(text, [line["document"]], None, label, None, number) for label, text in by_label.items()]
    return found


def summedits_sentences(data: Path, most: int) -> list[Answer]:
    """For each document, at most so many sentences of faithful summaries, and as many that alone spoil a summary."""
    found = []
    for number, line in enumerate(_lines(data / "summedits/summedits.jsonl.gz")):
        split = [({s["text"][a:b] for a, b in split_sentences(s["text"])}, s["supported"]) for s in line["summaries"]]
        right = {text for own, supported in split if supported for text in own}
        wrong = {text for own, supported in split if not supported and len(own - right) == 1 for text in own - right}
        for texts, label in ((right, True), (wrong, False)):
            chosen = sorted(texts, key=_digest)[:most]
            found += [Answer(text, [line["document"]], None, label, None, number) for text in chosen]
    return found


def infotabs(data: Path, part: str, most: int = 600) -> list[dict[str, Any]]:
    """Claims with their `label`, `table` and `record`: from the train split to choose on, and from dev to report on."""
    records = {line["table"]: line["record"] for line in _lines(data / "infotabs/tables.jsonl.gz")}
    lines = _lines(data / f"infotabs/{'train' if part == 'choose' else 'dev'}.jsonl.gz")
    return [line | {"record": records[line["table"]]} for line in sorted(lines, key=_digest)[:most]]


def about_other_records(data: Path, most: int = 200) -> list[dict[str, Any]]:
    """Unfounded claims: those of InfoTabs' train split, each with the name and the record of another table."""
    inputs = []
    for row, other in pairwise(infotabs(data, "choose", 1_500)[600:]):
        ours, theirs = row["record"].get("title"), other["record"].get("title")
        if isinstance(ours, str) and isinstance(theirs, str) and ours != theirs and ours in row["claim"]:
            inputs.append({"claim": row["claim"].replace(ours, theirs), "documents": [{"record": other["record"]}]})
    return inputs[:most]


def _lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()
