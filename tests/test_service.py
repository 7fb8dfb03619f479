"""The HTTP API: its replies, its refusals, its key and its queue."""

import json
import socket
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from forked import exit_code, free_port, start_derec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from served import KEY, LONG_DRAFT, held_classifier, reply_to, served, wait_until
from tiny import CLAIMS, WORDS, approximately

import derec_pipeline
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.web import service as service_module
from derec_pipeline.web.server import serve
from derec_pipeline.web.turns import Caller, CallerLeft

DOCUMENTS = [
    {"text": "The pool opened in 1974. It is grey.", "source": "old", "date": "2020-01-05", "metadata": {"by": "A"}},
    {"text": "The bridge is red.\n\nThe pool moved in May.", "source": "new", "date": "2024", "title": "The pool"},
]
ROUTES = ("/v1/verify", "/v1/check", "/v1/review", "/v1/about")


@pytest.fixture(scope="module")
def api(verify):
    with served(verify) as api:
        yield api


@pytest.fixture(scope="module")
def schema(api):
    return json.loads(api.request("/openapi.json")[1])


def assert_declared(schema, route, status, reply):
    declared = schema["paths"][route]["post"]["responses"][str(status)]["content"]["application/json"]["schema"]
    jsonschema.Draft202012Validator(declared | {"components": schema["components"]}).validate(reply)


@pytest.mark.parametrize(
    "options",
    [{}, {"top_k": 2, "explain": True}, {"threshold": 1}, {"after": "2021"}, {"before": "2021", "where": {"by": "A"}}],
)
def test_a_reply_is_what_python_gives_and_what_the_schema_declares(api, verify, schema, options):
    status, reply = api.post("/v1/verify", {"claims": CLAIMS, "documents": DOCUMENTS, **options})
    expected = verify([{"claim": claim, "documents": DOCUMENTS} for claim in CLAIMS], **options)
    assert (status, reply) == (200, approximately({"results": expected}))
    assert_declared(schema, "/v1/verify", status, reply)
    given = {"text": "Sure! The pool opened in 1984 [1]. It is grey [3].", "documents": DOCUMENTS, "question": "When?"}
    status, report = api.post("/v1/check", given | options)
    assert (status, report) == (200, approximately(verify.check(**given, **options)))
    assert_declared(schema, "/v1/check", status, report)


def test_without_documents_the_corpus_is_searched_and_a_bad_claim_keeps_its_place(api, verify):
    claims = [CLAIMS[0], " ", {"claim": CLAIMS[1], "evidence": ["It is grey."]}]
    assert api.post("/v1/verify", {"claims": claims})[1]["results"] == approximately(verify(claims, on_error="report"))
    assert api.post("/v1/check", {"text": CLAIMS[0]})[1] == approximately(verify.check(CLAIMS[0]))


def test_a_reranker_and_a_classifier_take_their_turns_too(unweighed, embedder, reranker):
    verify = derec_pipeline.load(unweighed, embedder=embedder, reranker=reranker)
    claims = [{"claim": claim, "documents": DOCUMENTS} for claim in CLAIMS] + [{"claim": "It is.", "evidence": []}]
    with served(verify) as api:
        assert api.post("/v1/verify", {"claims": claims})[1]["results"] == approximately(verify(claims))
        for route, body in (("/v1/verify", {"claims": CLAIMS}), ("/v1/check", {"text": "It is."})):
            status, reply = api.post(route, body)
            assert (status, "nothing to check it against" in reply["detail"]) == (422, True)


def test_a_checker_gives_what_it_gives_in_python_and_takes_longer_texts(checker, embedder, schema):
    verify = derec_pipeline.load(checker, embedder=embedder, corpus=DOCUMENTS)
    with served(verify) as api:
        assert api.post("/v1/verify", {"claims": CLAIMS})[1]["results"] == approximately(verify(CLAIMS))
        for body in (
            {"text": LONG_DRAFT},
            {"text": "Sure! In 1984 [1].", "documents": DOCUMENTS, "question": "When?"},
        ):
            status, report = api.post("/v1/check", body)
            assert (status, report) == (200, approximately(verify.check(**body)))
            assert_declared(schema, "/v1/check", status, report)
        assert api.post("/v1/check", {"text": "..."})[1] == {
            "passed": False,
            "score": 0,
            "sentences": [],
            "skipped": [],
        }
        assert len(api.post("/v1/review", {"text": "It is. " * 201})[1]["results"]) == 201
        status, reply = api.post("/v1/review", {"text": "It is. " * 501})
        assert (status, "501 sentences and the limit is 500" in reply["detail"]) == (413, True)


