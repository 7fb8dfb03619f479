"""Configs side by side, the card, rebuilding and interrupted builds."""

import runpy
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import raw
from datasets import get_dataset_config_names, load_dataset
from forked import exit_code, start_derec
from huggingface_hub import DatasetCard
from tiny import approximately

from derec_pipeline import EvidenceIndex
from derec_pipeline.data import benchmarks, folder
from derec_pipeline.inference.embedder import Embedder

SCRIPTS = Path(__file__).parent.parent / "dataset_scripts"


def test_a_script_builds_what_loads_without_our_package(tmp_path, embedder, offline_stranger, monkeypatch):
    monkeypatch.chdir(tmp_path)
    raw.write_liar_raw(raw.records(["true"]), tmp_path / "both" / "LIAR-RAW")
    raw.write_rawfc(raw.records(sizes=(2, 2, 2)), tmp_path / "both" / "RAWFC")
    reader = """
from datasets import load_dataset
answer = [len(load_dataset(path)["train"]), len(list(load_dataset(path, streaming=True)["train"])[0]["evidence"])]
"""
    for script, expected in (("rawfc", [2, 6]), ("liar_raw", [6, 10])):
        monkeypatch.setattr(sys, "argv", [script, "both", "--output", script, "--embedder", embedder])
        with pytest.raises(SystemExit, match=r"^0$"):
            runpy.run_path(str(SCRIPTS / f"{script}.py"), run_name="__main__")
        assert offline_stranger(reader, path=tmp_path / script)[0] == expected


def test_each_setting_is_a_config_and_embeds_nothing_again(build, embedder, embedded):
    build(raw.write_rawfc(raw.records()), name=None)
    name = Path(embedder).name
    first, count = raw.rows(name), len(embedded)
    build("raw", "-k", 2, "--scope", "claim", name=None)
    assert get_dataset_config_names("out") == [name, f"{name}-k2-own-reports", "reports"]
    assert raw.rows(name) == raw.rows(None) == first
    assert len(raw.rows(f"{name}-k2-own-reports")["test"][0]["evidence"]) == 2
    assert len(embedded) == count == 54


def test_a_rebuild_is_seen_by_the_next_load(build):
    records = raw.records()
    build(raw.write_rawfc(records), "--save-index", "test")
    before, reports, files = raw.rows(), raw.rows("reports"), list(Path("out").rglob("*.parquet"))
    Path("out/README.md").write_text(raw.card().replace("---\n", "---\nlicense: other\n", 1) + "My notes.\n")
    records["test"][0]["reports"] = [raw.report([records["test"][0]["claim"]])]
    build(raw.write_rawfc(records))
    assert raw.rows()["test"][0]["evidence"][0]["text"] == records["test"][0]["claim"]
    assert raw.rows()["train"] == before["train"]
    assert len(raw.rows("reports")["test"]) == len(reports["test"]) - 1
    assert len(list(Path("out").rglob("*.parquet"))) == len(files)
    assert len(EvidenceIndex.open("out/indexes/tiny/test")) == 7
    card = DatasetCard.load("out/README.md")
    assert (card.data.license, card.text.count("My notes.")) == ("other", 1)


def test_a_config_from_other_data_is_flagged_until_it_is_built_again(build):
    build(raw.write_rawfc(raw.records()))
    assert "other data, so build them again: ['tiny']" in build(raw.write_rawfc(raw.records(seed=1)), name="new")
    assert raw.card().count("built from other data") == 1
    build("raw")
    assert "other data" not in raw.card()


def test_counts_that_are_not_the_papers_are_flagged(build, monkeypatch):
    said = build(raw.write_rawfc(raw.records()))
    for text in (said, raw.card()):
        assert "not the full RAWFC benchmark" in text
        assert "6 / 3 / 3 claims where the paper has 1,612 / 200 / 200" in text
    counts = {"claims": (6, 3, 3), "reports": (10, 4, 4), "sentences": (30, 12, 12)}
    monkeypatch.setitem(benchmarks.BENCHMARKS, "rawfc", replace(benchmarks.BENCHMARKS["rawfc"], counts=counts))
    assert "not the full" not in build("raw") + raw.card()
    assert "Yang" in raw.card()
    Path("raw/test/0000.json").write_text("{}")
    assert "6 / 3 / 2 claims" in build("raw", "--skip-malformed")


