import json
import re
from pathlib import Path

import pytest
import raw
import tiny
from sentence_transformers import SentenceTransformer

from derec_pipeline import load
from derec_pipeline.training.learner import Learner


@pytest.fixture
def reproduce(derec, nli, embedder):
    SentenceTransformer(embedder, prompts={"query": "boat "}).save("prompted")

    def run(*options):
        code, table, said = derec("reproduce", ".", "--model", nli, "--embedder", "prompted", "--epochs", 1, *options)
        assert code == 0, said
        return table, said, json.loads(Path(said.split()[-1]).read_text())

    return run


def test_a_recipe_prints_its_figures_beside_the_papers_and_reuses_finished_stages(reproduce, monkeypatch):
    raw.write_liar_raw(raw.records(["true", "false"]))
    table, _, results = reproduce("--recipe", "qwen", "--seeds", "3,4")
    f1 = [100 * run["metrics"]["scores"]["model"]["f1"] for run in results["runs"]]
    for text in (
        "Seed 4",
        f"{sum(f1) / 2:.1f} (sd",
        "Baseline: claim-only",
        "33.13",
        "224:27",
        "FactLLaMA with knowledge",
        "32.46",
        "1692:23",
        "GB on the host.",
        "not the full LIAR-RAW",
    ):
        assert text in table
    shuffled = sum(50 * run["shuffled"]["f1"] for run in results["runs"])
    assert re.search(rf"Mean with shuffled evidence .* {shuffled:.1f} \(sd [\d.]+\)\n", table)
    assert "not the paper's models" in table
    assert "not the recipe's: epochs 1." in table
    assert "DeReC-nomic" not in table
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", None)
        assert reproduce("--recipe", "qwen", "--seeds", "3,4")[::2] == (table, results)
        Path("reproduction", results["runs"][1]["checkpoint"], ".stage.json").unlink()  # as the first release left it
        table, _, again = reproduce("--recipe", "qwen", "--seeds", "3,4")
        assert again["runs"][1]["shuffled"] == results["runs"][1]["shuffled"]
        assert "memory was not recorded" in table
    assert [
        line.split()[2] for line in reproduce("--recipe", "qwen", "--seeds", "4,5")[1].splitlines() if "Reusing" in line
    ] == ["dataset", "checkpoint"]
    assert "Reusing the checkpoint" not in reproduce("--recipe", "qwen", "--seeds", 3, "--learning-rate", 0.1)[1]
    for spread in (0.1, 0.2):
        tiny.save_classifier("mine", layer_norm_eps=spread)
        assert "Reusing the checkpoint" not in reproduce("--recipe", "qwen", "--model", "mine")[1]
    raw.write_liar_raw(raw.records(["true", "false"], seed=1))
    assert "Reusing" not in reproduce("--recipe", "qwen", "--seeds", 3)[1]


def test_as_authors_switches_the_format_the_prompts_and_the_repeats(reproduce):
    records = raw.records()
    records["test"][0]["reports"] = [raw.report(["it is may ."] * 2)]
    raw.write_rawfc(records)
    found = []
    for options in ([], ["--as-authors"]):
        table, _, results = reproduce(*options)
        run = Path("reproduction", results["runs"][0]["checkpoint"])
        record = load(run).model.config.derec
        evidence = json.loads((run / "evaluation/predictions.jsonl").read_text().splitlines()[0])["evidence"]
        repeats = [item["text"] for item in evidence].count("it is may .")
        found.append((results["as_authors"], record["input_format"], record["embedder"]["query_prompt"], repeats))
        assert "64.61" in table
    assert found == [(False, "paper", "boat ", 1), (True, "authors", "", 2)]


def test_a_joint_run_is_scored_on_the_evidence_of_its_tuned_embedder(reproduce):
    raw.write_rawfc(raw.records())
    table, _, results = reproduce("--recipe", "cpu", "--joint", "--no-probe", "--freeze", 1)
    assert results["runs"][0]["metrics"]["dataset"]["config"].startswith("joint-")
    assert "input format nli" in table


def test_a_wrong_model_is_found_before_anything_is_built(derec):
    assert "Cannot load raw" in derec("reproduce", raw.write_rawfc(raw.records()), "--model", "raw")[2]
    assert not Path("reproduction").exists()


def test_a_download_without_a_test_split_is_refused(derec):
    assert "github.com" in derec("reproduce")[2]
    assert "no validation split" in derec("reproduce", raw.write_rawfc({"train": raw.records()["train"]}))[2]
