"""What users stored with a release, and the flags that they wrote down. `released/record.py` makes the archives.

Later releases may change the default model's verdicts, and may add keys and flags. They may change nothing here.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from datasets import load_dataset
from released.record import CHECKPOINTS, COMMANDS, ROOT, command_parser, describe_arguments
from tiny import approximately
from transformers import pipeline

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.cli import main

ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.partition(".")[0])
def expected(request, tmp_path, monkeypatch):
    """Unpack a release's files into the working folder, as if it had written them there."""
    monkeypatch.chdir(tmp_path)
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")
    for path in [*tmp_path.rglob("config.json"), *tmp_path.rglob("README.md")]:
        path.write_text(path.read_text().replace(str(ROOT), str(tmp_path)))
    for path in tmp_path.rglob("index.sqlite"):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE meta SET value = replace(value, ?, ?)", [str(ROOT), str(tmp_path)])
    return json.loads(Path("expected.json").read_text())


def assert_keeps(found, released):
    """Everything in `released` is in `found` too, but for float noise. Only new keys may have been added."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_keeps(found[key], value)
    elif isinstance(released, list):
        for pair in zip(found, released, strict=True):
            assert_keeps(*pair)
    else:
        assert found == approximately(released)


@pytest.mark.parametrize("path", ["index", "approximate", "dataset/indexes/embedder-k4/corpus", "saved/derec-corpus"])
def test_a_released_index_opens_whole_and_takes_changes(expected, path, embedded):
    index = EvidenceIndex.open(path)
    assert_keeps(index.search(expected["claims"], 20), expected["hits"])
    for document in expected["documents"]:
        assert index.document(document["source"]) == document["text"]
    index.add([*expected["documents"], "It sank."])
    assert embedded == ["It sank."]
    assert index.search("It sank.")[0]["text"] == "It sank."


@pytest.mark.parametrize("path", ["index", "approximate"])
def test_a_released_index_is_filtered_unchanged_and_takes_dates(expected, path, embedded):
    stored, first = Path(path, "index.sqlite").read_bytes(), expected["documents"][0]
    index = EvidenceIndex.open(path)
    with pytest.warns(UserWarning, match="No document matches"):
        assert index.search("It is.", after="1900") == []
    assert {item["source"] for item in index.search("It is.", where={"source": first["source"]})} == {first["source"]}
    assert Path(path, "index.sqlite").read_bytes() == stored
    index.add([first | {"date": "2024-05-01"}])
    assert ({item["source"] for item in index.search("It is.", after="1900")}, embedded) == ({first["source"]}, [])


def test_a_released_dataset_is_evaluated_trained_on_and_extended(expected, derec):
    rows = load_dataset("dataset")["test"].to_list()
    printed = derec("evaluate", "dataset", "--model", "trained", "--json")[1]
    assert_keeps(json.loads(printed)["scores"], expected["scores"])
    assert derec("train", "dataset", "-o", "again", "--model", "trained", "--epochs", 1)[0] == 0
    assert derec("dataset", "dataset", "-o", "dataset", "--embedder", "embedder", "-k", 4, "--name", "new")[0] == 0
    assert load_dataset("dataset")["test"].to_list() == rows
    assert_keeps(list(load_dataset("dataset", "new")["test"]["evidence"]), [row["evidence"] for row in rows])


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_released_checkpoint_keeps_its_results_even_when_saved_again(expected, name):
    verify = load(name)
    assert_keeps(verify(expected["claims"]), expected["results"][name])
    verify.save_pretrained("again")
    assert_keeps(load("again")(expected["claims"]), expected["results"][name])


def test_a_released_checkpoint_is_published_with_its_evaluation(expected, derec):
    assert derec("push", "trained", "me/again", "--dry-run", "again")[0] == 0
    assert "Baseline: claim-only" in Path("again/README.md").read_text()


def test_released_code_in_a_checkpoint_hands_over_to_the_package(expected, remote_code):
    verify = pipeline("derec-fact-verification", model="published", corpus="articles.jsonl", trust_remote_code=True)
    assert_keeps(verify(expected["claims"]), expected["results"]["published"])


def test_released_code_in_a_checkpoint_runs_without_the_package(expected, stranger, tmp_path):
    code = """
from transformers import pipeline
verify = pipeline("derec-fact-verification", model=model, trust_remote_code=True)
answer = [type(verify).__module__, verify(claims)]
"""
    for name in ("saved", "published"):
        (module, results), _ = stranger(code, model=tmp_path / name, claims=expected["claims"])
        assert module.startswith("transformers_modules.")
        assert_keeps(results, expected["results"][name])


def test_released_flags_keep_their_meaning(expected):
    for command in COMMANDS:
        today = describe_arguments(command_parser(main, command))
        released = expected["arguments"][command]
        for spelling, was in released.items():
            if spelling not in today:  # the record holds abbreviations too
                assert any(flag.startswith(spelling) and own["name"] == was["name"] for flag, own in today.items())
                continue
            now = today[spelling]
            assert (now["name"], now["values"], now["default"]) == (was["name"], was["values"], was["default"])
            assert set(was["choices"]) <= set(now["choices"])
        required = [{own["name"] for own in arguments.values() if own["required"]} for arguments in (today, released)]
        assert required[0] <= required[1]
