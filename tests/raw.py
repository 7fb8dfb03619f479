"""Made-up records in the layouts of RAWFC and LIAR-RAW, and what was built from them."""

import json
import random
from pathlib import Path

from datasets import load_dataset
from tiny import WORDS

from derec_pipeline.data.folder import read_record

NAMES = {"train": "train", "validation": "val", "test": "test"}


def records(labels=("true", "false", "half"), sizes=(6, 3, 3), seed=0):
    """By split. Each split's last claim has no report."""
    generator = random.Random(seed)

    def sentence():
        return " ".join(generator.choices(WORDS, k=generator.randint(4, 9))) + " ."

    def record(number, last):
        return {
            "event_id": str(number),
            "claim": f" {sentence()} ",
            "label": labels[number % len(labels)],
            "explain": f"Ruling {number}.",
            "reports": [report([sentence() for _ in range(3)]) for _ in range(0 if last else 2)],
        }

    return {
        split: [record(100 * position + n, n == size - 1) for n in range(size)]
        for position, (split, size) in enumerate(zip(NAMES, sizes, strict=True), 1)
    }


def report(sentences, link="https://news.example/story"):
    tokenized = [{"sent": text, "is_evidence": position % 2} for position, text in enumerate(sentences)]
    return {"link": link, "content": "\n ".join(sentences), "domain": "news.example", "tokenized": tokenized}


def write_rawfc(by_split, folder="raw"):
    for split, own in by_split.items():
        Path(folder, NAMES[split]).mkdir(parents=True, exist_ok=True)
        for number, record in enumerate(own):
            Path(folder, NAMES[split], f"{number:04}.json").write_text(json.dumps(record, indent=4))
    return Path(folder)


def write_liar_raw(by_split, folder="raw"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for split, own in by_split.items():
        Path(folder, f"{NAMES[split]}.json").write_text(json.dumps(own, indent=4))
    return Path(folder)


def rows(config="tiny", folder="out"):
    return {split: data.to_list() for split, data in load_dataset(str(folder), config).items()}


def recorded(config="tiny"):
    return read_record(Path("out/README.md"))["configs"][config]


def card():
    return Path("out/README.md").read_text()
