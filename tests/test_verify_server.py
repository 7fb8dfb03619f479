"""`derec verify --server` gives what `derec verify` gives."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import docx
import pytest
from forked import free_port
from saved import save_pdf
from served import KEY, LONG_DRAFT, served
from tiny import CLAIMS, DOCUMENTS, approximately

import derec_pipeline
from derec_pipeline.cli.connection import Connection


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("articles")
    rows = [document | {"date": str(2020 + number)} for number, document in enumerate(DOCUMENTS)]
    (folder / "articles.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture(scope="module")
def url(nli, embedder, corpus):
    with served(derec_pipeline.load(nli, embedder=embedder, corpus=corpus), KEY) as api:
        yield api.url


@pytest.fixture
def remote(derec, url, monkeypatch):
    monkeypatch.setenv("DEREC_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")  # which loopback must not go through
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    return lambda *arguments: derec("verify", "--server", url, *arguments)


@pytest.fixture
def alike(derec, remote, nli, embedder, corpus):
    """The printed results, which must be the same with and without the service."""

    def run(*arguments):
        own = [] if "--corpus" in arguments else ["--corpus", corpus]
        runs = (
            remote("--json", *arguments),
            derec("verify", "--json", "--model", nli, "--embedder", embedder, *own, *arguments),
        )
        there, here = ([status, list(map(json.loads, printed.splitlines()))] for status, printed, _ in runs)
        assert there == approximately(here)
        return there[1]

    return run


def test_under_a_launcher_only_the_main_process_asks_the_service(remote, monkeypatch):
    Path("claims.txt").write_text("\n".join(CLAIMS))
    alone = remote("--claims", "claims.txt")
    assert alone[0] == 0
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank, expected in (("0", alone), ("1", (0, "", ""))):
        monkeypatch.setenv("RANK", rank)
        monkeypatch.setenv("LOCAL_RANK", rank)
        assert remote("--claims", "claims.txt") == expected


def test_claims_past_one_request_keep_their_order_and_their_errors(alike):
    Path("claims.txt").write_text("\n".join([*(f"It is {number}." for number in range(40)), "it " * 600, *CLAIMS]))
    results = alike("--claims", "claims.txt", "--top-k", 3, "--threshold", 0.9, "--after", 2021, "--fail-on", "refuted")
    assert [number for number, result in enumerate(results) if "error" in result] == [40]
    assert len(alike(*CLAIMS * 2, "--explain", "--top-k", 50, "--where", "source=library")) == 8
    assert "too long" in alike("it " * 600)[0]["error"]


def test_a_draft_is_checked_and_marked(alike, remote):
    Path("draft.md").write_text("# Title\n\nSure! See https://example.org/1850. It is grey.")
    assert len(alike("--text", "draft.md", "--question", "When?", "--fail-on", "unsupported")) == 4
    assert [
        remote("--text", "draft.md", "-o", name, "--before", 2021)[0] for name in ("a.html", "a.docx", "a.jsonl")
    ] == [0] * 3
    report = Path("a.html").read_text()
    assert ('class="quoted"' in report, "Searched 2 documents, and passed over 1" in report) == (True, True)
    assert "paragraph" not in Path("a.jsonl").read_text()
    assert any("1850" in comment.text for comment in docx.Document("a.docx").comments)


def test_a_checker_gives_a_draft_the_same_results_served_resumed_and_in_python(
    derec, checker, embedder, corpus, monkeypatch
):
    verify = derec_pipeline.load(checker, embedder=embedder, corpus=corpus)
    Path("draft.md").write_text(LONG_DRAFT)
    command = ["verify", "--text", "draft.md", "--json"]
    with served(verify) as api:
        remote = derec(*command, "--server", api.url)[1]
    command += ["--model", checker, "--embedder", embedder, "--corpus", corpus, "-o", "out.jsonl"]
    with monkeypatch.context() as patch:
        patch.setattr("derec_pipeline.cli.verify.say", Mock(side_effect=[None, None, KeyboardInterrupt]))
        assert derec(*command)[0] == 130
    _, resumed, said = derec(*command)
    assert "Carrying on after 3" in said  # in the middle of a passage
    expected = approximately(verify.check_text(LONG_DRAFT))
    assert [list(map(json.loads, printed.splitlines())) for printed in (remote, resumed)] == [expected, expected]


def test_a_text_with_no_word_fails_and_one_with_only_a_heading_or_code_is_checked(alike, remote):
    Path("rows.jsonl").write_text(json.dumps({"answer": "..."}))
    assert alike("--answers", "rows.jsonl")[0]["passed"] is False
    status, printed, _ = remote("--answers", "rows.jsonl", "--fail-on", "unsupported")
    assert (status, printed.strip()) == (3, "FAILED  rows.jsonl line 1: it has no words")
    for name in ("out.csv", "out.html"):
        remote("--answers", "rows.jsonl", "-o", name)
        assert "it has no words" in Path(name).read_text()
    for text, expected in {"...": (2, 0), "# The bridge": (0, 1), "```\nopen --bridge\n```": (0, 1)}.items():
        Path("draft.md").write_text(text)
        status, printed, _ = remote("--text", "draft.md", "--json")
        assert (status, len(printed.splitlines())) == expected


def test_answers_are_checked_and_one_that_is_refused_keeps_its_place(alike, remote):
    rows = [{"answer": "The pool opened in 1984.", "contexts": "The pool opened in 1974."}, {"answer": CLAIMS[0]}, {}]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert len(alike("--answers", "rows.jsonl")) == 3
    Path("own.jsonl").write_text(json.dumps(rows[0]))
    assert (remote("--answers", "own.jsonl", "-o", "a.html")[0], "Searched" in Path("a.html").read_text()) == (0, False)
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, [{"answer": "It is grey. " * 201}, rows[0]])))
    status, printed, said = remote("--answers", "rows.jsonl", "--json")
    assert (status, len(printed.splitlines()), "line 1: There are 201 claims" in said) == (1, 2, True)


def test_a_corpus_that_is_named_is_sent_along_with_its_pages(alike, remote, folder, derec, embedder):
    save_pdf(folder / "a.pdf")
    assert any("page" in item for item in alike(CLAIMS[0], "--corpus", folder, "--top-k", 50)[0]["evidence"])
    Path("cited.txt").write_text("The boat is electric [7].")
    assert "citation" not in json.dumps(alike("--text", "cited.txt", "--corpus", folder))
    derec("index", folder, "-o", "index", "--embedder", embedder)
    (folder / "long.txt").write_text("It is grey. " * 90_000)
    for corpus in ("index", folder):
        status, _, said = remote(CLAIMS[0], "--corpus", corpus)
        assert (status, "give it to `derec serve`" in said) == (2, True)


def test_a_stopped_run_resumes_and_a_full_queue_is_waited_for(remote, monkeypatch):
    send, outcomes, sent = Connection._send, iter(["pass", "busy", "stop"]), []

    def unreliable(self, route, content):
        outcome = next(outcomes, "pass") if route == "verify" else "pass"
        if outcome == "stop":
            raise KeyboardInterrupt
        sent.extend(json.loads(content).get("claims", []) if outcome == "pass" else [])
        return (429, {}) if outcome == "busy" else send(self, route, content)

    monkeypatch.setattr(Connection, "_send", unreliable)
    assert [remote(*CLAIMS, "--batch-size", 2, "-o", "out.jsonl")[0] for _ in range(2)] == [130, 0]
    assert ([value["claim"] for value in sent], len(Path("out.jsonl").read_text().splitlines())) == (CLAIMS, 4)


def test_each_mistake_gets_one_line(remote, url, monkeypatch):
    mistakes = {
        "--model is the service's": ["--model", "other"],
        "top_k: ": ["--top-k", 51],
        "Cannot reach": ["--server", f"127.0.0.1:{free_port()}"],
        "address of `derec serve`": ["--server", f"{url}/other"],
        "give an address": ["--server", "file:///claims"],
    }
    for message, arguments in mistakes.items():
        status, _, said = remote("It is.", *arguments)
        assert (status, said.count("\n"), message in said) == (2, 1, True), said
    monkeypatch.setenv("DEREC_API_KEY", "wrong")
    assert "refused the key" in remote("It is.")[2]


def test_it_loads_no_model_library(remote, url):
    command = [sys.executable, "-X", "importtime", "-m", "derec_pipeline", "verify", CLAIMS[0], "--server", url]
    done = subprocess.run(command, text=True, capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "derec_pipeline.cli.connection" in imported
    assert imported & {"torch", "transformers", "faiss", "fastapi", "docx"} == set()
