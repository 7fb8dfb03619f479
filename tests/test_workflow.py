"""`build_dataset`, `train`, `evaluate` and `calibrate` in Python."""

import inspect
import json
import os
import runpy
import socket
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest
import tiny
import torch
from accelerate import Accelerator
from huggingface_hub import constants, hf_api
from released.record import command_parser
from stand_in_hub import TOKEN
from transformers.utils import logging

import derec_pipeline
from derec_pipeline import build_dataset, calibrate, evaluate, load
from derec_pipeline.cli import main
from derec_pipeline.data.loading import load_evidence_dataset
from derec_pipeline.evaluation import metric
from derec_pipeline.inference import presets
from derec_pipeline.inference.errors import InputError
from derec_pipeline.training.settings import RunOptions, TrainingSettings

ROOT = Path(__file__).parent.parent
CLAIMS, ARTICLES = ROOT / "examples/labelled-claims.csv", ROOT / "examples/articles"
COMMANDS = {"dataset": "build_dataset", "train": "train", "evaluate": "evaluate", "calibrate": "calibrate"}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def quick_and_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(metric, "RESAMPLES", 5)


@pytest.fixture(autouse=True)
def no_uploads(hub, monkeypatch):
    """In place of the usual ban: these tests can reach the stand-in Hub, and nothing else."""
    resolve = socket.getaddrinfo

    def only_the_stand_in(host, port, *others, **options):
        if (host, port) != hub.server_address:
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, port, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)


