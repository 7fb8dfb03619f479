"""Write a file so that a kill leaves the old one or the new one, and name things after their content."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def put(file: Path, target: Path) -> None:
    """Replace `target` in one step, with a file that has reached the disk."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)


def write_whole(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}")
    partial.write_bytes(content.encode() if isinstance(content, str) else content)
    put(partial, path)


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value, indent=2) + "\n")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def head_digest(model: Any) -> str:
    """Tells these weights from others, whatever precision they were loaded in."""
    return digest([p for p in model.parameters() if p.ndim == 2][-1].detach().bfloat16().tolist())
