"""The real client against a stand-in. `publisher` has our package, and `stranger` cannot import it."""

import io
import json
import re
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from stand_in_hub import TOKEN, hub_user
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.inference.hub import Destination

REMOTE = """
from transformers import pipeline
verify = pipeline("derec-fact-verification", model=model, trust_remote_code=True, **options)
answer = verify(claims)
"""


@pytest.fixture(scope="module")
def publisher(hub, tmp_path_factory):
    with hub_user(hub, tmp_path_factory.mktemp("publisher")) as run:
        run("import derec_pipeline, os; from derec_pipeline.cli import main")
        run("import datasets; datasets.config.USE_PARQUET_EXPORT = False")  # it would ask another host
        yield run


@pytest.fixture
def command(publisher):
    def run(*arguments, status=0):
        code, said = publisher("answer = main(arguments)", arguments=list(map(str, arguments)))
        assert code == status, said
        return said

    return run


def files(hub, name, kind="model"):
    return hub.repositories[kind, name]["files"]


def test_an_nli_model_with_a_corpus_gives_the_same_verdicts_to_a_stranger(
    hub, command, publisher, stranger, nli, embedder, folder, tmp_path
):
    local = shutil.copytree(embedder, tmp_path / "local")
    assert f"{hub.url}/me/packaged" in command("push", nli, "me/packaged", "--corpus", folder, "--embedder", local)
    shutil.rmtree(local)
    assert hub.repositories["model", "me/packaged"]["private"]
    expected = approximately(load(nli, corpus=folder, embedder=embedder)(CLAIMS))
    assert stranger(REMOTE, model="me/packaged", claims=CLAIMS, options={})[0] == expected
    own = stranger(REMOTE, options={"corpus": DOCUMENTS[:1]})[0]
    assert own == approximately(load(nli, corpus=DOCUMENTS[:1], embedder=embedder)(CLAIMS))

    card = ModelCard(files(hub, "me/packaged")["README.md"].decode())
    usage = re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
    result, printed = stranger(f"{usage}\nanswer = result")
    assert card.data.widget[0]["text"] == result["claim"]
    assert {item["label"]: item["score"] for item in card.data.widget[0]["output"]} == approximately(result["scores"])
    assert result["label"] in printed

    served = """
import runpy, huggingface_hub
path = huggingface_hub.snapshot_download("me/packaged")
handler = runpy.run_path(path + "/handler.py")["EndpointHandler"](path)
answer = [handler({"inputs": claims}), handler({"inputs": [" ", claims[0]], "parameters": {"top_k": 2}})]
"""
    every, (refused, short) = stranger(served)[0]
    assert (every, refused["error"], len(short["evidence"])) == (expected, "the claim is empty", 2)

    files(hub, "me/packaged")["pipeline.py"] = b"raise SystemError('ran')"
    assert publisher("answer = derec_pipeline.load('me/packaged')(claims)", claims=CLAIMS)[0] == expected


@pytest.fixture(scope="module")
def endpoint(stranger, verify, tmp_path_factory):
    """Sends a request to the handler of a saved checkpoint. The reply is encoded as a server would encode it."""
    folder = tmp_path_factory.mktemp("endpoint")
    verify.save_pretrained(folder)
    verify.add_hub_files(verify.verifier, folder, Destination("me/endpoint"), [])
    stranger("import json, runpy; serve = runpy.run_path(path + '/handler.py')['EndpointHandler'](path)", path=folder)
    send = "answer = json.loads(json.dumps(serve(request), ensure_ascii=False).encode())"
    return lambda inputs, **parameters: stranger(send, request={"inputs": inputs, "parameters": parameters})[0]


