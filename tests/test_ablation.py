"""`derec ablate`, what `derec reproduce` adds to a seed's score, and the embedder's attention and device."""

import json
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import raw
import tiny
import torch
import transformers
from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer

from derec_pipeline.data.benchmarks import read_benchmark
from derec_pipeline.data.build import build_dataset
from derec_pipeline.data.download import open_files
from derec_pipeline.data.loading import EvidenceDataset, evidence_texts, load_evidence_dataset
from derec_pipeline.data.retrieval import Retrieval
from derec_pipeline.evaluation import metric
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.presets import PRESETS
from derec_pipeline.reproduce import stages
from derec_pipeline.reproduce.ablation.evidence import VariedEvidence
from derec_pipeline.reproduce.ablation.keywords import Keywords
from derec_pipeline.reproduce.ablation.recall import read_gold
from derec_pipeline.reproduce.ablation.variants import as_variant
from derec_pipeline.reproduce.memory import peak_memory
from derec_pipeline.reproduce.recipes import RECIPES, Experiment
from derec_pipeline.reproduce.runs import run_digest
from derec_pipeline.reproduce.shuffling import with_shuffled_evidence
from derec_pipeline.training.learner import Learner
from derec_pipeline.training.retriever import RetrieverSettings, train_retriever
from derec_pipeline.training.settings import RunOptions, TrainingSettings


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(metric, "RESAMPLES", 20)


def varied(config="tiny"):
    return VariedEvidence(load_evidence_dataset("out", config), "out", ["test"], "cpu", 0)


def found(evidence, row):
    return [row["evidence"] for row in evidence.dataset(as_variant(row)).splits["test"]]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_one_table_compares_every_row_and_leaves_the_dataset_alone(derec, build, trained, embedded, cache):
    records = raw.records()
    build(raw.write_rawfc(records), "-k", 2)
    shutil.rmtree(cache / "derec")
    embedded.clear()
    before = contents("out")
    code, table, said = derec("ablate", "out", "--model", trained, "-o", "results")
    assert code == 0, said
    results = json.loads(Path("results/ablation.json").read_text())
    rows = {row["row"]: row for row in results["rows"]}
    given = {name: row["sentences"]["given"] for name, row in rows.items() if name != "bm25"}
    assert given == {
        "own": 2,
        "k=1": 1,
        "k=3": 3,
        "k=4": 4,
        "k=5": 5,
        "dim=16": 2,
        "dim=4": 2,
        "shuffled": 2,
        "none": 0,
    }
    assert rows["k=5"]["sentences"]["read"] == 5
    assert (rows["none"]["recall"]["sentences"], rows["k=5"]["recall"]["claims"]) == (0, 2)
    assert all(text in table for text in ("BM25", "Baseline: claim-only", "Recall", "not the full RAWFC"))
    assert len(embedded) == len(set(embedded)) == 12  # the test split's sentences, once
    assert contents("out") == before

    options = ["--model", trained, "--rows", "k=2,k=900", "--json"]
    _, same, every = json.loads(derec("ablate", "out", *options)[1])["rows"]
    assert same["difference"] == {"f1": 0, "interval": [0, 0]}
    assert (every["sentences"]["given"], every["recall"]["sentences"]) == (12, 1)
    assert len(embedded) == 12


