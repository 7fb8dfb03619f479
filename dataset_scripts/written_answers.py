"""Make the model-written answers of written/ a dataset for `load_dataset`, `derec train-checker` and the Hub."""

import argparse
import hashlib
import json
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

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


def rows_of(sources: Iterable[Source]) -> Iterator[dict[str, Any]]:
    """Each answer twice: with every choice right, and with every choice wrong."""
    for source in sources:
        for number, answer in enumerate(source.answers, 1):
            for wrong in (range(0), range(answer.choices)):
                yield {"id": f"{source.name}/{number}", "documents": source.documents, **answer.form(wrong)}


def disagreements(sources: Iterable[Source]) -> dict[str, int]:
    """Between the marks and the labels that a second reading gave a sample, without sight of the marks."""
    answers = {f"{source.name}/{n}": answer for source in sources for n, answer in enumerate(source.answers, 1)}
    counts = {"sample": 0, "right_or_wrong": 0, "kind": 0}
    for line in map(json.loads, (FOLDER / "second-labels.jsonl").read_text(encoding="utf-8").splitlines()):
        form = answers[line["id"]].form([line["wrong_choice"]])
        counts["sample"] += 1
        if form["supported"] != (line["label"] == "supported"):
            counts["right_or_wrong"] += 1
        elif bool(form["contradicted_spans"]) != (line["label"] == "contradicted"):
            counts["kind"] += 1
    return counts


def write_dataset(output: Path) -> str:
    """Parquet and a card, as the Hub takes them. Return the card's text."""
    sources = list(read_sources(FOLDER.rglob("*.txt")))
    rows = list(rows_of(sources))
    (output / "data").mkdir(parents=True, exist_ok=True)
    parquet.write_table(pyarrow.Table.from_pylist(rows), output / "data/train.parquet")
    figures = {"answers": len(rows) // 2, "sources": len(sources), **disagreements(sources)}
    # `load_dataset` would return an earlier build's rows unless the card differs.
    content = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
    card = (FOLDER / "card.md").read_text(encoding="utf-8").format(**figures, content=content)
    (output / "README.md").write_text(card, encoding="utf-8")
    return card


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    output = parser.parse_args().output
    if output.is_file() or (output.exists() and any(output.iterdir())):
        parser.error(f"{output} is in use: choose a new or empty folder")
    print(write_dataset(output).rpartition("---\n")[2])


if __name__ == "__main__":
    main()