def test_records_are_taken_as_loosely_as_in_python(api, verify):
    claims = [
        {"claim": "It is.", "documents": {"text": "It is.", "title": 1984, "source": 1.5, "date": 2020}},
        {"claim": "It is.", "evidence": [{"text": "It is.", "start": 0.0, "score": "0.5", "metadata": '{"a": 1}'}]},
        {"claim": "It is.", "evidence": [{"text": "It is.", "score": -1e308}]},
    ]
    assert api.post("/v1/verify", {"claims": claims})[1]["results"] == approximately(verify(claims))


def test_a_review_has_every_sentence_and_each_paragraph(api):
    results = api.post("/v1/review", {"text": "Hello! The pool is grey.", "documents": DOCUMENTS})[1]["results"]
    assert [result["start"] for result in results] == [0, 7]
    paragraphs = {item["text"]: item["paragraph"] for item in results[1]["evidence"]}
    assert paragraphs["It is grey."] == {"before": "The pool opened in 1974. ", "after": ""}
    assert paragraphs["The bridge is red."] == {"before": "", "after": ""}


@pytest.mark.filterwarnings("ignore:Cannot read the date", "ignore:No document matches")
def test_what_python_warns_of_reaches_the_caller(api):
    body = {"claims": ["It is."], "documents": ["It is.", {"text": "It was.", "date": "May"}], "after": "2020"}
    date, nothing = api.post("/v1/verify", body)[1]["warnings"]
    assert ("date of document 2" in date, "No document matches" in nothing) == (True, True)


@pytest.mark.filterwarnings("ignore:No document matches")
@pytest.mark.parametrize(
    ("route", "body", "named"),
    [
        ("verify", {"claims": ["It is."]}, "pool"),
        ("check", {"text": "It is."}, "pool"),
        ("review", {"text": "It is.", "documents": [{"text": "It is.", "source": "pool"}]}, "ferry"),
        ("verify", {"claims": [{"claim": "It is.", "documents": [{"text": "It is.", "source": "pool"}]}]}, "ferry"),
    ],
)
def test_a_value_that_matches_no_document_is_named(api, route, body, named):
    reply = api.post(f"/v1/{route}", body | {"where": {"source": ["ferry", "pool"]}})[1]
    assert reply["warnings"] == [f"No document matches source “{named}”."]


@pytest.mark.parametrize(
    ("route", "body", "status", "detail"),
    [
        ("verify", "[", 422, "Send a JSON object"),
        ("verify", b"\xff", 422, "Send a JSON object"),
        pytest.param("verify", "[" * 100_000, 422, "Send a JSON object", id="deep"),
        ("verify", {}, 422, "claims: Field required"),
        ("verify", {"claims": [""]}, 422, "the claim is empty"),
        ("verify", {"claims": ["a"], "topk": 3}, 422, "topk: "),
        ("verify", {"claims": ["a"], "top_k": 51}, 422, "top_k: "),
        ("verify", '{"claims": ["a"], "threshold": NaN}', 422, "threshold: "),
        ("verify", {"claims": ["a"], "after": "May"}, 422, "must be an ISO date"),
        ("verify", {"claims": ["a"], "documents": ["a", {"text": 3}]}, 422, "documents.1.text: "),
        ("verify", {"claims": ["a"], "documents": [{}]}, 422, "neither 'text'"),
        ("verify", {"claims": [{"claim": "a", "evidence": [{"text": "a", "start": 10**400}]}]}, 422, "must be int"),
        ("verify", {"claims": ["It is.", "a\ud800"]}, 422, "lone surrogate"),
        ("verify", b'{"claims": ["a\xed\xa0\x80"]}', 422, "lone surrogate"),
        ("check", {"text": "a", "documents": [{"text": "a", "metadata": {"\udc00": 1}}]}, 422, "lone surrogate"),
        ("verify", {"claims": ["It is."] * 201}, 413, "the limit is 200"),
        ("verify", {"claims": ["a " * 4_500] * 200}, 413, "limit of 1 MB"),
        ("verify", {"claims": [{"claim": "é" * 3_000}] * 200}, 413, "limit of 1 MB"),
        ("verify", {"claims": ["It is."] * 21, "explain": True}, 413, "At most 20 claims"),
        ("verify", {"claims": [{"claim": "a", "evidence": ["a"] * 201}], "explain": True}, 413, "At most 200 pieces"),
        (
            "verify",
            {"claims": ["a"] * 200, "documents": [{"text": "a", "metadata": {"a": "a" * 30_000}}]},
            413,
            "50 MB",
        ),
        ("verify", {"claims": ["a"], "documents": ["a" * 1_000_001]}, 413, "the limit is 1,000,000"),
        ("verify", {"claims": [{"claim": "a", "evidence": ["a" * 600_000]}] * 2}, 413, "the limit is 1,000,000"),
        ("verify", {"claims": ["a"], "documents": [""] * 50_001}, 413, "the limit is 50,000"),
        ("verify", {"claims": [{"claim": "a", "documents": ["a"] * 50_001}]}, 413, "the limit is 50,000"),
        ("check", {"text": "a" * 1_000_001}, 413, "limit of 1 MB"),
        ("check", {"text": "The bridge is grey. " * 201}, 413, "the limit is 200"),
        ("review", {"text": "Why is it? " * 2_001}, 413, "2,001 sentences"),
        ("check", {"text": "# A title\n" * 2_001}, 413, "2,001 sentences"),
        ("nothing", {}, 404, "Not Found"),
    ],
)
def test_a_refusal_has_its_status_and_one_line_and_runs_no_model(api, monkeypatch, route, body, status, detail):
    logits = Classifier.logits
    monkeypatch.setattr(Classifier, "logits", lambda self, inputs: pytest.fail() if inputs else logits(self, inputs))
    found, reply = api.post(f"/v1/{route}", body)
    assert (found, detail in reply["detail"]) == (status, True), reply


