import os
import shutil
import subprocess
import sys
import zipfile
from configparser import ConfigParser
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(("platform", "has_faiss"), [("darwin", False), ("linux", True), ("win32", True)])
def test_faiss_is_installed_only_where_it_is_used(platform, has_faiss):
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    lines = "\n".join([setup["options"]["install_requires"], *setup["options.extras_require"].values()]).splitlines()
    machine = {"sys_platform": platform, "platform_machine": "arm64"}
    names = {
        own.name for own in map(Requirement, filter(None, lines)) if not own.marker or own.marker.evaluate(machine)
    }
    assert any("faiss" in name for name in names) == has_faiss


def test_the_task_is_registered_in_any_order_of_imports():
    """Each order gets a fork of one process that has imported the slow libraries, but not the registry or us."""
    orders = [
        "derec_pipeline, transformers.pipelines",
        "transformers.pipelines, derec_pipeline",
        "derec_pipeline.inference.pipeline, transformers.pipelines",
        "derec_pipeline.task, transformers.pipelines",
        "derec_pipeline.inference.checkpoint_saving, transformers.pipelines",
    ]
    script = """
import os, sys, transformers.modeling_utils, transformers.processing_utils
assert not {"transformers.pipelines", "derec_pipeline"} & sys.modules.keys()
for order in sys.argv[1:]:
    if os.fork() == 0:
        exec(f"import {order}")
        task = transformers.pipelines.PIPELINE_REGISTRY.supported_tasks["derec-fact-verification"]
        print(task["impl"].__module__, flush=True)
        os._exit(0)
    os.wait()
"""
    printed = subprocess.check_output([sys.executable, "-c", script, *orders], text=True)
    assert printed.split() == ["derec_pipeline.task"] * len(orders)


def test_the_wheel_is_one_typed_package_that_verifies_a_claim_and_imports_no_more(tmp_path, nli, embedder, folder):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = [path for path in (ROOT / "derec_pipeline").rglob("*.*") if path.suffix != ".pyc"]
    assert names == {path.relative_to(ROOT).as_posix() for path in files}

    command = [
        "-m",
        "derec_pipeline",
        "verify",
        "It moved.",
        "--corpus",
        folder,
        "--model",
        nli,
        "--embedder",
        embedder,
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), os.getenv("PYTHONPATH", "")])}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], cwd=tmp_path, env=environment, text=True, capture_output=True
    )
    assert (done.returncode, "It moved. [library.txt]" in done.stdout) == (0, True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "derec_pipeline.inference.verifier" in imported
    ours = {f"derec_pipeline.{part}" for part in ("cards", "data", "evaluation", "hub", "reproduce", "training", "web")}
    assert imported & (ours | {"evaluate", "fastapi", "matplotlib", "openpyxl"}) == set()


def test_a_checkpoint_is_packaged_by_a_process_that_has_loaded_nothing(tmp_path, nli, embedder):
    command = [ROOT / "push_to_hub.py", nli, "a/b", "--embedder", embedder, "--dry-run", tmp_path / "out"]
    subprocess.run([sys.executable, *command], check=True)
    assert (tmp_path / "out/pipeline.py").is_file()
