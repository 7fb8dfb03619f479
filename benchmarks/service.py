"""`derec serve` with the default models: fair turns, throughput, and `derec verify --server`.

    python benchmarks/service.py DATA

The corpus is some of FoolMeTwice's articles, and the claims are those about them. In "short", each claim brings one
sentence as its only document, so that the service's own costs weigh the most.
"""

import argparse
import itertools
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from labelled_sets import fm2
from race import race, timed

import derec_pipeline
from derec_pipeline.cli.connection import Connection
from derec_pipeline.inference.batching import chunks
from derec_pipeline.inference.interfaces import Result

DEREC = [sys.executable, "-m", "derec_pipeline"]
CLAIMS, CLIENTS, LONG_REQUEST, PROBES, ROUNDS = 200, 8, 64, 24, 4


@contextmanager
def serving(corpus: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*DEREC, "serve", "--corpus", str(corpus), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (process.stdout and process.stdout.readline().startswith("Serving on")):
                raise SystemExit("The service did not start.")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def ask(url: str, claims: Sequence[object]) -> list[Result]:
    results: list[Result] = Connection(url, "").post("verify", {"claims": claims})["results"]
    return results


def ask_each(url: str, claims: Sequence[object], clients: int) -> list[Result]:
    with ThreadPoolExecutor(clients) as pool:
        return [result for (result,) in pool.map(partial(ask, url), ([claim] for claim in claims))]


def measure_turns(url: str, claims: Sequence[str]) -> None:
    """Each long request meets one probe at its start or soon after, and more at random moments until it is done."""
    probes, generator = claims[-PROBES:], random.Random(0)
    alone = [statistics.median(timed(ask, url, [probe])[0] for _ in range(3)) for probe in probes]
    delays = itertools.cycle([0.01, 0.1, 0.3, 1, 3])
    behind: list[float] = []
    with ThreadPoolExecutor(1) as other:
        while len(behind) < len(probes):
            time.sleep(6)  # so that the service takes the long request for a lone one
            long = other.submit(ask, url, claims[:LONG_REQUEST])
            time.sleep(next(delays))
            while len(behind) < len(probes) and not long.done():
                seconds = timed(ask, url, [probes[len(behind)]])[0]
                behind += [] if long.done() else [seconds]
                time.sleep(generator.uniform(1, 7))
            long.result()
    ratios = [waited / own for waited, own in zip(behind, alone, strict=True)]
    print(f"One claim: {statistics.median(alone):.2f} s alone, {statistics.median(behind):.2f} s behind {LONG_REQUEST}")
    print(f"  times its time alone: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f} of {len(ratios)}")


def measure_throughput(url: str, corpus: Path, claims: Sequence[object]) -> None:
    """The ways take turns, a part of the claims at a time, so that a drift in the machine's speed meets them all."""
    verify = derec_pipeline.load(corpus=corpus)
    verify(list(claims[:8]))
    ways: dict[str, Callable[[Sequence[object]], object]] = {
        "one batched call in Python": lambda some: verify(list(some)),
        f"{CLIENTS} clients, a claim a request": partial(ask_each, url, clients=CLIENTS),
        "one client, one request": partial(ask, url),
        "one client, a claim a request": partial(ask_each, url, clients=1),
    }
    found = race(ways, list(chunks(claims, len(claims) // ROUNDS)))
    batched, *_, serial = ways
    expected = [result for some in found.results[serial] for result in some]
    for name, seconds in found.seconds.items():
        pairs = list(zip((result for some in found.results[name] for result in some), expected, strict=True))
        same = sum(ours["label"] == theirs["label"] for ours, theirs in pairs)
        gap = max(abs(ours["score"] - theirs["score"]) for ours, theirs in pairs)
        share = found.seconds[batched] / seconds
        print(f"{name}: {len(claims) / seconds:.2f} claims/s, {share:.0%}. {same} serial verdicts, within {gap:.0e}")


def measure_command(url: str, corpus: Path, claim: str) -> None:
    """The cold run finds its models downloaded and its corpus indexed."""

    def seconds(*options: str) -> float:
        run = partial(subprocess.run, check=True, capture_output=True)
        return statistics.median(timed(run, [*DEREC, "verify", claim, *options])[0] for _ in range(5))

    cold, warm = seconds("--corpus", str(corpus)), seconds("--server", url)
    print(f"derec verify: {cold:.2f} s cold, {warm:.2f} s with --server: {warm / cold:.2f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=["turns", "throughput", "short", "command"])
    arguments = parser.parse_args()
    labelled = fm2(arguments.data)
    cases = sorted(labelled.cases, key=lambda case: case.group)[:CLAIMS]
    claims = [case.claim for case in random.Random(0).sample(cases, len(cases))]
    short = [{"claim": case.claim, "documents": case.gold[:1]} for case in cases]
    titles = {case.group for case in cases}
    with tempfile.TemporaryDirectory() as folder:
        articles, corpus = Path(folder, "articles.jsonl"), Path(folder, "index")
        articles.write_text("\n".join(json.dumps(own) for own in labelled.documents if own["title"] in titles))
        print(f"{len(derec_pipeline.EvidenceIndex.build(articles, corpus)):,} sentences")
        with serving(corpus) as url:
            parts = {
                "turns": partial(measure_turns, url, claims),
                "throughput": partial(measure_throughput, url, corpus, claims),
                "short": partial(measure_throughput, url, corpus, short),
                "command": partial(measure_command, url, corpus, claims[0]),
            }
            for name in arguments.only or parts:
                print(f"\n{name}")
                parts[name]()


if __name__ == "__main__":
    main()
