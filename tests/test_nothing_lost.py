"""A file that is in the way is kept, and a run that is stopped or cannot write leaves what was there."""

import errno
import json
import os
import resource
import shutil
import signal
import zipfile
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
import raw
from forked import exit_code, start_derec
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from tiny import CLAIMS, WORDS

from derec_pipeline.evaluation.report import write_report
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.training.learner import Learner


def files(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture
def write(derec, nli):
    """Verify claims that bring their own evidence, so that no embedder is loaded."""

    def run(output, *options, claims=CLAIMS):
        rows = "\n".join(json.dumps({"claim": claim, "evidence": ["It moved."]}) for claim in claims)
        return derec("verify", "--model", nli, "--batch-size", 2, "-o", output, *options, stdin=rows)

    return run


@contextmanager
def at_call(number, action, owner=Classifier, name="logits"):
    """Do something in the middle of a run: by default, before that batch is classified."""
    original, calls = getattr(owner, name), iter(range(1, 1_000))

    def method(*arguments):
        if next(calls) == number:
            action()
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, method)
        yield


def interrupt():
    raise KeyboardInterrupt


@contextmanager
def no_file_over(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.xlsx", "out.html"])
def test_a_users_file_is_kept_and_our_own_is_replaced_without_a_copy(write, output):
    first, second = (output.replace("out", f"out.kept-{number}") for number in (1, 2))
    mine = {output: b"The budget", first: b"Last year's", f".{output}": b"Hidden", f".{output}.unfinished": b"Notes"}
    for name, content in mine.items():
        Path(name).write_bytes(content)
    code, _, said = write(output)
    assert (code, files()) == (0, mine | {second: b"The budget", output: Path(output).read_bytes()})
    assert any(output in line and second in line for line in said.splitlines())
    results = Path(output).read_bytes()
    write(output, claims=CLAIMS[:1])
    assert files().keys() == {*mine, second}
    assert Path(output).read_bytes() not in (results, b"The budget")


def test_annotated_results_are_kept(write):
    write("out.xlsx")
    for number, (name, value) in enumerate([("comment", Comment("Ask", "Ed")), ("fill", PatternFill("solid"))], 1):
        workbook = openpyxl.load_workbook("out.xlsx")
        setattr(workbook.active["A2"], name, value)
        workbook.save("out.xlsx")
        annotated = Path("out.xlsx").read_bytes()
        write("out.xlsx")
        assert files().get(f"out.kept-{number}.xlsx") == annotated


def test_a_kept_copy_among_the_documents_is_no_evidence(write, check, folder):
    for output in ("out.csv", "out.xlsx"):
        write(output, claims=["The moon is cheese."])
        shutil.copy(output, folder)
        write(folder / output, claims=["It is."])
    assert {"out.kept-1.csv", "out.kept-1.xlsx"} <= files(folder).keys()
    assert "cheese" not in check("It is.", "--json", "--top-k", 50)[1]


def test_a_workbook_among_the_documents_is_not_overwritten(check, folder):
    workbook = openpyxl.Workbook()
    workbook.active.append(["The ferry cost 12 million."])
    workbook.save(folder / "costs.xlsx")
    before = files(folder)
    assert "overwrite an input" in check("It is.", "-o", folder / "costs.xlsx")[2]
    assert files(folder) == before


@pytest.mark.parametrize("output", ["out.jsonl", "out.html"])
def test_a_file_that_is_saved_during_the_run_is_kept(write, output):
    with at_call(2, lambda: Path(output).write_text("Mine")):
        write(output)
    assert files().get(output.replace("out", "out.kept-1")) == b"Mine"
    assert all(claim in Path(output).read_text() for claim in CLAIMS[2:])


def test_links_and_permissions_outlast_a_replacement(write):
    Path("private").mkdir()
    real = Path("private/real.html")
    real.write_text("Mine")
    real.chmod(0o640)
    Path("out.html").symlink_to(real)
    Path("backup").hardlink_to(real)
    write("out.html")
    assert Path("out.html").is_symlink()
    assert CLAIMS[-1] in real.read_text()
    assert files("private")["real.kept-1.html"] == files()["backup"] == b"Mine"
    assert {path.stat().st_mode & 0o777 for path in Path("private").iterdir()} == {0o640}


def test_the_longest_name_can_be_written_and_kept(write):
    output = Path("橋" * 83 + ".html")
    output.write_text("Mine")
    assert write(output)[0] == 0
    assert [path.read_text() for path in Path().glob("橋*.kept-1.html")] == ["Mine"]


@pytest.mark.parametrize("output", ["out.csv", "out.html"])
def test_a_pipe_is_written_to_and_stays_a_pipe(write, output):
    os.mkfifo(output)
    with open(os.open(output, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(output)
        assert CLAIMS[-1].encode() in reader.read()
    assert (Path(output).is_fifo(), files()) == (True, {})


def test_in_a_read_only_folder_the_copy_and_the_finished_rows_go_to_the_cache(write, cache, monkeypatch, tmp_path):
    Path("out.csv").write_text("Mine")
    access = os.access  # root may write anywhere, whatever the modes
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).absolute() != tmp_path and access(path, mode))
    with at_call(2, interrupt):
        write("out.csv")
    assert files() == {"out.csv": b"Mine"}
    said = write("out.csv")[2]
    (copy,) = cache.rglob("out.kept-1.csv")
    assert (copy.read_text(), str(copy) in said, "after 2 claims" in said) == ("Mine", True, True)
    assert (list(files()), CLAIMS[-1] in Path("out.csv").read_text(encoding="utf-8")) == (["out.csv"], True)


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_a_stopped_rerun_leaves_the_complete_results_and_carries_on(write, output):
    write(output)
    complete = Path(output).read_bytes()
    with at_call(2, interrupt):
        code, _, said = write(output, claims=CLAIMS[::-1])
    assert (code, Path(output).read_bytes()) == (130, complete)
    assert f"{output} is unchanged" in said
    assert "after 2 claims" in write(output, claims=CLAIMS[::-1])[2]
    assert list(files()) == [output]
    assert Path(output).read_bytes() != complete


def test_a_kill_leaves_a_first_runs_rows_and_a_reruns_earlier_results(derec, nli):
    script = """
import os, signal
from derec_pipeline.inference.classifier import Classifier
logits = iter([Classifier.logits, lambda *_: os.kill(os.getpid(), signal.SIGKILL)])
Classifier.logits = lambda *arguments: next(logits)(*arguments)
"""
    Path("claims.json").write_text(json.dumps([{"claim": claim, "evidence": ["It moved."]} for claim in CLAIMS]))
    command = ["verify", "--claims", "claims.json", "--model", nli, "--batch-size", 2, "-o", "out.jsonl"]
    for rows in (2, 4):
        assert exit_code(start_derec(command, script)) == -signal.SIGKILL
        assert len(Path("out.jsonl").read_text().splitlines()) == rows
        assert "after 2 claims" in derec(*command)[2]
        assert files().keys() == {"claims.json", "out.jsonl"}


@pytest.mark.parametrize("output", ["out.csv", "out.html"])
def test_a_full_disk_names_the_file_and_leaves_it_whole(write, output):
    write(output)
    complete = Path(output).read_bytes()
    with no_file_over(500):
        code, _, said = write(output, claims=CLAIMS[::-1])
    assert (code, said.count("\n"), Path(output).read_bytes()) == (2, 1, complete)
    assert f"Cannot write {output} (File too large)" in said


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("lacking", [100_000, 1])
def test_a_workbook_whose_sheet_finds_no_room_gets_one_line_and_is_never_cut_short(derec, nli, lacking):
    rows = json.dumps([{"claim": "It is.", "evidence": [], "notes": "note " * 6_000}] * 6)
    command = ["verify", "--model", nli, "-o", "out.xlsx"]
    derec(*command, stdin=rows)
    complete = Path("out.xlsx").read_bytes()
    with zipfile.ZipFile("out.xlsx") as package:
        size = package.getinfo("xl/worksheets/sheet1.xml").file_size
    with no_file_over(size - lacking):
        code, _, said = derec(*command, stdin=rows)
    assert (code, said.count("\n"), "Cannot write out.xlsx" in said) == (2, 1, True)
    assert Path("out.xlsx").read_bytes() == complete


def test_a_locked_file_is_named_and_the_results_wait_for_it(write):
    def locked():
        raise PermissionError(errno.EACCES, "Access is denied")

    Path("out.xlsx").write_text("Mine")
    with at_call(1, locked, Path, "replace"):
        code, _, said = write("out.xlsx")
    assert (code, said.count("\n"), "Cannot write out.xlsx" in said) == (2, 1, True)
    assert files().keys() == {"out.xlsx", ".out.xlsx.unfinished"}
    assert "after 4 claims" in write("out.xlsx")[2]


def test_an_evaluation_keeps_a_users_picture_and_notes_and_is_replaced_whole(derec, learnable, trained):
    mine = {"confusion-matrix.png": b"A photo", "metrics.json": b'{"baselines_fitted": 1}', "predictions.jsonl": b"Odd"}
    for name, content in mine.items():
        Path(name).write_bytes(content)
    assert "confusion-matrix.kept-1.png" in derec("evaluate", learnable, "--model", trained, "-o", ".")[2]
    before = files()
    assert {name: before[name.replace(".", ".kept-1.")] for name in mine} == mine
    metrics = json.loads(before["metrics.json"]) | {"split": "other"}
    with pytest.raises(OSError, match="Cannot write predictions"), no_file_over(200_000):
        write_report(Path(), metrics, [{"claim": "It is. " * 40_000}])
    assert files() == before


def test_calibrating_in_place_keeps_a_users_file_and_a_failed_copy_is_named(derec, nli):
    rows = [{"claim": word, "label": number % 2 == 0, "evidence": ["It is."]} for number, word in enumerate(WORDS[:10])]
    Path("claims.json").write_text(json.dumps(rows))
    Path(shutil.copytree(nli, "model"), "calibration.json").write_text('{"mine": 1}')
    command = ["calibrate", "claims.json", "--model", "model", "-o"]
    for accuracy in (0.5, 0.6):
        derec(*command, "model", "--accuracy", accuracy)
    assert [path.read_text() for path in Path("model").glob("*kept*")] == ['{"mine": 1}']
    with no_file_over(20_000):
        code, _, said = derec(*command, "copy")
    assert (code, "Cannot write copy (File too large)" in said) == (2, True)


def test_training_spares_a_users_folder_named_in_progress(train):
    Path("run/in-progress").mkdir(parents=True)
    Path("run/in-progress/draft.txt").write_text("Mine")
    assert "not a training run" in train("--epochs", 1)[2]
    assert files("run/in-progress") == {"draft.txt": b"Mine"}


def test_training_keeps_what_is_put_in_its_folder_meanwhile(train):
    def meddle():
        for name in ("config.json", "in-progress/notes.txt"):
            Path("run", name).write_text("Mine")

    with at_call(1, meddle, Learner, "step"):
        assert train("--epochs", 1)[0] == 0
    assert (files("run").get("config.kept-1.json"), files("run/in-progress")) == (b"Mine", {"notes.txt": b"Mine"})


def test_a_rebuild_keeps_an_edited_card_and_an_edited_table(build):
    build(raw.write_rawfc(raw.records(sizes=(3, 2, 2))))
    Path("out/README.md").write_text(raw.card().replace("---\n", "---\nlicense: other\n", 1) + "My notes.\n")
    assert "kept as" not in build("raw", "-k", 2)
    edited = raw.card().replace("## Columns", "Ask me before you use it.\n\n## Columns")
    Path("out/README.md").write_text(edited)
    next(Path("out/data/tiny").glob("test-*")).write_text("Corrected")
    build("raw")
    assert sorted(path.read_text() for path in Path("out").rglob("*.kept-1.*")) == [edited, "Corrected"]


def test_a_reproduction_keeps_a_users_file_of_its_results_name(derec, nli, embedder):
    Path("reproduction").mkdir()
    Path("reproduction/rawfc-nomic.json").write_text("Mine")
    derec(
        "reproduce",
        raw.write_rawfc(raw.records(sizes=(3, 2, 2))),
        "--model",
        nli,
        "--embedder",
        embedder,
        "--epochs",
        1,
    )
    assert files("reproduction").get("rawfc-nomic.kept-1.json") == b"Mine"


@pytest.mark.parametrize("output", ["out.xlsx", "out.jsonl"])
def test_only_its_owner_can_read_what_a_stopped_run_leaves_beside_a_private_output(write, output):
    Path(output).touch(mode=0o600)
    for _ in range(2):
        with at_call(2, interrupt):
            assert write(output, claims=[*CLAIMS, *WORDS[:4]])[0] == 130
        modes = {name: os.stat(name).st_mode & 0o777 for name in files()}
        assert modes == {output: 0o600, f".{output}.unfinished": 0o600}
        os.chmod(f".{output}.unfinished", 0o644)