def test_the_endpoint_answers_claims_and_answers_in_their_order(endpoint, verify):
    answer = {"text": "Hello! It opened in 1950. It is grey.", "documents": DOCUMENTS[:1], "question": "When?"}
    draft, claim = {"text": CLAIMS[1]}, {"claim": CLAIMS[2], "text": "Not this."}
    assert endpoint(answer) == approximately(verify.check(answer))
    assert endpoint(claim) == approximately(verify(CLAIMS[2]))
    expected = [verify.check(answer), verify(CLAIMS[0]), verify(CLAIMS[2]), verify.check(draft)]
    assert endpoint([answer, CLAIMS[0], claim, draft]) == approximately(expected)
    assert endpoint([]) == []


def test_the_endpoints_parameters_hold_for_claims_and_answers(endpoint):
    details = {
        "early": ("2019", "Post"),
        "rival": ("2021", "Star"),
        "right": ("2021", "Post"),
        "late": ("2023", "Post"),
    }
    documents = [
        {"source": source, "text": f"The bridge is {source}.", "date": date, "metadata": {"outlet": outlet}}
        for source, (date, outlet) in details.items()
    ]
    inputs = [{key: "The bridge is right.", "documents": documents} for key in ("claim", "text")]
    result, report = endpoint(inputs, after="2020", before="2022", where={"outlet": "Post"}, threshold=1)
    for verdict in (result, *report["sentences"]):
        assert [item["source"] for item in verdict["evidence"]] == ["right"]
        assert "below-threshold" in verdict["doubts"]
    with pytest.raises(AssertionError, match="after must be an ISO date"):
        endpoint(inputs[1], after="soon")
    with pytest.raises(AssertionError, match="with any of top_k"):
        endpoint(inputs[1], on_error="raise")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"text": 3}, "the text must be text, not int"),
        ({"text": "It is.", "documents": [3]}, "document 0: a document is a string or a record"),
        ({"text": "It \ud800."}, "the text has a broken character at offset 3"),
        ({"text": "It is.", "question": "\ud800"}, "the question has a broken character"),
        ("It \ud800.", "the claim has a broken character at offset 3"),
        ({"claim": "It is.", "evidence": [{"text": "It is.", "title": "\ud800"}]}, "the evidence's 'title'"),
        ({"answer": "It is."}, "an input record needs the key 'claim'"),
    ],
    ids=ascii,
)
def test_a_bad_input_costs_the_endpoints_other_inputs_nothing(endpoint, verify, bad, reason):
    answers = [{"text": claim} for claim in CLAIMS[:2]]
    first, refused, *rest = endpoint([answers[0], bad, CLAIMS[2], answers[1]])
    assert [first, *rest] == approximately([verify.check(answers[0]), verify(CLAIMS[2]), verify.check(answers[1])])
    assert refused == endpoint(bad)
    assert refused.pop("error").startswith(reason)
    if "text" in bad:
        assert refused == {"passed": False, "score": 0, "sentences": [], "skipped": []}
    else:
        assert (refused["label"], refused.keys()) == (None, rest[0].keys())


def test_an_index_and_a_model_that_names_it_load_by_their_ids(
    hub, command, publisher, stranger, nli, embedder, tmp_path, verify
):
    EvidenceIndex.build(DOCUMENTS, tmp_path / "index", embedder)
    command("push", tmp_path / "index", "me/archive")
    command("push", nli, "me/naming", "--corpus", "me/archive")
    assert not [name for name in files(hub, "me/naming") if name.startswith("derec-corpus/")]
    assert stranger(REMOTE, model="me/naming", claims=CLAIMS, options={})[0] == approximately(verify(CLAIMS))
    found = publisher("answer = derec_pipeline.load(model, corpus='me/archive')(claims)", model=nli, claims=CLAIMS)[0]
    assert found == approximately(verify(CLAIMS))
    changed = "v = derec_pipeline.load('me/naming'); v.index.remove('ferry')"
    assert publisher(f"{changed}; v.save_pretrained('less'); answer = len(derec_pipeline.load('less').index)")[0] == 8
    assert publisher("answer = len(derec_pipeline.load('me/naming').index)")[0] == 12  # the download is unchanged
    replaced = "v = derec_pipeline.load('me/naming'); was = weakref.ref(v.index); v.index = None; gc.collect()"
    assert publisher(f"import gc, weakref; {replaced}; answer = was() is None")[0] is True
    assert b"12 sentences of 3 documents" in files(hub, "me/archive", "dataset")["README.md"]