@pytest.mark.parametrize("scope", ["split", "claim"])
def test_rows_search_as_a_build_would_within_its_scope(build, embedder, scope):
    records = raw.records()
    records["test"][0]["claim"] = "the zebras"
    records["test"][0]["reports"].append(raw.report(["a zebra is grey ."] * 2))
    records["test"][1]["reports"].append(raw.report(["the other zebra is grey too ."]))
    for k, name in ((2, "tiny"), (5, "deep")):
        build(raw.write_rawfc(records), "-k", k, "--scope", scope, name=name)
    with varied() as evidence:
        assert found(evidence, "k=5") == [row["evidence"] for row in raw.rows("deep")["test"]]
        assert found(evidence, "dim=32") == tiny.approximately(found(evidence, "own"))
        zebras = [item["text"] for item in found(evidence, "bm25")[0]]
        short = found(evidence, "dim=3")[0]
    assert zebras == ["a zebra is grey .", "the other zebra is grey too ."][: 2 if scope == "split" else 1]

    searched = records["test"][: None if scope == "split" else 1]
    texts = sorted(
        {item["sent"] for record in searched for report in record["reports"] for item in report["tokenized"]}
    )
    model = Embedder(embedder)
    vectors, query = model.embed_passages(texts), model.embed_claims(["the zebras"])[0]
    best = np.argsort(-(vectors[:, :3] @ query[:3]) / np.linalg.norm(vectors[:, :3], axis=1))[:2]
    assert [(item["text"], item["score"]) for item in short] == [
        (texts[number], pytest.approx(vectors[number] @ query, abs=1e-4)) for number in best
    ]


def test_keywords_are_found_in_unspaced_text_and_none_in_wordless_text():
    assert (Keywords(["大桥于一九三二年开通", "图书馆"], "zh").scores("大桥开通了") > 0).tolist() == [True, False]
    assert Keywords(["...", "the"], "en").scores("the bridge").tolist() == [0, 0]


def test_recall_is_withheld_where_every_sentence_is_marked(build):
    records = raw.records()
    for report in (report for record in records["test"] for report in record["reports"]):
        report["tokenized"] = [item | {"is_evidence": 1} for item in report["tokenized"]]
    build(raw.write_rawfc(records))
    kept = varied().kept
    gold = read_gold(kept, "test", None)
    assert gold.recall(raw.rows()["test"]) is None
    assert "every sentence" in gold.remark
    assert read_gold(kept, "train", None).recall(raw.rows()["train"])["claims"] == 5


def test_each_row_trains_with_the_recorded_settings_and_is_reused(derec, train, learnable, monkeypatch):
    assert train("--epochs", 1, "--batch-size", 33, "--seed", 7)[0] == 0
    before = contents(learnable)
    command = ["ablate", learnable, "--model", "run", "--train", "-o", "results", "--rows", "k=1", "--json"]
    code, out, said = derec(*command)
    assert code == 0, said
    checkpoints = ["run", *(row["model"] for row in json.loads(out)["rows"])]
    given, own, deeper = (json.loads(Path(folder, "config.json").read_text())["derec"] for folder in checkpoints)
    assert own["training"] == given["training"]
    assert (deeper["top_k"], deeper["training"]["seed"]) == (1, 7)
    assert deeper["training"]["data"] != own["training"]["data"]
    assert contents(learnable) == before
    monkeypatch.setattr(Learner, "step", None)
    assert derec(*command)[1] == out


def test_what_cannot_be_done_is_refused_before_any_row(derec, learnable, nli):
    Path("ablation.json").write_text("mine")
    for options, remedy in {
        ("--rows", "k=0"): "k=20,dim=128",
        ("--rows", "dim=33"): "32 dimensions",
        ("--train",): "--output",
        ("--train", "-o", "results"): "derec train",
        ("--gold-column", "proof"): "--gold-column",
        ("-o", "."): "another folder",
    }.items():
        code, _, said = derec("ablate", learnable, "--model", nli, *options)
        assert (code, len(said.splitlines()), remedy in said) == (2, 1, True), said


def test_shuffling_is_seeded_and_gives_no_claim_its_own_or_its_copys_evidence():
    rows = [{"claim": claim, "evidence": [claim]} for claim in "abcdea"]
    draws = [[evidence_texts(row) for row in with_shuffled_evidence(rows, seed)] for seed in (0, 0, 1, 2, 3)]
    assert draws[0] == draws[1] != draws[2]
    assert all(row["evidence"] != texts for draw in draws for row, texts in zip(rows, draw, strict=True))