@pytest.fixture(scope="module")
def configs(tmp_path_factory, embedder):
    """Two configs of one dataset, by their k. Each split has twelve claims or more."""
    folder = tmp_path_factory.mktemp("configs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(folder / "cache"))
        options = {"corpus": ARTICLES, "embedder": embedder, "shares": [2, 1, 1], "embedding": True}
        return {k: build_dataset(CLAIMS, folder / "data", top_k=k, **options) for k in (1, 3)}


def test_the_example_goes_from_claims_to_a_published_model(hub, nli, embedder, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(presets, "DEFAULT_MODEL", nli)
    monkeypatch.setitem(presets.PRESETS, "minilm", replace(presets.PRESETS["minilm"], model=embedder))
    monkeypatch.setattr(presets, "DEFAULT_EMBEDDER", embedder)
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    settings = {"ENDPOINT": hub.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_DISABLE_XET": True}
    for name, value in (settings | {"HF_HUB_OFFLINE": False, "HF_HUB_CACHE": str(tmp_path / "hub")}).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # or its client would keep the stand-in's address
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr(sys, "argv", ["example", "me/example"])
    script = ROOT / "examples/claims_to_model.py"
    model = runpy.run_path(str(script))["model"]

    printed = capsys.readouterr().out.splitlines()
    assert printed[0].startswith("labelled-claims (") and "test: 12 claims" in printed[0]  # only its own prints
    assert printed[-1] == f"{hub.url}/me/example"
    repository = hub.repositories["model", "me/example"]
    record = json.loads(repository["files"]["config.json"])["derec"]
    assert (repository["private"], record["top_k"], record["calibration"]["accuracy"]) == (True, 5, 0.9)
    assert record["training"]["best_epoch"] == model.best_epoch
    assert "claim-only" in repository["files"]["README.md"].decode()
    assert script.read_text().rpartition("\n\n")[2] in (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_a_function_takes_what_its_command_takes(command, name):
    flags = {action.dest: action.default for action in command_parser(main, command)._actions}
    parameters = inspect.signature(getattr(derec_pipeline, name)).parameters
    assert parameters.keys() - {"progress"} == flags.keys() - {"help", "json"}
    for flag in parameters.keys() & flags.keys():
        assert flags[flag] in (None, parameters[flag].default)


def test_every_setting_of_training_is_a_keyword():
    names = {field.name for kind in (TrainingSettings, RunOptions) for field in fields(kind)}
    assert names - inspect.signature(derec_pipeline.train).parameters.keys() == {"revision"}


@pytest.mark.parametrize(
    ("name", "keyword", "value"),
    [
        ("train", "epochs", -1),
        ("train", "epochs", "2"),
        ("train", "learning_rate", float("nan")),
        ("train", "warmup", 1),
        ("train", "freeze", True),
        ("train", "overwrite", "no"),
        ("train", "mixed_precision", "fp4"),
        ("train", "label_map", "1=supported"),
        ("build_dataset", "top_k", -1),
        ("build_dataset", "labels", "false,true"),
        ("build_dataset", "shares", (0, 0, 0)),
        ("build_dataset", "save_index", ["tests"]),
        ("build_dataset", "corpus", [{"text": "It is."}]),
        ("evaluate", "dtype", torch.int8),
        ("evaluate", "model", 3),
        ("calibrate", "accuracy", 90),
    ],
)
def test_a_bad_argument_is_named_before_anything_is_read(name, keyword, value):
    with pytest.raises(InputError, match=f"^{keyword} must be .*, not "):
        getattr(derec_pipeline, name)("missing", output="out", **{keyword: value})
    with pytest.raises(TypeError, match=f"{name}.*'{keyword}_'.*it takes .*{keyword}"):
        getattr(derec_pipeline, name)("missing", output="out", **{f"{keyword}_": value})


def test_a_call_takes_the_config_that_it_is_given_and_leaves_the_process_as_it_was(configs, nli):
    theirs, verbosity = Accelerator(cpu=True, mixed_precision="bf16"), logging.get_verbosity()
    logging.set_verbosity_warning()
    lines = []
    options = {"epochs": 1, "batch_size": 24, "seed": None, "device": "cpu:0", "progress": lines.append}
    model = derec_pipeline.train(configs[3], Path("run"), model=Path(nli), mixed_precision="no", **options)
    assert (theirs.mixed_precision, logging.get_verbosity()) == ("bf16", logging.WARNING)
    logging.set_verbosity(verbosity)
    assert "ACCELERATE_TORCH_DEVICE" not in os.environ
    training = json.loads(Path(model, "config.json").read_text())["derec"]["training"]
    assert (training["dataset"]["config"], training["mixed_precision"]) == (configs[3].config, "no")
    assert any(f"{model.validation_f1:.1%}" in line for line in lines)


def test_a_larger_top_k_gets_a_config_that_has_it_or_a_refusal(configs, nli):
    assert load_evidence_dataset(str(configs[1]), top_k=1).about["top_k"] == 1
    assert evaluate(configs[1], model=nli, top_k=2).metrics["run_with"]["most_sentences"] == 2
    for function in (evaluate, calibrate):
        for options in ({"top_k": 4}, {"top_k": 2, "config": configs[1].config}):
            with pytest.raises(InputError, match=f"holds 1 sentences a claim.*built with --top-k {options['top_k']}"):
                function(configs[1], output="out", model=nli, **options)


def test_it_is_said_when_less_is_read_than_was_asked_for(unweighed, embedder):
    rows = [{"claim": f"It is {n}.", "label": n % 2, "evidence": ["It is.", "it " * 600, "It is."]} for n in range(10)]
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = {"model": unweighed, "embedder": embedder, "top_k": 20, "label_map": {1: "supported", 0: "refuted"}}
    expected = [
        "The claims come with at most 3 sentences each, and the model's top k is 20.",
        "The classifier's window holds only 1.0 of a claim's 3.0 sentences on average, so most are never read.",
    ]
    assert evaluate("claims.jsonl", **options).metrics["warnings"] == expected
    with pytest.warns(UserWarning) as caught:
        calibrate("claims.jsonl", "out", **options)
    assert set(expected) <= {str(warning.message) for warning in caught}


def test_a_dataset_gets_the_scores_that_its_corpus_gives_to_users(nli, embedder):
    """Every second sentence needs the one before it, which only the corpus has."""
    Path("articles.txt").write_text("The bridge opened. It is long.\n\nThe library moved. It is open.")
    options = {"corpus": "articles.txt", "embedder": embedder, "top_k": 1}
    dataset = build_dataset(CLAIMS, "data", shares=[2, 1, 1], **options)
    found, verify = evaluate(dataset, model=nli).predictions, load(nli, **options)
    assert any(row["evidence"][0]["text"].startswith("It") for row in found)
    expected = [result["scores"] for result in verify([row["claim"] for row in found])]
    assert [row["scores"] for row in found] == tiny.approximately(expected)
    record = json.loads(Path(calibrate(dataset, "out", model=nli), "config.json").read_text())["derec"]
    assert record["least_similarity"] == verify.verifier.embedder.least_similarity


@pytest.mark.parametrize("function", [evaluate, calibrate])
def test_each_process_of_a_group_runs_on_its_own_device(configs, nli, monkeypatch, function):
    """The device "meta" stands for the GPU that Accelerate gives a process."""

    def stop(verifier, *_):
        raise LookupError(f"{verifier.model.device} {verifier.embedder.model.device}")

    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", "meta")
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr("derec_pipeline.evaluation.evaluate.usable_claims", stop)
    with pytest.raises(LookupError, match="meta meta"):
        function(configs[1], output="out", model=nli)


def test_scores_that_cannot_be_saved_are_still_printed(derec, configs, nli, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("derec_pipeline.workflow.evaluation.write_report", full)
    code, printed, said = derec("evaluate", configs[1], "--model", nli, "-o", "out", "--json")
    assert (code, json.loads(printed)["claims"], said) == (2, 12, "derec: No space left on device\n")
