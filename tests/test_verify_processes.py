"""`derec verify` in the processes of a launcher."""

import json
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from forked import free_port, launcher
from safetensors.torch import load_file, save_file
from tiny import DOCUMENTS, approximately

from derec_pipeline import load
from derec_pipeline.inference.verifier import Verifier

CLAIMS = [f"The bridge opened in {year}." for year in range(1930, 1939)]
GERMAN = "Die Brücke wurde nach langem Streit endlich für den Verkehr freigegeben."
# Each process logs its messages, and the claims and passages that it works on. FAULT runs before each batch.
WATCHED = """
import json, os, signal, sys
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.verifier import Verifier

rank, batches = int(os.environ["RANK"]), []
sys.stderr = open(f"said-{rank}", "w", buffering=1)
verify_batch, embed_passages = Verifier.verify_batch, Embedder.embed_passages

def log(name, texts):
    with open(f"{name}-{rank}", "a") as file:
        file.writelines(text + "\\n" for text in texts)

def verifying(self, claims):
    batches.append(claims)
    FAULT
    log("verified", [claim.text for claim in claims])
    return verify_batch(self, claims)

def embedding(self, passages, *rest):
    log("embedded", [text for text in passages if "committee" not in text])
    return embed_passages(self, passages, *rest)

Verifier.verify_batch, Embedder.embed_passages = verifying, embedding
"""


@pytest.fixture(scope="module")
def start(nli, embedder):
    with launcher(nli, embedder) as start:
        yield start