@pytest.mark.parametrize("route", [*ROUTES, "/page/review", "/login", "/page/download/results.csv"])
def test_too_many_bytes_are_refused_unread_on_every_route(api, route):
    # No body is sent, so an answer shows that none was waited for.
    status, reply = api.post(route, b"", **{"Content-Length": "30000001"})
    assert (status, "over the limit" in reply["detail"]) == (413, True)


def test_a_client_that_sends_too_much_before_it_reads_still_gets_the_reason(api):
    assert api.post("/v1/verify", iter([b" " * 10_000_001]))[0] == 413
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{api.url}/v1/check", b" " * 20_000_000)


_ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from _places(inner)


@pytest.mark.filterwarnings("ignore:Cannot read the date", "ignore:No document matches")
@pytest.mark.parametrize("route", ["/v1/verify", "/v1/check"])
def test_requests_made_from_the_schema_never_get_a_500(api, schema, route):
    """Each is sent as it is, then without the filters that mostly stop it early, then with one value spoilt."""
    declared = schema["paths"][route]["post"]["requestBody"]["content"]["application/json"]["schema"]
    statuses = []

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(from_schema(declared | {"components": schema["components"]}), _ANY_JSON, st.randoms())
    def send(body, wrong, random):
        unfiltered = {key: value for key, value in body.items() if key not in ("after", "before", "where")}
        spoilt = json.loads(json.dumps(unfiltered))
        holder, key = random.choice(list(_places(spoilt)))
        holder[key] = wrong
        requests = [(route, body), (route, unfiltered), (route, spoilt), (route, json.dumps(wrong))]
        options = {key: value for key, value in body.items() if key not in ("text", "claims", "documents", "question")}
        for path, content in [*requests, ("/v1/review", spoilt), ("/v1/about", options)]:
            status, reply = api.post(path, content)
            assert_declared(schema, path, status, reply)
            statuses.append(status)

    send()
    assert (statuses.count(200) > 15, statuses.count(422) > 15, set(schema["paths"])) == (
        True,
        True,
        {*ROUTES, "/health"},
    )


def test_eight_clients_get_the_verdicts_of_a_serial_run(api, verify):
    bodies = [
        {
            "claims": [f"It is {WORDS[n % len(WORDS)]} {n}."],
            "documents": [f"Visitor {n} has a {WORDS[n % 7]}."] if n % 3 == 0 else None,
            "top_k": 1 + n % 4,
        }
        for n in range(200)
    ]
    serial = [verify({"claim": own["claims"][0], "documents": own["documents"]}, top_k=own["top_k"]) for own in bodies]
    with ThreadPoolExecutor(8) as clients:
        replies = list(clients.map(api.post, ["/v1/verify"] * 200, bodies))
    assert [reply["results"][0] for _, reply in replies] == approximately(serial)


def waiting(api):
    return len(api.service._parts.turns._jobs)


@pytest.mark.parametrize("long", [{"claims": [CLAIMS[0]] * 64}, {"claims": [CLAIMS[0]] * 2, "explain": True}])
def test_a_long_request_gives_way_to_one_claim_and_loses_nothing(api, verify, long, monkeypatch):
    monkeypatch.setattr("derec_pipeline.web.turns._CALM_SECONDS", 0)
    monkeypatch.setattr("derec_pipeline.web.turns._PREPARING_SECONDS", 60)  # however slow this machine is
    with held_classifier() as (passes, permits):
        first = api.send("/v1/verify", long)
        permits.release()
        wait_until(lambda: len(passes) == 2)
        second = api.send("/v1/verify", {"claims": [CLAIMS[0]]})
        wait_until(lambda: waiting(api))
        permits.release(2)
        assert (reply_to(second)[0], passes[1] > 1, passes[2]) == (200, True, 1)
    assert json.loads(reply_to(first)[1])["results"] == approximately(
        verify(long["claims"], explain=long.get("explain"))
    )