def test_a_run_keeps_its_released_name_until_a_newer_setting_is_changed():
    @dataclass(frozen=True)
    class Newer(TrainingSettings):
        newest: int = 0

    dataset = EvidenceDataset(["a"], {"train": [{"claim": "c", "label": 0, "evidence": ["e"]}]}, {})
    assert run_digest(Newer("m"), dataset) == "fff37092710914f0" != run_digest(Newer("m", newest=1), dataset)


def test_peak_memory_is_in_bytes_on_every_system(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(resource, "getrusage", lambda _: SimpleNamespace(ru_maxrss=2))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(peak_wset=3))
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda device: 4 + device.index)
    for system, device, expected in [
        ("linux", "cuda:1", {"host": 2_048, "gpu": 5}),
        ("darwin", "mps", {"host": 2}),
        ("win32", "cpu", {"host": 3}),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", system)
            assert peak_memory(torch.device(device)) == expected


def test_qwen_is_causal_as_the_authors_load_it_and_shares_no_vectors(tmp_path, monkeypatch):
    tokenizer = transformers.Qwen2Tokenizer(vocab=tiny.byte_vocabulary(["<|endoftext|>"]), merges=[])
    options = {"architecture": "qwen2", "tokenizer": tokenizer, "num_key_value_heads": 2, "is_causal": False}
    folder = tiny.save_embedder(tmp_path / "qwen", **options)
    monkeypatch.setitem(PRESETS, "qwen", replace(PRESETS["qwen"], model=folder))
    source = raw.write_rawfc({"test": raw.records()["test"]}, tmp_path / "raw")
    experiment = Experiment("qwen", RECIPES["qwen"], True, [0], RunOptions())
    accelerator = SimpleNamespace(device=torch.device("cpu"), mixed_precision="no")

    with open_files(source) as files:
        both_ways, causal = (read_benchmark(files, "raw", None, False) for _ in range(2))
        build_dataset(both_ways, tmp_path / "earlier", "qwen", Retrieval(keep_repeats=True, prompts=False))
        built, stage = stages._dataset(causal, files, tmp_path, experiment, accelerator, print)
    row = load_evidence_dataset(str(built)).splits["test"][0]
    model = transformers.AutoModel.from_pretrained(folder, is_causal=True)

    def vector(text):
        ids = torch.tensor([[*tokenizer(text.strip()).input_ids, tokenizer.eos_token_id]])
        return torch.nn.functional.normalize(model(ids).last_hidden_state[0, -1].detach(), dim=0).numpy()

    np.testing.assert_allclose(row["embedding"], vector(row["claim"]), atol=1e-5)
    best = row["evidence"][0]
    assert best["score"] == pytest.approx(vector(best["text"]) @ vector(row["claim"]), abs=1e-4)
    assert not stage["cached"]


def test_the_retriever_trains_on_the_gpu_that_it_was_given_and_no_other(embedder, tmp_path, monkeypatch):
    """Torch is told that there are two GPUs, and the moves that the trainer asks for are recorded instead of made."""
    model, second = Embedder(embedder, "cpu"), torch.device("cuda:1")
    assert model.model
    used, seen = [], {}

    def look(trainer):
        seen.update(batch=trainer.args.train_batch_size, wrapped=trainer._wrap_model(trainer.model))
        used.extend([trainer.args.device, trainer.accelerator.device])

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", used.append)
    monkeypatch.setattr(SentenceTransformer, "device", second)
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, device: used.append(device) or self)
    monkeypatch.setattr(torch.nn, "DataParallel", type("DataParallel", (), {"__init__": lambda *_: None}))
    monkeypatch.setattr(SentenceTransformerTrainer, "train", look)
    train_retriever([("a", None, "b"), ("c", None, "d")], model, tmp_path / "tuned", RetrieverSettings(batch_size=2))
    assert set(used) == {second}
    assert seen == {"batch": 2, "wrapped": model.model}