def test_a_dataset_can_be_the_source_of_another_config(build):
    build(raw.write_rawfc(raw.records()), "--scope", "claim", "-k", 3)
    Path("raw").rename("gone")
    said = build("out", "--scope", "claim", "-k", 3, name="again")
    assert raw.rows("again") == raw.rows()
    assert "not the full RAWFC" in said
    assert "other data" not in said


def test_a_killed_build_does_not_load_and_resumes_without_embedding_again(build, embedder, embedded, monkeypatch):
    raw.write_rawfc(raw.records())
    script = """
import os, signal
from derec_pipeline.inference import embedder, index_update
index_update._WORK_PER_COMMIT = 0
index_update._PASSAGES_PER_COMMIT, calls, embed = 4, [], embedder.Embedder.embed_passages
def dying(self, passages):
    calls.extend(passages)
    return embed(self, passages) if len(calls) <= 30 + 4 else os.kill(os.getpid(), signal.SIGKILL)
embedder.Embedder.embed_passages = dying
"""
    assert exit_code(start_derec(["dataset", "raw", "-o", "out", "--embedder", embedder], script)) == -signal.SIGKILL
    with pytest.raises(FileNotFoundError):
        load_dataset("out")
    claims, embed = [], Embedder.embed_claims
    monkeypatch.setattr(Embedder, "embed_claims", lambda self, texts: claims.extend(texts) or embed(self, texts))
    build("raw")
    assert len(embedded) == 54 - 30 - 4
    assert len(claims) == 1 + 6 + 3 + 3  # the fingerprint, the scale of similarity, validation and test
    resumed = raw.rows()
    build(raw.write_rawfc(raw.records(), "fresh"))
    assert raw.rows() == approximately(resumed)


@pytest.mark.parametrize("rebuilding", [False, True])
def test_stopping_at_any_step_of_the_commit_leaves_what_was_there(build, derec, embedder, monkeypatch, rebuilding):
    if rebuilding:
        build(raw.write_rawfc(raw.records(seed=1)))
    before = rebuilding and raw.rows()
    raw.write_rawfc(raw.records())
    put = folder.put
    for allowed in range(6):
        steps = iter(range(allowed))

        def stopping(*arguments, steps=steps):
            if next(steps, None) is None:
                raise KeyboardInterrupt
            put(*arguments)

        monkeypatch.setattr(folder, "put", stopping)
        assert derec("dataset", "raw", "-o", "out", "--embedder", embedder, "--name", "tiny")[0] == 130
        if rebuilding:
            assert raw.rows() == before
        else:
            with pytest.raises(FileNotFoundError):
                load_dataset("out")
    monkeypatch.setattr(folder, "put", put)
    build("raw")
    assert raw.rows() != before
    assert len(list(Path("out").rglob("*.parquet"))) == 6


def test_other_peoples_files_and_other_datasets_are_not_overwritten(build, derec, other_embedder, embedder):
    build(raw.write_rawfc(raw.records()), name=None)
    card = raw.card()
    Path("notes").mkdir()
    Path("notes/README.md").write_text("Mine.")
    namesake = Path("models", Path(embedder).name)
    namesake.parent.mkdir()
    namesake.symlink_to(other_embedder)
    for arguments, message in [
        (["raw", "-o", "notes"], "is not a DeReC dataset"),
        (["raw", "-o", "raw"], "is not a DeReC dataset"),
        ([raw.write_liar_raw(raw.records(["true"]), "liar"), "-o", "out"], "holds the dataset RAWFC, not LIAR-RAW"),
        (["raw", "-o", "out", "--embedder", namesake], "give --name"),
        (["raw", "-o", "out", "--name", "reports"], "cannot be named"),
        (["raw", "-o", "out", "--name", "../up"], "cannot be named"),
    ]:
        code, _, said = derec("dataset", *arguments)
        assert (code, said.count("\n")) == (2, 1)
        assert message in said
    assert (raw.card(), Path("notes/README.md").read_text()) == (card, "Mine.")
    Path("out/README.md").write_text(card.replace("format: 1", "format: 2"))
    assert "upgrade" in derec("dataset", "raw", "-o", "out")[2]
