"""The routes under /gradio_api, and the exported Space."""

import base64
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from forked import free_port
from gradio_client import Client, handle_file
from served import KEY, Served, held_classifier, served, wait_until
from tiny import CLAIMS, approximately

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.inference.classifier import Classifier


@pytest.fixture(scope="module")
def api(verify):
    with served(verify) as api:
        yield api


def as_file(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_gradios_client_verifies_and_uploads(api, verify, tmp_path):
    client = Client(api.url, verbose=False, analytics_enabled=False)
    assert client.predict(CLAIMS, top_k=2, api_name="/verify") == approximately(verify(CLAIMS, top_k=2))
    (tmp_path / "claims.csv").write_text("id,Statement\n007,It is grey.\n")
    (tmp_path / "notes.txt").write_text("The secret is grey.")
    files = [handle_file(tmp_path / "claims.csv"), "", [handle_file(tmp_path / "notes.txt")]]
    html = client.predict("It moved.", *files, [], api_name="/check")
    client.close()
    assert (html.count("<article"), "The secret is grey." in html) == (2, True)
    table = base64.b64decode(re.search(r'results.csv" href="data:text/csv;base64,([^"]*)', html)[1]).decode("utf-8-sig")
    assert re.findall(r"^(\w*),([\w .]+),", table, re.MULTILINE) == [
        ("id", "Statement"),
        ("", "It moved."),
        ("007", "It is grey."),
    ]


def test_gradios_client_logs_in_with_the_key(verify):
    with served(verify, KEY) as api:
        client = Client(api.url, auth=("anyone", KEY), verbose=False, analytics_enabled=False)
        assert client.predict(CLAIMS, api_name="/verify") == approximately(verify(CLAIMS))
        client.close()


def test_documents_are_searched_as_a_corpus_of_them_would_be(api, nli, embedder):
    documents = ["It is grey. It moved.", {"text": "The ferry is red.", "title": "May"}, "It is grey. It moved."]
    expected = load(nli, corpus=EvidenceIndex.build(documents, embedder=embedder))([*CLAIMS, ""], on_error="report")
    assert api.gradio([*CLAIMS, ""], documents) == approximately(expected)
    assert api.gradio([]) == []


def test_a_queued_client_that_has_left_costs_nothing_more(api):
    with held_classifier() as (passes, permits):
        heartbeat = api.send("/gradio_api/heartbeat/abc")
        beating = heartbeat.getresponse()
        config = json.loads(api.request("/config")[1])
        (index,) = (route["id"] for route in config["dependencies"] if route["api_name"] == "verify")
        call = {"data": [[CLAIMS[0]] * 200, None, None, None], "fn_index": index, "session_hash": "abc"}
        assert (config["connect_heartbeat"], api.request("/gradio_api/queue/join", call)[0]) == (True, 200)
        wait_until(lambda: passes)
        beating.close(), heartbeat.close()
        while api.service._requests and sum(passes) < 200:
            permits.release()
            time.sleep(0.1)
    assert sum(passes) < 200


def test_what_is_too_large_or_broken_is_refused_before_any_model_runs(api, monkeypatch):
    monkeypatch.delattr(Classifier, "logits")
    assert api.request("/gradio_api/api/verify", b"", **{"Content-Length": "5000000000"})[0] == 413
    assert api.request("/gradio_api/upload", iter([b" " * 10_000_001]))[0] == 413
    assert "the limit is 200" in api.gradio(["It is."] * 201)
    assert "over the limit of 1 MB" in api.gradio(["a " * 4_500] * 200)
    assert "over the limit of 1 MB" in api.gradio("a\n" * 600_000, None, "", None, route="check")
    assert "the limit is 1,000,000" in api.gradio("It is.", ["a" * 1_000_001])
    assert "the limit is 1,000,000" in api.gradio({"claim": "It is.", "documents": ["a" * 1_000_001]})
    assert "the limit is 1,000,000" in api.gradio("It is.", {"text": "a", "sentences": ["a" * 1_000_001]})
    assert "at most 50" in api.gradio("It is.", None, 51)
    assert "can be explained" in api.gradio(["It is."] * 21, None, None, True)
    status, reply = api.post("/gradio_api/api/verify", {"data": ["a\ud800"]})
    assert (status, "lone surrogate" in reply["error"]) == (422, True)


def test_an_upload_is_read_only_for_the_visitor_who_made_it(api):
    with (
        httpx.Client(base_url=api.url, trust_env=False) as owner,
        httpx.Client(base_url=api.url, trust_env=False) as other,
    ):
        (path,) = owner.post("/gradio_api/upload", files={"files": ("../.a.txt", "The secret is grey.")}).json()
        (own,) = other.post("/gradio_api/upload", files={"files": ("b.txt", "It moved.")}).json()
        assert Path(path).name == "a.txt"
        for name in (path, os.path.join(os.path.dirname(own), os.path.relpath(path, os.path.dirname(own)))):
            for data in (["It is.", None, "", [as_file(name)]], ["", as_file(name), "", None]):
                assert "secret" not in other.post("/gradio_api/api/check", json={"data": data}).text
                assert "secret" not in api.gradio(*data, route="check")
        assert other.get(f"/gradio_api/file={path}").json() == {"error": "This server gives out no files."}
        data = ["It is.", None, "", [as_file(path)]]
        assert "The secret is grey." in owner.post("/gradio_api/api/check", json={"data": data}).text


def test_a_request_cannot_make_the_server_read_a_path_or_fetch_an_address(api, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The password is grey.")
    for documents in (str(secret), [str(secret)], str(tmp_path)):
        assert "password" not in str(api.gradio("It is grey.", documents))
    for path in (str(secret), f"{api.url}/config"):
        for data in (
            ["", as_file(path), "", None],
            ["It is.", None, "", [as_file(path)]],
            ["", {"path": path}, "", None],
        ):
            status, text = api.request("/gradio_api/api/check", {"data": data})
            assert (status >= 400, "password" in text) == (True, False)
    assert "not fetched" in api.gradio(as_file(path))
    assert json.loads(api.request("/config")[1])["analytics_enabled"] is False


def test_the_exported_space_runs_on_the_package_that_it_carries(derec, nli, embedder, folder, tmp_path):
    options = ["--corpus", folder, "--embedder", embedder]
    assert derec("push", nli, "me/page", "--space", "--dry-run", "space", *options)[0] == 0
    expected = json.loads(derec("verify", CLAIMS[0], "--model", nli, "--json", *options)[1])
    page = Path("space/derec_pipeline/web/assets/frame.html")
    page.write_text(page.read_text().replace("<title>DeReC", "<title>Carried"))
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
            api = Served(SimpleNamespace(local_url=f"http://127.0.0.1:{port}", service=None))
            assert api.gradio(CLAIMS[0]) == [approximately(expected)]
            report = api.post(
                "/v1/check", {"text": "The pool opened in 1984.", "documents": ["The pool opened in 1974."]}
            )[1]
            assert report["sentences"][0]["findings"][0]["expected"] == "1974"
            assert "<title>Carried" in api.request("/")[1]
        finally:
            space.kill()
