import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "imports",
    [
        "import derec_pipeline, transformers.pipelines",
        "import transformers.pipelines, derec_pipeline",
        "import derec_pipeline.inference.pipeline, transformers.pipelines",
    ],
)
def test_the_task_is_registered_in_any_order_of_imports(imports):
    script = f"{imports}; print(*transformers.pipelines.get_supported_tasks())"
    assert "derec-fact-verification" in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_wheel_is_one_typed_package_that_verifies_a_claim(tmp_path, nli, embedder, folder):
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
    assert "It moved. [library.txt]" in subprocess.check_output(
        [sys.executable, *command], cwd=tmp_path, env=environment, text=True
    )


def test_a_checkpoint_is_packaged_by_a_process_that_has_loaded_nothing(tmp_path, nli, embedder):
    command = [ROOT / "push_to_hub.py", nli, "a/b", "--embedder", embedder, "--dry-run", tmp_path / "out"]
    subprocess.run([sys.executable, *command], check=True)
    assert (tmp_path / "out/pipeline.py").is_file()
