"""One contestant of answer_speed.py. For each line of answers that it reads, it writes a line about checking them.

It runs in a process of its own, so that its memory is its own, and so that it can be a release's code.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import derec_pipeline

RELEASE, DEFAULT, QUICK = "release", "default", "quick"
# As many as an answer's passages have, and as unequal in length.
SENTENCES = [" ".join(["word"] * (5 + 7 * number % 45)) for number in range(24)]

Check = Callable[[list[dict[str, Any]]], list[list[Any]]]


def released() -> Check:
    """It takes one text at a time, and records as JSON."""
    verify = derec_pipeline.load(device="cpu")

    def check(text: str, documents: list[Any], **_: object) -> list[Any]:
        as_text = [own if isinstance(own, str) else json.dumps(own["record"], indent=2) for own in documents]
        return verify.check_text(text, as_text)

    return lambda answers: [check(**answer) for answer in answers]


def current(name: str) -> Check:
    verify = derec_pipeline.load(device="cpu", quick=name == QUICK)
    if name not in (DEFAULT, QUICK):
        from runtimes import Exported

        from derec_pipeline.inference.embedder import Embedder

        classifier, embedder = verify.verifier.classifier, verify.verifier.embedder
        rival = Exported(classifier.model, classifier.tokenizer, Embedder(embedder.settings, "cpu").model, name)
        rival.embed(SENTENCES)  # to warm up
        rival.tune(SENTENCES)
        patch.object(classifier, "logits", lambda inputs: rival.logits_of([own.input_ids for own in inputs])).start()
        for method in ("embed_passages", "embed_claims"):
            patch.object(embedder, method, rival.embed).start()
    return lambda answers: [report["sentences"] for report in verify.check(answers)]


def main() -> None:
    check = released() if sys.argv[1] == RELEASE else current(sys.argv[1])
    for line in sys.stdin:
        labels = [result["label"] for results in check(json.loads(line)) for result in results]
        (resident,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        print(json.dumps({"labels": labels, "memory": 1_024 * int(resident)}), flush=True)


if __name__ == "__main__":
    main()
