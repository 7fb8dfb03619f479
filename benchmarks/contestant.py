"""One contestant of quality.py: it reads a job as JSON, and writes a result for each of the job's inputs.

It runs in a process of its own and uses only documented calls, so that it can be a release's code.
"""

import json
import sys
from pathlib import Path

import derec_pipeline


def main() -> None:
    job = json.load(sys.stdin)
    verify = derec_pipeline.load(corpus=job["corpus"], **job["options"])
    inputs = job["inputs"]
    results = verify.check(inputs) if "text" in inputs[0] else verify(inputs, on_error="report")
    Path(sys.argv[1]).write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main()