def test_a_dataset_loads_by_its_id_and_trains(hub, command, publisher, stranger, learnable, nli, tmp_path):
    command("push", learnable, "me/data", "--license", "cc0-1.0")
    card = files(hub, "me/data", "dataset")["README.md"].decode()
    assert "license: cc0-1.0" in card
    usage = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    pushed = stranger(f"{usage}\nanswer = dataset['test'].to_list()")[0]
    assert pushed == stranger("answer = load_dataset(path)['test'].to_list()", path=learnable)[0]
    command(
        "train",
        "me/data",
        "-o",
        tmp_path / "run",
        "--model",
        nli,
        "--epochs",
        1,
        "--corpus",
        "me/data/indexes/tiny/test",
    )
    command("evaluate", "me/data", "--model", tmp_path / "run")
    command("push", tmp_path / "run", "me/trained")
    publisher("derec_pipeline.load('me/trained').push_to_hub('me/trained')")
    assert b"Baseline: claim-only" in files(hub, "me/trained")["README.md"]
    expected = load(tmp_path / "run", corpus=learnable / "indexes/tiny/test")(CLAIMS)
    assert stranger(REMOTE, model="me/trained", claims=CLAIMS, options={})[0] == approximately(expected)


def test_a_pipeline_pushes_itself_with_or_without_the_package(hub, publisher, stranger, nli, embedder, verify):
    push = "derec_pipeline.load(model, corpus=documents, embedder=embedder).push_to_hub(name, **options)"
    publisher(push, model=nli, documents=DOCUMENTS, embedder=embedder, name="me/pipe", options={})
    stranger(REMOTE + "verify.push_to_hub('me/copy')", model="me/pipe", claims=CLAIMS, options={})
    assert stranger(REMOTE, model="me/copy")[0] == approximately(verify(CLAIMS))
    assert files(hub, "me/copy")["LICENSE-code"] == files(hub, "me/pipe")["LICENSE-code"]
    assert {"README.md", "handler.py", "requirements.txt"} <= files(hub, "me/pipe").keys()
    assert [hub.repositories["model", name]["private"] for name in ("me/pipe", "me/copy")] == [True, True]
    publisher(push, name="me/open", options={"private": False, "corpus": False})
    assert "the corpus is left out" in publisher(push, options={})[1]
    assert "derec-corpus/index.sqlite" not in files(hub, "me/open")
    with pytest.raises(AssertionError, match="exists and is public"):
        publisher(push, options={"private": True})
    publisher("derec_pipeline.load('me/pipe').save_pretrained('saved', push_to_hub=True, repo_id='me/saved')")
    assert stranger(REMOTE, model="me/saved")[0] == approximately(verify(CLAIMS))
    login = "t = os.environ.pop('HF_TOKEN'); v = derec_pipeline.load('me/copy', token=t); os.environ['HF_TOKEN'] = t"
    assert publisher(f"{login}; answer = len(v.index)")[0] == 12


def test_pushing_again_is_safe(hub, command, nli, embedder, folder, tmp_path):
    push = ["push", nli, "me/again", "--embedder", embedder]
    command(*push, "--corpus", folder, "--public")
    assert "is public: add --public" in command(*push, status=2)
    there = files(hub, "me/again")
    there["notes.txt"] = there["evaluation/notes.txt"] = b"Mine."
    before, hub.refuse_blobs = dict(there), True
    said = command(*push, "--public", status=2)
    hub.refuse_blobs = False
    assert "Cannot upload to me/again" in said.splitlines()[-1]
    assert there == before
    command(*push, "--public")
    command(*push, "--dry-run", tmp_path / "dry")
    found = filter(Path.is_file, (tmp_path / "dry").rglob("*"))
    written = {path.relative_to(tmp_path / "dry").as_posix(): path.read_bytes() for path in found}
    assert there == written | {"notes.txt": b"Mine.", "evaluation/notes.txt": b"Mine."}
    there["README.md"] = there["README.md"].replace(b"---\n", b"---\nlicense: mit\n", 1) + b"Added on the Hub."
    for _ in range(2):
        command(*push, "--public")
    card = ModelCard(there["README.md"].decode())
    assert (card.data.license, card.text.count("Added on the Hub.")) == ("mit", 1)


