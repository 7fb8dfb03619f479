"""The page in a browser, its API, the exported Space and the report."""

import csv
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from forked import free_port
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright
from saved import save_pdf
from tiny import CLAIMS, WORDS, approximately

from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.web.server import serve

MARKUP = "<img src=x onerror='document.title=1'><script>document.title=1</script> ${7*7} {{7*7}} **it**."


@pytest.fixture(scope="module")
def port(verify):
    port = free_port()
    page = serve(verify, {"Model": "tiny", "Corpus": "three documents"}, "127.0.0.1", port)
    yield port
    page.close(verbose=False)


def request(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(
            "GET" if body is None else "POST", path, body, {"Content-Type": "application/json"} | headers
        )
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def api(port, *data):
    status, text = request(port, "/gradio_api/api/verify", json.dumps({"data": data}))
    return json.loads(text)["data"][0] if status == 200 else text


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None and not os.getenv("CI"):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor. The page may ask nothing of any other."""
    foreign = []

    def open_page(url):
        page = browser.new_context().new_page()
        page.route(
            lambda other: not other.startswith(url), lambda route: (foreign.append(route.request.url), route.abort())
        )
        page.goto(url)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert foreign == []


def test_a_typed_claim_shows_its_verdict_scores_and_sources(visit, port, verify):
    page = visit(f"http://127.0.0.1:{port}")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("alert")).to_contain_text("Type a claim")
    page.get_by_role("textbox", name="Claims").fill(CLAIMS[0])
    page.get_by_role("button", name="Verify").click()
    result = verify(CLAIMS[0])
    expect(page.locator("article .badge")).to_have_text(result["label"])
    expect(page.locator("article .scores")).to_contain_text(f"{result['label']} {result['score']:.0%}")
    expect(page.locator("article li p")).to_have_text([item["text"] for item in result["evidence"]])
    expect(page.locator("article li small")).to_contain_text([item["source"] for item in result["evidence"]])


def test_prose_is_checked_and_explained_against_an_uploaded_pdf(visit, port, tmp_path):
    save_pdf(tmp_path / "a.pdf")
    page = visit(f"http://127.0.0.1:{port}")
    page.get_by_text("Use your own documents").click()
    page.locator("#document-files input").set_input_files(tmp_path / "a.pdf")
    expect(page.locator("#document-files .file-preview")).to_be_visible()
    page.get_by_role("textbox", name="Claims").fill("It is\ngrey. It moved.")
    for option in ("Check it as prose", "Measure each sentence"):
        page.get_by_label(option).check()
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("article h2")).to_have_text(["1 It is grey.", "2 It moved."])
    expect(page.locator("article li").first).to_contain_text(re.compile(r"a.pdf, page \d.*influence", re.DOTALL))
    assert "can be explained" in api(port, ["It is."] * 21, None, None, True)


def test_uploads_stay_text_download_as_results_and_reach_no_other_visitor(visit, port, tmp_path):
    (tmp_path / "claims.csv").write_text(f'id,claim\n007,"{MARKUP}"\n008,\n')
    (tmp_path / "secret.txt").write_text("The secret is grey.")
    (tmp_path / "broken.txt").write_bytes(b"\xff\x00")
    page, other = (visit(f"http://127.0.0.1:{port}") for _ in range(2))
    page.get_by_text("Upload claims").click()
    page.get_by_text("Use your own documents").click()
    page.locator("#claims-file input").set_input_files(tmp_path / "claims.csv")
    expect(page.locator("#claims-file .file-preview")).to_be_visible()
    page.locator("#document-files input").set_input_files([tmp_path / "secret.txt", tmp_path / "broken.txt"])
    expect(page.locator("#document-files .file-preview")).to_be_visible()
    page.get_by_role("textbox", name="Paste a document").fill(MARKUP)
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("article h2").first).to_have_text(f"1 {MARKUP}")
    expect(page.locator("article").first).to_contain_text("The secret is grey.")
    expect(page.locator("article").last).to_contain_text("claims.csv line 3: the claim is empty")
    expect(page.get_by_role("alert")).to_contain_text("Skipped broken.txt")
    assert (page.title(), page.locator("article img, article script").count()) == ("DeReC", 0)
    with page.expect_download() as download:
        page.get_by_role("link", name="results.csv").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines(keepends=True)))
    assert [(row["id"], "[secret.txt]" in row["derec_evidence"]) for row in rows] == [("007", True), ("008", False)]

    other.get_by_role("textbox", name="Claims").fill("The secret is grey.")
    other.get_by_role("button", name="Verify").click()
    expect(other.locator("article li")).to_have_count(10)
    assert "secret" not in "".join(other.locator("article li").all_text_contents())


def test_eight_clients_get_the_verdicts_of_a_serial_run(port, verify):
    claims = [f"It is {WORDS[n % len(WORDS)]} {n}." for n in range(200)]
    documents = [[f"Visitor {n} has a {WORDS[n % 7]}."] if n % 3 == 0 else None for n in range(200)]
    serial = [[verify({"claim": claim, "documents": own})] for claim, own in zip(claims, documents, strict=True)]
    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(api, [port] * 200, claims, documents)) == approximately(serial)


def test_gradios_client_calls_the_api(port, verify):
    client = Client(f"http://127.0.0.1:{port}", verbose=False, analytics_enabled=False)
    assert client.predict(CLAIMS, top_k=2, api_name="/verify") == approximately(verify(CLAIMS, top_k=2))
    client.close()


def test_what_is_too_large_is_refused_before_any_model_runs(port, monkeypatch):
    monkeypatch.delattr(Classifier, "logits")
    # No body is sent, so an answer shows that none was waited for.
    assert request(port, "/gradio_api/api/verify", b"", **{"Content-Length": "5000000000"})[0] == 413
    assert request(port, "/gradio_api/upload", iter([b" " * 10_000_001]))[0] == 413
    assert "the limit is 200" in api(port, ["It is."] * 201)
    assert "the limit is 1,000,000" in api(port, "It is.", ["a" * 1_000_001])
    assert "the limit is 1,000,000" in api(port, {"claim": "It is.", "documents": ["a" * 1_000_001]})
    assert "the limit is 1,000,000" in api(port, "It is.", {"text": "a", "sentences": ["a" * 1_000_001]})
    assert (
        "over the limit of 1 MB"
        in request(port, "/gradio_api/api/check", json.dumps({"data": ["a\n" * 600_000, None, "", None]}))[1]
    )
    assert "at most 50" in api(port, "It is.", None, 51)


def test_a_request_cannot_make_the_server_read_a_path_or_fetch_an_address(port, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The password is grey.")
    for documents in (str(secret), [str(secret)], str(tmp_path)):
        assert "password" not in str(api(port, "It is grey.", documents))
    for path in (str(secret), f"http://127.0.0.1:{port}/config"):
        file = {"path": path, "meta": {"_type": "gradio.FileData"}}
        for data in (["", file, "", None], ["It is.", None, "", [file]], ["", {"path": path}, "", None]):
            status, text = request(port, "/gradio_api/api/check", json.dumps({"data": data}))
            assert (status >= 400, "password" in text) == (True, False)
    assert "not fetched" in api(port, file)
    assert request(port, f"/gradio_api/file={secret}") == (403, '{"error":"This server gives out no files."}')
    assert request(port, "/config", Host="rebound.example")[0] == 400
    assert json.loads(request(port, "/config")[1])["analytics_enabled"] is False


def test_a_port_that_is_taken_gets_one_line(derec, port, nli):
    code, _, said = derec("serve", "--model", nli, "--port", port)
    assert (code, said.count("\n"), "choose a free --port" in said) == (2, 1, True)


def test_the_exported_space_runs_on_the_package_that_it_carries(derec, nli, embedder, folder, tmp_path):
    options = ["--corpus", folder, "--embedder", embedder]
    assert derec("push", nli, "me/page", "--space", "--dry-run", "space", *options)[0] == 0
    expected = json.loads(derec("verify", CLAIMS[0], "--model", nli, "--json", *options)[1])
    page = Path("space/derec_pipeline/web/page.py")
    page.write_text(page.read_text().replace('title="DeReC"', 'title="Carried"'))
    assert "sdk: gradio" in Path("space/README.md").read_text()
    assert "faiss-cpu" in Path("space/requirements.txt").read_text()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port := free_port())}
    with subprocess.Popen([sys.executable, "space/app.py"], env=environment) as space:
        try:
            while space.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            assert api(port, CLAIMS[0]) == [approximately(expected)]
            assert json.loads(request(port, "/config")[1])["title"] == "Carried"
        finally:
            space.kill()


def test_the_report_is_one_file_in_which_text_stays_text(derec, visit, nli, embedder, folder, tmp_path):
    (folder / "<b>.txt").write_text(MARKUP)
    Path("claims.jsonl").write_text("\n".join(json.dumps({"claim": c, "<i>": "<u>"}) for c in [MARKUP, CLAIMS[0], ""]))
    options = ["--claims", "claims.jsonl", "--corpus", folder, "--model", nli, "--embedder", embedder, "--json"]
    for _ in range(2):  # its own earlier report is no input
        code, printed, _ = derec("verify", *options, "--output", folder / "report.html")
    page = visit((folder / "report.html").as_uri())
    labels = [json.loads(line)["label"] or "no verdict" for line in printed.splitlines()]
    assert (code, page.locator("article .badge").all_text_contents()) == (1, labels)
    for text in (MARKUP, "<b>.txt", "<i>: <u>"):
        expect(page.locator("article").first).to_contain_text(text)
    assert page.locator("script, img, link, u").count() == 0
    assert str(tmp_path) not in page.content()


def test_an_interrupted_report_says_that_it_is_incomplete(derec, nli, embedder, folder, monkeypatch):
    logits = Classifier.logits

    def once(self, inputs):
        monkeypatch.setattr(Classifier, "logits", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        return logits(self, inputs)

    monkeypatch.setattr(Classifier, "logits", once)
    options = ["--corpus", folder, "--model", nli, "--embedder", embedder, "--batch-size", 1, "-o", "report.html"]
    assert derec("verify", *CLAIMS, *options)[0] == 130
    assert "stopped after 1 of 4 claims" in Path("report.html").read_text()
