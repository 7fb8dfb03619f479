"""Run a checkout's pipeline on a job, and remember the results, so that a stopped benchmark goes on where it was."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from derec_pipeline.inference.corpus import cache_folder

THIS_CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Contestant:
    checkout: Path = THIS_CHECKOUT
    options: Mapping[str, object] = field(default_factory=dict)  # for `load`

    def results(self, inputs: Sequence[Mapping[str, Any]], corpus: object = None) -> list[Any]:
        """Reports for inputs with a "text", and results for those with a "claim"."""
        job = json.dumps({"options": self.options, "corpus": corpus, "inputs": inputs}).encode()
        file = cache_folder("contest") / f"{hashlib.sha256(self._identity + job).hexdigest()}.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            command = [sys.executable, str(Path(__file__).with_name("contestant.py")), str(file)]
            subprocess.run(command, input=job, env=os.environ | {"PYTHONPATH": str(self.checkout)}, check=True)
        results: list[Any] = json.loads(file.read_bytes())
        return results

    @cached_property
    def _identity(self) -> bytes:
        """Of the code and the weights that decide a verdict."""
        folders = [self.checkout / "derec_pipeline/inference", *filter(None, [self.options.get("model")])]
        files = (file for folder in folders for file in sorted(Path(str(folder)).glob("*.*")) if file.is_file())
        return hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)).digest()
