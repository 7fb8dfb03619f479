"""One contestant of answer_speed.py. For each line of answers that it reads, it writes a line about checking them.

It runs in a process of its own, so that its memory is its own, and so that it can be a release's code.
"""

import json
import re
import sys
from pathlib import Path

import derec_pipeline

RELEASE, DEFAULT, QUICK = "release", "default", "quick"


def main() -> None:
    verify = derec_pipeline.load(device="cpu", quick=sys.argv[1] == QUICK)
    for line in sys.stdin:
        labels = [report["passed"] for report in verify.check(json.loads(line))]
        (resident,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        print(json.dumps({"labels": labels, "memory": 1_024 * int(resident)}), flush=True)


if __name__ == "__main__":
    main()
