"""Write files so that a kill leaves the old one or the new one, and find a place and a name for them."""

import hashlib
import json
import os
from pathlib import Path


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


def is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files, and what macOS adds to an archive."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def is_vacant(folder: Path) -> bool:
    """Whether it does not exist yet, or is a folder with only hidden files."""
    return not folder.exists() or (not folder.is_file() and all(map(is_hidden, os.listdir(folder))))