@pytest.fixture
def launch(derec, start, nli, embedder, folder, monkeypatch):
    """`check`, in several processes."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")

    def take(name, ranks):
        paths = [Path(f"{name}-{rank}") for rank in ranks]
        texts = [path.read_text() if path.exists() else "" for path in paths]
        for path in paths:
            path.unlink(missing_ok=True)
        return texts

    def run(*arguments, count=2, fault="pass", before=""):
        command = ["verify", "--corpus", folder, "--model", nli, "--embedder", embedder, "--device", "cpu", *arguments]
        group = {"WORLD_SIZE": str(count), "LOCAL_WORLD_SIZE": str(count), "OMP_NUM_THREADS": "1"}
        group |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
        script, ranks = WATCHED.replace("FAULT", fault) + before, list(map(str, range(count)))
        return SimpleNamespace(
            codes=start(command, script, [group | {"RANK": rank, "LOCAL_RANK": rank} for rank in ranks]),
            printed="".join(take("printed", ranks)),
            said="".join(take("said", ranks)),
            verified=[text.splitlines() for text in take("verified", ranks)],
            embedded=[text.splitlines() for text in take("embedded", ranks)],
        )

    return run


def write_rows(name, rows):
    Path(name).write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))


def records(text):
    return list(map(json.loads, text.splitlines()))


def test_two_processes_verify_claims_as_one_does(launch, check, folder):
    claims = [*CLAIMS[:2], GERMAN, CLAIMS[0], *CLAIMS[2:5]]
    rows = [{"id": number, "claim": claim, "text": "It is no evidence."} for number, claim in enumerate(claims)]
    write_rows(folder / "claims.jsonl", [rows[0], "{broken", *rows[1:], {"claim": "grey " * 600}])
    command = ["--claims", folder / "claims.jsonl", "--batch-size", 2, "--fail-on", "unsupported", "--json"]
    two = launch(*command, "-o", "out.csv")
    written = Path("out.csv").read_bytes()
    assert two.verified == [claims[:2] + claims[4:6], claims[2:4] + claims[6:]]
    assert list(map(len, two.embedded)) == [12, 0]
    code, printed, said = check(*command, "-o", "out.csv", "--device", "cpu")
    assert (two.codes, two.said, written) == ([3, 3], said, Path("out.csv").read_bytes())
    assert (code, said.count("in German"), said.count("No verdict")) == (3, 1, 2)
    assert records(two.printed) == approximately(records(printed))
    assert not list(Path().glob(".*"))


def test_answers_resume_after_the_main_process_is_killed(launch, check):
    contexts = [DOCUMENTS[0]["text"]]
    rows = [{"answer": f"{claim} The boat is {n} years old.", "contexts": contexts} for n, claim in enumerate(CLAIMS)]
    write_rows("answers.jsonl", [*rows, "{broken", {"answer": "Hello!"}, {"answer": "The library moved."}])
    command = ["--answers", "answers.jsonl", "--batch-size", 3, "--device", "cpu"]
    killed = launch(*command, "-o", "out.jsonl", fault="if (rank, len(batches)) == (0, 2): os.kill(os.getpid(), 9)")
    assert (killed.codes, killed.said) == ([-signal.SIGKILL, 2], "")
    resumed = launch(*command, "-o", "out.jsonl")
    assert (resumed.codes, resumed.said.count("after 3 answers")) == ([1, 1], 1)
    assert [claim for claim in CLAIMS if any(claim in share for share in resumed.verified)] == CLAIMS[3:]
    assert all(resumed.verified)
    assert [len(own) == len(set(own)) > 0 for own in resumed.embedded] == [True, True]
    assert check(*command, "-o", "alone.jsonl")[0] == 1
    assert records(Path("out.jsonl").read_text()) == approximately(records(Path("alone.jsonl").read_text()))


def test_two_processes_give_a_checkers_reports_and_keep_each_passage_together(launch, checker, embedder):
    answers = [" ".join(CLAIMS[:3]), "...", " ".join(CLAIMS[3:6])]
    documents = [DOCUMENTS[0]["text"]]
    write_rows("answers.jsonl", [{"answer": answer, "contexts": documents} for answer in answers])
    two = launch("--answers", "answers.jsonl", "--model", checker, "--batch-size", 2, "--json")
    assert two.verified == [CLAIMS[:3], CLAIMS[3:6]]
    verify = load(checker, embedder=embedder)
    assert records(two.printed) == approximately([verify.check(answer, documents=documents) for answer in answers])


def test_a_run_whose_helper_is_killed_or_fails_says_so_once_and_resumes_with_other_numbers(launch, check):
    write_rows("claims.txt", CLAIMS)
    command = ["--claims", "claims.txt", "--batch-size", 1, "--device", "cpu", "-o"]
    in_second_batch = "if (rank, len(batches)) == (1, 2): "
    killed = launch(*command, "out.html", fault=in_second_batch + "os.kill(os.getpid(), 9)")
    assert killed.codes == [2, -signal.SIGKILL]
    assert (
        killed.said
        == "derec: Another process was killed or cannot be reached: run the same command again to carry on.\n"
    )
    failed = launch(*command, "out.html", count=3, fault=in_second_batch + "raise RuntimeError('out of memory')")
    carrying_on, failure = failed.said.splitlines()
    assert (failed.codes, [share[0] for share in failed.verified]) == ([2, 2, 2], CLAIMS[2:5])
    assert "after 2 claims" in carrying_on
    assert failure.startswith("derec: Process 1 on ")
    assert failure.endswith("RuntimeError: out of memory")
    assert "after 5 claims" in check(*command, "out.html")[2]
    check(*command, "alone.html")
    assert Path("out.html").read_text() == Path("alone.html").read_text()


def test_one_row_from_standard_input_is_printed_once(launch, check):
    piped = f"import io; sys.stdin = io.TextIOWrapper(io.BytesIO({CLAIMS[0].encode()} * (rank == 0)))"
    two = launch(before=piped)
    assert (two.codes, two.verified) == ([0, 0], [CLAIMS[:1], []])
    assert (0, two.printed, two.said) == check("--device", "cpu", stdin=CLAIMS[0])


def test_an_empty_file_is_refused_once(launch, check):
    Path("claims.txt").touch()
    two = launch("--claims", "claims.txt")
    assert (two.codes, two.said) == ([2, 2], check("--claims", "claims.txt")[2])


def test_a_machine_with_other_documents_is_refused_before_anything_is_written(launch, folder):
    write_rows("claims.txt", CLAIMS)
    shutil.copytree(folder, "here/more")
    shutil.copytree(folder, "there/more")
    Path("there/more/ferry.txt").write_text("It sank.")
    command = ["--claims", Path("claims.txt").absolute(), "--corpus", "more", "-o", Path("out.csv").absolute()]
    elsewhere = "log = lambda *_: None; os.chdir(['here', 'there'][rank])"
    two = launch(*command, before=elsewhere)
    assert (two.codes, two.said.count("\n"), "differ from the main process's" in two.said) == ([2, 2], 1, True)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("what", [[CLAIMS[0]], ["--text", "-"]])
def test_what_cannot_be_shared_is_left_to_the_main_process(check, monkeypatch, what):
    alone = check(*what, stdin=CLAIMS[0])
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, expected in (("0", alone), ("1", (0, "", ""))):
        monkeypatch.setenv("RANK", rank)
        monkeypatch.setenv("LOCAL_RANK", rank)
        assert check(*what, stdin=CLAIMS[0]) == expected


@pytest.mark.parametrize("changed", ["--model", "--reranker", "--embedder", None])
def test_results_are_reused_only_while_every_model_is_the_same(derec, nli, reranker, embedder, monkeypatch, changed):
    write_rows("claims.jsonl", [{"claim": claim, "documents": [DOCUMENTS[0]["text"]]} for claim in CLAIMS[:2]])
    command = ["verify", "--claims", "claims.jsonl", "-o", "out.csv"]
    for flag, model in {"--model": nli, "--reranker": reranker, "--embedder": embedder}.items():
        command += [flag, shutil.copytree(model, flag.strip("-"))]
    verify_batch = Verifier.verify_batch

    def stopping(self, claims):
        if claims[0].text == CLAIMS[1]:
            raise KeyboardInterrupt
        return verify_batch(self, claims)

    with monkeypatch.context() as patch:
        patch.setattr(Verifier, "verify_batch", stopping)
        assert derec(*command, "--batch-size", 1)[0] == 130
    if changed:
        path = Path(changed.strip("-"), "model.safetensors")
        weights = {name: weight * (1 + ("layer.0" in name)) for name, weight in load_file(path).items()}
        path.unlink()
        save_file(weights, path, {"format": "pt"})
    code, _, said = derec(*command)
    assert (code, "Carrying on" in said) == (0, changed is None)
