"""Runs that are killed, repeated, or spread over processes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
from filelock import FileLock
from forked import exit_code, free_port, start_derec
from safetensors.torch import load_file

from derec_pipeline.checkpoints import writing
from derec_pipeline.training import learner, run_folder

OPTIONS = ["--epochs", "3", "--learning-rate", "1e-3", "--save-every", "0"]


def result(folder):
    history = json.loads(Path(folder, "training.json").read_text())
    return Path(folder, "model.safetensors").read_bytes(), history["epochs"], history["best_epoch"]


def stop_at_call(monkeypatch, owner, name, number):
    calls, original = iter(range(1, 1_000)), getattr(owner, name)

    def stopping(*arguments):
        if next(calls) == number:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(owner, name, stopping)


def test_a_run_killed_while_saving_mid_epoch_ends_where_an_unbroken_one_does(train, learnable, nli):
    script = """
import os, signal, torch
save = torch.save
def dying(state, file):
    save(state, file)
    if state["progress"]["step"] == 8:
        file.truncate(1_000)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = dying
"""
    arguments = ["train", learnable, "-o", "run", "--model", nli, "--device", "cpu", *OPTIONS]
    assert exit_code(start_derec(arguments, script)) == -signal.SIGKILL
    assert not Path("run/config.json").exists()
    assert "unfinished run" in train(model="run", output="other")[2]
    assert "Resuming after step 7 of 15" in train(*OPTIONS)[2]
    train(*OPTIONS, output="unbroken")
    assert result("run") == result("unbroken")


@pytest.mark.parametrize("saves", [1, 6, 7, 18, 19, 21, 23])  # first step, around validation, and publishing
def test_a_run_stopped_at_any_save_resumes_to_the_same_weights(train, monkeypatch, saves):
    options = [*OPTIONS, "--freeze", 1]
    train(*options, output="unbroken")
    stop_at_call(monkeypatch, run_folder, "put", saves)
    monkeypatch.setattr(writing, "put", run_folder.put)
    assert train(*options)[0] == 130
    assert not Path("run/config.json").exists()
    assert train(*options)[0] == 0
    assert result("run") == result("unbroken")


def test_a_run_is_never_overwritten_by_accident(train, monkeypatch, nli):
    def refusal(*options, **settings):
        code, _, said = train(*OPTIONS, *options, **settings)
        assert code == 2
        return said

    train(*OPTIONS)
    finished = result("run")
    assert "holds a finished run" in refusal()
    assert "not a training run" in refusal("--overwrite", output=nli)
    stop_at_call(monkeypatch, learner.Learner, "step", 3)
    assert train(*OPTIONS, "--overwrite", "--seed", 1)[0] == 130
    assert result("run") == finished
    assert "other settings (seed 1)" in refusal()
    with FileLock("run/.lock"):
        assert "Another run is training" in refusal("--seed", 1)
    Path("run/in-progress/state.pt").write_bytes(b"PK")
    assert "damaged" in refusal("--seed", 1)
    assert train(*OPTIONS, "--overwrite", "--seed", 2)[0] == 0
    assert result("run") != finished


def test_two_processes_train_and_evaluate_as_one_does(train, derec, in_two, learnable, tmp_path):
    """33 claims in steps of 8 leave the second process nothing in one step, and 9 and 7 claims do not halve."""

    steady = tiny.save_classifier(tmp_path / "steady", **tiny.NO_DROPOUT)
    options = [*OPTIONS, "--batch-size", "2", "--gradient-accumulation", "4"]
    train(*options, model=steady, output="one")
    launcher = f"-m torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port {free_port()}"
    script = [Path(__file__).parent.parent / "train_accelerate.py", learnable, "-o", "two", "--model", steady]
    subprocess.run([sys.executable, *launcher.split(), *script, *options, "--device", "cpu"], check=True, timeout=300)
    one, two = (load_file(f"{name}/model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert (one["classifier.weight"] - load_file(f"{steady}/model.safetensors")["classifier.weight"]).abs().max() > 2e-3
    assert list(result("two")[1:]) == tiny.approximately(list(result("one")[1:]))

    evaluate = ["evaluate", learnable, "--model", "one", "--json", "-o"]
    alone = json.loads(derec(*evaluate, "alone", "--device", "cpu")[1])
    assert json.loads(in_two(*evaluate, "shared"))["scores"] == alone["scores"]
    rows = [list(map(json.loads, Path(n, "predictions.jsonl").read_text().splitlines())) for n in ("alone", "shared")]
    assert len(rows[1]) == 7
    assert rows[1] == tiny.approximately(rows[0])
