"""Record what a release stores and accepts, for test_released.py.

    python tests/released/record.py CHECKOUT tests/released/COMMIT.tar.xz

CHECKOUT is a checkout of that release. Its code writes everything, with the tiny models of the tests.
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

ROOT = Path("/tmp/derec-released")  # stored things name local models by path, and the test puts its own in this place
COMMANDS = "verify index dataset train train-retriever evaluate calibrate reproduce push serve".split()  # noqa: SIM905
CHECKPOINTS = ("trained", "calibrated", "saved", "published")


def command_parser(main, command):
    """The parser to which `derec COMMAND` hands its arguments."""
    with patch.object(argparse.ArgumentParser, "print_help", autospec=True) as shown, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return shown.call_args.args[0]


def describe_arguments(parser):
    """What each flag means. A positional argument goes by its place."""
    positional = [action for action in parser._actions if not action.option_strings]
    spellings = {str(place): action for place, action in enumerate(positional)}
    spellings |= parser._option_string_actions
    return {
        spelling: {
            "name": action.dest,
            "values": action.nargs,
            "default": str(action.default),
            "choices": list(action.choices or []),
            "required": action.required,
        }
        for spelling, action in spellings.items()
    }


def write_inputs(tiny):
    tiny.save_classifier(ROOT / "nli")
    tiny.save_embedder(ROOT / "embedder")
    shutil.rmtree(ROOT / "embedder/bare")
    Path("articles.jsonl").write_text("\n".join(map(json.dumps, tiny.DOCUMENTS)))
    labels, splits = ["supported", "refuted", "not-enough-evidence"], ["train", "validation", "test", "train"]
    rows = [f"It is {word}.,{labels[n % 3]},{splits[n % 4]}" for n, word in enumerate(tiny.WORDS)]
    Path("claims.csv").write_text("\n".join(["claim,label,split", *rows]))


def record():
    import tiny

    from derec_pipeline import EvidenceIndex, load
    from derec_pipeline.cli import main

    def derec(command):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main(command.split()) == 0
        return printed.getvalue()

    write_inputs(tiny)
    derec("index articles.jsonl -o index --embedder embedder")
    derec("index articles.jsonl -o approximate --embedder embedder --search approximate")
    derec("dataset claims.csv --corpus articles.jsonl -o dataset --embedder embedder -k 4 --embedding --save-index")
    derec("train dataset -o trained --model nli --epochs 1 --learning-rate 0.003 --corpus index")
    metrics = json.loads(derec("evaluate dataset --model trained --json"))
    derec("calibrate dataset --split train --model trained -o calibrated --accuracy 0.3")
    load("nli", corpus="index", top_k=3, threshold=0.5).save_pretrained("saved")
    derec("push trained me/published --dry-run published")
    expected = {
        "claims": tiny.CLAIMS,
        "documents": tiny.DOCUMENTS,
        "hits": EvidenceIndex.open("index").search(tiny.CLAIMS, 20),
        "scores": metrics["scores"],
        "results": {name: load(name)(tiny.CLAIMS) for name in CHECKPOINTS},
        "arguments": {command: describe_arguments(command_parser(main, command)) for command in COMMANDS},
    }
    Path("expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    checkout, archive = (Path(argument).absolute() for argument in sys.argv[1:])
    sys.path[:0] = [str(checkout), str(checkout / "tests")]
    ROOT.mkdir()
    os.chdir(ROOT)
    os.environ["HF_HOME"] = str(ROOT / ".cache")
    record()
    shutil.rmtree(".cache")
    with tarfile.open(archive, "w:xz") as file:
        file.add(".")
    shutil.rmtree(ROOT)