def test_a_caller_who_has_left_costs_nothing_more(api):
    with held_classifier() as (passes, permits):
        connection = api.send("/v1/verify", {"claims": [CLAIMS[0]] * 64})
        wait_until(lambda: passes)
        connection.close()
        assert api.request("/health")[0] == api.request("/health")[0] == 200  # by now the closing has been seen
        permits.release(100)
        wait_until(lambda: not api.service._requests)
    assert len(passes) == 1


def test_a_caller_who_has_left_stops_between_turns_too(api):
    left = threading.Event()
    verifier = api.service._parts.verifier_for(Caller(left))
    assert verifier.classifier.encode("It is.", ["It is."]).sentences_read == 1
    left.set()
    for step in (lambda: verifier.classifier.encode("It is.", ["It is."]), lambda: verifier.embedder.heading("May")):
        with pytest.raises(CallerLeft):
            step()


def test_a_full_queue_answers_429_and_recovers(api, monkeypatch):
    monkeypatch.setattr(service_module, "MAX_REQUESTS", 2)
    body = {"claims": [CLAIMS[0]]}
    with held_classifier():
        held = [api.send("/v1/verify", body) for _ in range(2)]
        wait_until(lambda: api.service.is_full)
        response = api.send("/v1/check", {"text": "It is."}).getresponse()
        assert (response.status, response.headers["Retry-After"]) == (429, "1")
        assert "busy" in json.load(response)["detail"]
        assert (api.request("/page/review", {})[0], api.request("/health")[0]) == (429, 200)
    assert [status for status, _ in map(reply_to, held)] + [api.post("/v1/verify", body)[0]] == [200] * 3


def test_with_a_key_only_the_health_the_schema_and_the_login_are_open(verify):
    bearer = {"Authorization": f"Bearer {KEY}".encode()}
    with served(verify, KEY) as api:
        posts = [*ROUTES, "/page/review", "/page/download/report.html"]
        for wrong in ({}, {"Authorization": "Bearer open"}, {"Authorization": KEY}, {"Cookie": "derec-login=é"}):
            assert {api.request(path, {}, **wrong)[0] for path in posts} == {401}
            assert {api.request(path, **wrong)[0] for path in ("/other", "/page/page.js", "//v1/verify")} == {401}
        assert "Bearer" in api.post("/v1/verify", "[")[1]["detail"]
        assert {api.request(path)[0] for path in ("/health", "/openapi.json")} == {200}
        assert "three documents" not in api.request("/")[1] + api.request("/health")[1]
        assert api.post("/v1/verify", {"claims": CLAIMS}, **bearer)[0] == 200


@pytest.mark.parametrize("key", ["", KEY])
def test_listening_beyond_loopback_warns_unless_there_is_a_key(verify, key, monkeypatch, recwarn):
    create_server = socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda _, **options: create_server(("127.0.0.1", 0), **options))
    monkeypatch.setenv("DEREC_API_KEY", key)
    serve(verify, {}, "0.0.0.0", 0).close()
    assert any("Set DEREC_API_KEY" in str(warning.message) for warning in recwarn) == (not key)


def test_on_loopback_a_foreign_name_is_refused(api):
    assert api.request("/health", Host="rebound.example")[0] == 400
    assert api.request("/v1/verify", method="GET")[0] == 405
    assert api.request("/health", method="HEAD")[0] == 200


def test_a_port_that_is_taken_gets_one_line(derec, api, nli):
    code, _, said = derec("serve", "--model", nli, "--port", api.port)
    assert (code, said.count("\n"), "choose a free --port" in said) == (2, 1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_the_command_serves_several_corpora_and_stops_cleanly(derec, nli, embedder, folder, tmp_path):
    (tmp_path / "more.txt").write_text("The pool is red.")
    (folder / "photo.png").write_bytes(b"x")
    assert derec("index", "more.txt", "-o", "index", "--embedder", embedder)[0] == 0
    port, log = free_port(), tmp_path / "log"
    options = ["--corpus", folder, "--corpus", "index", "--model", nli, "--embedder", embedder]
    process = start_derec(["serve", *options, "--port", port], "", log)
    try:
        wait_until(lambda: log.exists() and "Serving on" in log.read_text())
        printed = derec("verify", "The pool is red.", "--server", f"127.0.0.1:{port}", "--json", "-o", "out.html")[1]
    finally:
        process.terminate()
    assert json.loads(printed) == approximately(json.loads(derec("verify", "The pool is red.", *options, "--json")[1]))
    assert all(name in (tmp_path / "out.html").read_text() for name in ("more.txt", "library.txt", "photo.png"))
    assert (exit_code(process), "Traceback" in log.read_text()) == (0, False)
