"""How long a whole answer and a first verdict take on a CPU, beside a release.

DATA holds grounding/, and CHECKOUT is of release cda96ba. It needs Linux.
A start asks the Hub about the models, unless HF_HUB_OFFLINE=1 is set.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from answer_checker import DEFAULT, QUICK, RELEASE
from answer_sets import ANSWER_SETS, answers
from huggingface_hub.constants import HF_HOME
from race import race, timed

from derec_pipeline.inference.presets import TASK

HERE = Path(__file__).resolve().parent
ARTICLES, CLAIM = str(HERE.parent / "examples/articles"), "Crossing the bridge is free."
STARTS = {
    "derec verify": ["-m", "derec_pipeline", "verify", CLAIM, "--corpus", ARTICLES],
    "load": ["-c", f"import derec_pipeline; derec_pipeline.load(corpus={ARTICLES!r})({CLAIM!r})"],
    "transformers.pipeline": [
        "-c",
        f"import derec_pipeline, transformers; transformers.pipeline({TASK!r}, corpus={ARTICLES!r})({CLAIM!r})",
    ],
}
# A child's own count of its peak would start from this process's memory.
_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def running_in(checkout: Path, **variables: str) -> dict[str, Any]:
    """With compiled modules, as an installed package has."""
    usual = {"PYTHONDONTWRITEBYTECODE": "", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    return {"cwd": checkout, "env": os.environ | usual | variables | {"PYTHONPATH": str(checkout)}, "text": True}


@contextmanager
def checker(name: str, checkout: Path) -> Iterator[Callable[[list[Any]], dict[str, Any]]]:
    command = [sys.executable, str(HERE / "answer_checker.py"), name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **running_in(checkout)) as process:

        def check(given: list[Any]) -> dict[str, Any]:
            assert process.stdin is not None and process.stdout is not None
            print(json.dumps(given), file=process.stdin, flush=True)
            return dict(json.loads(process.stdout.readline()))

        yield check


def check_answers(data: Path, release: Path, most: int) -> None:
    sets = [random.Random(0).sample(answers(data, name, "report"), most) for name in ANSWER_SETS]
    rounds = [[answer.as_input() for answer in own] for own in sets]
    with ExitStack() as stack:
        checkers = {}
        for name in (RELEASE, DEFAULT, QUICK):
            checkers[name] = stack.enter_context(checker(name, release if name == RELEASE else HERE.parent))
            checkers[name]([answer.as_input() for answer in answers(data, ANSWER_SETS[0], "choose")[:2]])
        alone = race(
            {name: partial(timed, own) for name, own in checkers.items()}, [[a] for own in rounds for a in own]
        )

    seconds = {name: np.array([taken for taken, _ in own]) for name, own in alone.results.items()}
    labels = {name: [label for _, reply in own for label in reply["labels"]] for name, own in alone.results.items()}
    remarks = {}
    for name, own in alone.results.items():
        median, slow = np.percentile(seconds[name], [50, 95])
        remarks[name] = f"median {median:.2f} s, 95th percentile {slow:.2f} s"
        remarks[name] += f", peak {own[-1][1]['memory'] / 1e9:.2f} GB"
        if name == QUICK:
            same = sum(ours == theirs for ours, theirs in zip(labels[DEFAULT], labels[name], strict=True))
            remarks[name] += f", {same} of {len(labels[name])} verdicts as the default's"
    count = most * len(rounds)
    alone.report(f"Check {count} answers, one at a time", remarks)
    print(f"\nTimes as fast as the release, on {', '.join(ANSWER_SETS)}")
    by_set = {name: own.reshape(len(rounds), most).sum(1) for name, own in seconds.items()}
    for name, own in by_set.items():
        print(f"  {name:<46}", *(f"{ratio:6.2f}x" for ratio in by_set[RELEASE] / own))


def start(release: Path) -> None:
    def first_verdict(arguments: list[str], options: dict[str, Any], _: None) -> int:
        return int(subprocess.check_output([sys.executable, "-c", _PEAK_OF_CHILD, *arguments], **options))

    with tempfile.TemporaryDirectory(dir=HF_HOME) as caches:
        places = {
            name: running_in(checkout, HF_ASSETS_CACHE=f"{caches}/{name}")
            for name, checkout in ((RELEASE, release), (DEFAULT, HERE.parent))
        }
        for title, arguments in STARTS.items():
            contestants = {name: partial(first_verdict, arguments, options) for name, options in places.items()}
            if arguments[0] == "-m":
                contestants[QUICK] = partial(first_verdict, [*arguments, "--quick"], places[DEFAULT])
                race(contestants, [None])  # the corpus is embedded, and the code compiled
            found = race(contestants, [None] * 5)
            peaks = {name: f"peak {max(own) / 1e9:.2f} GB" for name, own in found.results.items()}
            found.report(f"A first verdict from {title}, five times", peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("release", type=Path, metavar="CHECKOUT")
    parser.add_argument("--most", type=int, default=15, metavar="N", help="answers from each set")
    parser.add_argument("--only", nargs="+", choices=["answers", "start"], default=["answers", "start"])
    arguments = parser.parse_args()
    if not (arguments.release / "derec_pipeline").is_dir():
        parser.error(f"{arguments.release} is not a checkout of DeReC")
    if "answers" in arguments.only:
        check_answers(arguments.data, arguments.release.resolve(), arguments.most)
    if "start" in arguments.only:
        start(arguments.release.resolve())


if __name__ == "__main__":
    main()