def test_pushing_again_leaves_a_users_own_module(hub, command, nli, embedder):
    push = ["push", nli, "me/older", "--embedder", embedder]
    command(*push)
    there = files(hub, "me/older")
    there["search.py"] = b"Mine."
    command(*push)
    assert there["search.py"] == b"Mine."


@pytest.mark.parametrize("token", ["", "hf_wrong"])
def test_a_missing_login_gets_one_line(publisher, command, nli, embedder, token):
    publisher("os.environ['HF_TOKEN'] = token", token=token)
    said = command("push", nli, "me/never", "--embedder", embedder, status=2)
    publisher("os.environ['HF_TOKEN'] = token", token=TOKEN)
    assert ("hf auth login" in said, said.count("\n")) == (True, 1)


def test_an_index_cannot_switch_remote_code_on(embedder, tmp_path, derec):
    EvidenceIndex.build(DOCUMENTS, "index", embedder)
    derec("push", "index", "me/index", "--dry-run", "copy")
    (tmp_path / "copy/derec-embedder/theirs.py").write_text("open('ran', 'w')\nclass Module: pass")
    modules = tmp_path / "copy/derec-embedder/modules.json"
    modules.write_text(json.dumps([module | {"type": "theirs.Module"} for module in json.loads(modules.read_text())]))
    with pytest.raises(ValueError, match="Cannot load the embedder"):
        EvidenceIndex.open("copy")
    store = EvidenceIndex.open("index")._store
    store.set(embedder=store.get("embedder") | {"model": str(modules.parent), "trust_remote_code": True})
    with pytest.raises(ValueError, match="trust_remote_code"):
        EvidenceIndex.open("index")
    model = tiny.save_classifier(tmp_path / "model", derec={"embedder": {"model": "a/b", "trust_remote_code": True}})
    with pytest.raises(ValueError, match="Unknown embedder setting"):
        load(model)
    assert not (tmp_path / "ran").exists()


def serve(hub, name, folder, kind="model"):
    held = {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*") if path.is_file()
    }
    hub.repositories[kind, name] = {"id": name, "private": False, "files": held}
    return held


@pytest.fixture
def during(hub, publisher):
    """Runs code while the Hub fails. Wherever the client would wait, it notes that in `waits`."""
    publisher("from unittest import mock; import huggingface_hub.utils._http as client")

    def run(outage, code, **values):
        hub.requests.clear()
        hub.outage, hub.refusals = (None, outage) if isinstance(outage, dict) else (outage, {})
        publisher("clock, client.time = client.time, mock.Mock(wraps=client.time, sleep=mock.Mock())")
        try:
            return publisher(code, **values)
        finally:
            hub.outage, hub.refusals = None, {}
            assert publisher("answer, client.time = client.time.sleep.call_count, clock")[0] == 0, "it waited"

    return run


@pytest.fixture(scope="module")
def cached(hub, nli, checker, embedder, reranker, learnable, tmp_path_factory):
    for name, folder in {"nli": nli, "checker": checker, "embedder": embedder, "reranker": reranker}.items():
        serve(hub, f"cached/{name}", folder)
    serve(hub, "cached/data", learnable, "dataset")
    folder = tmp_path_factory.mktemp("index")
    EvidenceIndex.build(DOCUMENTS, folder, embedder)
    serve(hub, "cached/index", folder, "dataset")


LIMITED = (429, "Too many requests")
VERIFY = "answer = derec_pipeline.load(model, corpus='cached/index', embedder='cached/embedder', **options)(claims)"


