"""Make the model-written answers of written/ a dataset for `load_dataset`, `derec train-checker` and the Hub."""

import argparse
import json
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("written")

_CHOICE = re.compile(r"\{\{((?:(?!\{\{).)*?)\|([!?])(.*?)\}\}(?!\})", re.DOTALL)
_DETAIL = re.compile(r"@(title|date): *(.*)\n")


@dataclass(frozen=True)
class Answer:
    question: str | None
    template: str

    @property
    def choices(self) -> int:
        return len(_CHOICE.findall(self.template))

    def form(self, wrong: Container[int] = ()) -> dict[str, Any]:
        """The text with the wrong side of these choices, and its spans."""
        pieces = _CHOICE.split(self.template)
        marked = [("", pieces[0])]
        for number, at in enumerate(range(1, len(pieces), 4)):
            right, kind, other, following = pieces[at : at + 4]
            marked += [(kind, other) if number in wrong else ("", right), ("", following)]
        text = ""
        spans: dict[str, list[list[int]]] = {"!": [], "?": [], "<": [], "": []}
        for kind, piece in marked:
            for position, part in enumerate(re.split("<<|>>", piece.replace("¦", "|"))):
                start, text = len(text) + len(part) - len(part.lstrip()), text + part
                if part.strip():
                    spans["<" if position % 2 else kind].append([start, len(text.rstrip())])
        return {
            "question": self.question,
            "text": text,
            "supported": not spans["!"] and not spans["?"],
            "unsupported_spans": sorted(spans["!"] + spans["?"]),
            "contradicted_spans": spans["!"],
            "no_claim_spans": spans["<"],
        }


@dataclass(frozen=True)
class Source:
    name: str
    documents: list[dict[str, str | None]]
    answers: list[Answer]


def read_sources(files: Iterable[Path]) -> Iterator[Source]:
    for file in sorted(files):
        for number, source in enumerate(re.split(r"(?m)^===\n", file.read_text(encoding="utf-8"))[1:], 1):
            documents, *pairs = re.split(r"(?m)^Q:", source)
            parted = (re.split(r"(?m)^A:", pair) for pair in pairs)
            answers = [Answer(question.strip() or None, answer.strip()) for question, answer in parted]
            yield Source(f"{file.stem}/{number}", list(map(_document, re.split(r"(?m)^---\n", documents))), answers)


def _document(text: str) -> dict[str, str | None]:
    details: dict[str, str | None] = {"title": None, "date": None}
    while found := _DETAIL.match(text):
        details[found[1]], text = found[2].strip(), text[found.end() :]
    return {"text": text.strip(), **details}
