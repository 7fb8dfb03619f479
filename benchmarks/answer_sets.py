"""Public sets of generated texts and of records, each cut by line into a part to choose on and a part to report on."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labelled_sets import PARTS, read_jsonl

from derec_pipeline.inference.interfaces import Span

ANSWER_SETS = ("ragtruth-qa", "aggrefact", "ragtruth-summary", "ragtruth-data2txt")
RECENT, REPLIES = "recent-qa", "replies"  # the replies are model-written, and lie beside this file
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
    return answers_in(answer_lines(data, name, part))


def answer_lines(data: Path, name: str, part: str) -> list[dict[str, Any]]:
    if name == REPLIES:
        return read_jsonl(Path(__file__).with_name(f"replies-{part}.jsonl"))
    return lines_in_part(data / f"grounding/{name}.jsonl.gz", part)


def memerag(data: Path, language: str, part: str) -> list[Answer]:
    """Single sentences of answers. They are never fitted on."""
    return answers_in(lines_in_part(data / f"memerag/{language}.jsonl.gz", part))


def lines_in_part(path: Path, part: str) -> list[dict[str, Any]]:
    return [line for line in lines_of(path) if digest(line["documents"])[0] % 2 == PARTS.index(part)]


def answers_in(lines: list[dict[str, Any]]) -> list[Answer]:
    return [
        Answer(own["text"], line["documents"], line.get("question"), own["supported"], own.get("unsupported_spans"), n)
        for n, line in enumerate(lines)
        for own in line["texts"]
    ]


def sampled(given: list[Answer], most: int | None) -> list[Answer]:
    """At most so many, with as many wrong ones as right ones where there are enough."""
    if most is None or len(given) <= most:
        return given
    shuffled = sorted(given, key=lambda answer: digest(answer.text))
    wrong = [answer for answer in shuffled if not answer.supported][: most // 2]
    return wrong + [answer for answer in shuffled if answer.supported][: most - len(wrong)]


def infotabs(data: Path, part: str, most: int = 600) -> list[dict[str, Any]]:
    """Claims with their `label`, `table` and `record`: from the train split to choose on, and from dev to report on."""
    records = {line["table"]: line["record"] for line in lines_of(data / "infotabs/tables.jsonl.gz")}
    lines = lines_of(data / f"infotabs/{'train' if part == 'choose' else 'dev'}.jsonl.gz")
    return [line | {"record": records[line["table"]]} for line in sorted(lines, key=digest)[:most]]


def lines_of(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()