@pytest.mark.parametrize("outage", [429, 503, "hang up"])
def test_cached_models_verify_without_waiting_for_a_failing_hub(hub, publisher, during, cached, outage):
    model, options = ("cached/checker", {}) if outage == 503 else ("cached/nli", {"reranker": "cached/reranker"})
    expected, _ = publisher(VERIFY, model=model, options=options, claims=CLAIMS)
    assert during(outage, VERIFY)[0] == expected
    assert len(hub.requests) <= 20


def test_the_commands_go_on_from_the_cache(publisher, during, cached, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("marked.jsonl").write_text(json.dumps({"text": "It is grey.", "documents": ["It is."], "supported": True}))
    warm = "derec_pipeline.load('cached/nli', corpus=['A.'], embedder='cached/embedder'); datasets.load_dataset(data)"
    publisher(warm, data="cached/data")
    models = ["--model", "cached/nli", "--embedder", "cached/embedder"]
    for arguments in (
        ["index", folder, "-o", tmp_path / "index", *models[2:]],
        ["verify", "It is grey.", "--corpus", tmp_path / "index", *models[:2]],
        ["train", "cached/data", "-o", tmp_path / "run", *models[:2], "--epochs", 1],
        ["calibrate", "cached/data", "--model", tmp_path / "run", "-o", tmp_path / "calibrated", "--split", "train"],
        ["train-checker", tmp_path / "marked.jsonl", "-o", tmp_path / "checker", *models[:2], "--epochs", 1],
    ):
        code, said = during(429, "answer = main(arguments)", arguments=list(map(str, arguments)))
        assert code == 0, said
    save = "derec_pipeline.load('cached/nli', corpus=index).save_pretrained(saved)"
    during(429, save, index=tmp_path / "index", saved=tmp_path / "saved")
    assert (tmp_path / "saved/model.safetensors").exists()


@pytest.mark.parametrize("option", ["--model", "--embedder", "--reranker", "--corpus"])
def test_what_is_not_cached_gets_one_line(during, nli, embedder, folder, option):
    arguments = [
        "verify",
        "It is.",
        *sum(({"--model": nli, "--embedder": embedder, "--corpus": folder} | {option: "never/fetched"}).items(), ()),
    ]
    code, said = during(429, "answer = main(arguments)", arguments=arguments)
    assert (code, said.count("\n")) == (2, 1), said
    assert "The cache lacks files of never/fetched, and the Hub is limiting requests (429)" in said


def test_a_hub_that_answers_again_brings_its_newer_revision(hub, publisher, during, nli, trained):
    labels = "answer = derec_pipeline.load('cached/changing').labels"
    serve(hub, "cached/changing", nli)
    old, _ = publisher(labels)
    serve(hub, "cached/changing", trained)
    for outage in (429, {"resolve": LIMITED}, {"revision": LIMITED}):
        assert during(outage, labels)[0] == old
    assert publisher(labels)[0] == during(429, labels)[0] == ["false", "half", "true"]


def test_weights_in_a_bin_file_are_not_sent_for_conversion(hub, publisher, nli):
    held, weights = serve(hub, "cached/old", nli), io.BytesIO()
    del held["model.safetensors"]
    torch.save(load_file(Path(nli, "model.safetensors")), weights)
    held["pytorch_model.bin"] = weights.getvalue()
    code = """
from unittest import mock
with mock.patch("transformers.modeling_utils.Thread") as thread:
    derec_pipeline.load("cached/old")
answer = thread.call_count, os.environ.get("DISABLE_SAFETENSORS_CONVERSION")
"""
    assert publisher(code)[0] == [0, None]


def test_a_pickle_keeps_a_corpus_on_the_hub_by_its_name_and_holds_no_token(publisher, cached):
    code = """
import pickle
pickled = pickle.dumps(derec_pipeline.load("cached/nli", corpus="cached/index", token=token))
answer = pickle.loads(pickled).verifier.corpus_on_hub, token.encode() in pickled
"""
    assert publisher(code, token=TOKEN)[0] == ["cached/index", False]
