"""The real client against a stand-in. `publisher` has our package, and `stranger` cannot import it."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import tiny
from huggingface_hub import ModelCard
from stand_in_hub import TOKEN, hub_user
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load

REMOTE = """
from transformers import pipeline
verify = pipeline("derec-fact-verification", model=model, trust_remote_code=True, **options)
answer = verify(claims)
"""


@pytest.fixture(scope="module")
def publisher(hub, tmp_path_factory):
    with hub_user(hub, tmp_path_factory.mktemp("publisher")) as run:
        run("import derec_pipeline, os; from derec_pipeline.cli import main")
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

    endpoint = """
import runpy, huggingface_hub
path = huggingface_hub.snapshot_download("me/packaged")
handler = runpy.run_path(path + "/handler.py")["EndpointHandler"](path)
answer = [handler({"inputs": claims}), handler({"inputs": [" ", claims[0]], "parameters": {"top_k": 2}})]
"""
    every, (refused, short) = stranger(endpoint)[0]
    assert (every, refused["error"], len(short["evidence"])) == (expected, "the claim is empty", 2)

    files(hub, "me/packaged")["pipeline.py"] = b"raise SystemError('ran')"
    assert publisher("answer = derec_pipeline.load('me/packaged')(claims)", claims=CLAIMS)[0] == expected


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
    written = {p.relative_to(tmp_path / "dry").as_posix(): p.read_bytes() for p in (tmp_path / "dry").rglob("*.*")}
    assert there == written | {"notes.txt": b"Mine.", "evaluation/notes.txt": b"Mine."}
    there["README.md"] = there["README.md"].replace(b"---\n", b"---\nlicense: mit\n", 1) + b"Added on the Hub."
    for _ in range(2):
        command(*push, "--public")
    card = ModelCard(there["README.md"].decode())
    assert (card.data.license, card.text.count("Added on the Hub.")) == ("mit", 1)


def test_pushing_over_the_first_release_deletes_its_renamed_modules_and_no_others(hub, command, nli, embedder):
    with tarfile.open(Path(__file__).parent / "released/d075930.tar.xz") as archive:
        released = {Path(name).name for name in archive.getnames() if re.fullmatch(r"\./published/\w+\.py", name)}
    push = ["push", nli, "me/older", "--embedder", embedder]
    command(*push)
    there = files(hub, "me/older")
    today = set(there)
    there["search.py"] = b"Mine."
    command(*push)
    assert there["search.py"] == b"Mine."
    there.update(dict.fromkeys([*released, "mine.py"], b"Old."))
    command(*push)
    assert set(there) == today | {"mine.py"}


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
