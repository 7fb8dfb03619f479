"""The precision of training on a GPU, under a launcher that says "no" both when it was told to and when it was not."""

from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from accelerate.commands.config import config_args
from accelerate.commands.launch import launch_command, launch_command_parser
from simulated_cuda import simulated_cuda

from derec_pipeline.processes import start_accelerator

LAUNCHERS = ["python bin/accelerate launch", "python bin/accelerate-launch", "python -m accelerate.commands.launch"]


@pytest.fixture
def launch(monkeypatch, tmp_path):
    """Take the environment that Accelerate's launcher makes from these flags, and have it as a parent process."""
    monkeypatch.chdir(tmp_path)
    for module in (config_args.__name__, launch_command.__module__):
        monkeypatch.setattr(f"{module}.default_config_file", str(tmp_path / "default.yaml"))

    def enter(command, environment, quiet):
        monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", environment["ACCELERATE_MIXED_PRECISION"])

    monkeypatch.setattr(f"{launch_command.__module__}._run_subprocess", enter)

    def run(flags="", launcher=LAUNCHERS[0]):
        words = [*flags.split(), "script.py", "--mixed_precision", "no"]  # the script's own flags say nothing
        launch_command(launch_command_parser().parse_args(words))
        commands = [["sh", "wrapper.sh"], [*launcher.split(), *words], ["bash"]]
        parents = [SimpleNamespace(cmdline=command.copy, cwd=Path.cwd) for command in commands]
        monkeypatch.setattr(psutil.Process, "parents", lambda _: parents)

    return run


def precision(asked=None, device=None):
    with simulated_cuda():
        return start_accelerator(device, asked).mixed_precision


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_launcher_that_was_told_nothing_leaves_bf16(launch, launcher):
    launch("--num_processes 1", launcher)
    assert precision() == "bf16"


@pytest.mark.parametrize(
    ("flags", "file", "setting", "expected"),
    [
        ("--mixed_precision no", "unused.yaml", "", "no"),
        ("--mixed-precision=no", "unused.yaml", "", "no"),
        ("", "default.yaml", "mixed_precision: 'no'", "no"),
        ("", "default.yaml", "", "bf16"),
        ("--config_file mine.yaml", "mine.yaml", "mixed_precision: 'no'", "no"),
        ("--config_file mine.yaml", "mine.yaml", "", "bf16"),
    ],
)
def test_what_the_launcher_was_told_is_obeyed(launch, flags, file, setting, expected):
    Path(file).write_text(f"distributed_type: 'NO'\n{setting}")
    launch(flags)
    assert precision() == expected


@pytest.mark.parametrize("options", [{"asked": "no"}, {"device": "cpu"}])
def test_our_own_option_and_a_cpu_keep_float32(launch, options):
    launch()
    assert precision(**options) == "no"


def test_a_variable_that_no_launcher_set_is_obeyed(monkeypatch):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")
    assert precision() == "no"
