"""What the Hub accepts, and what travels with a checkpoint. The real client meets the stand-in in this process."""

import json
import re
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import raw
import torch
import transformers
from huggingface_hub import HfApi, constants
from hypothesis import example, given, settings
from hypothesis import strategies as st
from stand_in_hub import TOKEN, header_errors, running_hub, tag
from tiny import DOCUMENTS

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.cards import split_card
from derec_pipeline.data.card import is_chosen_from_ruling
from derec_pipeline.data.folder import _is_carried_over
from derec_pipeline.hub import handler, requirements, space, space_limit
from derec_pipeline.hub.card_header import dataset_id, listed_datasets
from derec_pipeline.hub.requirements import inference_requirements
from derec_pipeline.inference import checkpoint_licences, hub_upload, pipeline
from derec_pipeline.inference.checkpoint import PROBE_NAME
from derec_pipeline.inference.errors import InputError
from derec_pipeline.inference.presets import TASK
from derec_pipeline.inference.probe import Probe

REPORT = {"temperature": 2.0, "threshold": 0.5, "accuracy": 0.9, "claims": 123, "claim_hashes": ["private"]}


@pytest.fixture(scope="module")
def server():
    with running_hub() as hub:
        yield hub


@pytest.fixture(autouse=True)
def no_uploads(server, monkeypatch, tmp_path):
    """Here the client may upload, because it is pointed at the stand-in and refused any other host."""

    def only_the_stand_in(request):
        assert str(request.url).startswith(server.url + "/"), request.url

    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    changed = {"ENDPOINT": server.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "hub")}
    for name, value in (changed | {"HF_HUB_DISABLE_XET": True, "HF_HUB_OFFLINE": False}).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", server.url)
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None)  # or its client would keep the stand-in's address
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hooks = huggingface_hub.get_session().event_hooks
    monkeypatch.setitem(hooks, "request", [only_the_stand_in, *hooks["request"]])
    server.repositories.clear()
    server.refusals.clear()


@pytest.fixture(autouse=True)
def little_code(monkeypatch):
    """Finding and copying the modules takes most of a save's time, and test_hub.py covers it."""
    monkeypatch.setattr("derec_pipeline.inference.checkpoint_saving._copy_code", lambda folder: None)


def put(server, name, folder, kind="model"):
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}
    server.repositories[kind, name] = {"id": name, "private": True, "files": files}
    return server.repositories[kind, name]


def checkpoint(origin, folder, **record):
    shutil.copytree(origin, folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"derec": {"input_format": "nli"} | record}))
    return folder


def test_a_trained_models_card_passes_the_hub_and_its_licences_and_calibration_travel(
    server, nli, embedder, tmp_path, monkeypatch
):
    base = put(server, "them/base", nli)
    base["files"] |= {"README.md": b"---\nlicense: mit\n---\n", "LICENSE": b"Their terms."}
    tag(base, "old")
    base["files"]["README.md"] = b"---\nlicense: cc-by-nc-4.0\n---\n"
    training = {"model": "them/base", "revision": "old", "dataset": {"name": "Prüfung (2024)"}, "later": [0.5]}
    run = checkpoint(nli, tmp_path / "run", training=training, calibration=REPORT | {"claim_hashes": None})
    (run / "calibration.json").write_text(json.dumps(REPORT))
    history = {"best_epoch": 1, "epochs": [{"validation_f1": 0.5, "validation_accuracy": 0.5}]}
    (run / "training.json").write_text(json.dumps(history))
    verify = load(run, embedder=embedder, corpus=DOCUMENTS)

    with pytest.warns(UserWarning, match="me/model gets the full text of the corpus"):
        verify.push_to_hub("me/model")
    files = server.repositories["model", "me/model"]["files"]
    header, text = split_card(files["README.md"].decode())
    assert (header["license"], header["language"], header["datasets"]) == ("mit", ["en"], ["prufung-2024"])
    assert header["model-index"][0]["results"][0]["dataset"]["type"] == "prufung-2024"
    for said in ("rests on 123 claims.", "@inproceedings{qazi", "licence of the base model", "hf-serve", "| Later |"):
        assert said in text
    assert not re.search("yang2022|from the ruling", text)
    assert files["LICENSE-base-model"] == b"Their terms."
    assert b"Apache License" in files["LICENSE-code"]
    assert json.loads(files["calibration.json"]) | {"claim_hashes": ["private"]} == REPORT
    assert b"private" not in files["calibration.json"]

    saved = tmp_path / "saved"
    saved.mkdir()
    (saved / "LICENSE").write_text("Mine.")
    verify.save_pretrained(saved, corpus=False)
    assert json.loads((saved / "calibration.json").read_text()) == REPORT
    assert (saved / "LICENSE").read_text() == "Mine."

    # As a checkpoint's own copy of the code publishes it, with no package, and with the base model gone.
    monkeypatch.setattr(checkpoint_licences, "distributions", lambda name: [])
    monkeypatch.setattr(pipeline, "_registered_class", lambda: pipeline.FactVerificationPipeline)
    del server.repositories["model", "them/base"]
    load("me/model").push_to_hub("me/copy", corpus=False)
    copy = server.repositories["model", "me/copy"]["files"]
    assert split_card(copy["README.md"].decode()) == ({"license": "mit"}, "")
    for name in ("LICENSE-code", "LICENSE-base-model", "calibration.json"):
        assert copy[name] == files[name]

    load(nli, embedder=embedder).save_pretrained(saved)
    assert not (saved / "calibration.json").exists()


def test_a_licence_that_is_out_of_reach_is_said_to_be_left_out_and_the_next_save_finds_it(
    server, nli, tmp_path, monkeypatch
):
    put(server, "them/base", nli)["files"]["README.md"] = b"---\nlicense: mit\n---\n"
    huggingface_hub.hf_hub_download("them/base", "config.json")  # as loading it does
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="licence of them/base is left out"):
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        entries = checkpoint_licences.carry_licences("them/base", {}, {}, tmp_path)
    saved = checkpoint(nli, tmp_path / "saved", **entries)
    assert checkpoint_licences.carry_licences(str(saved), entries, {}, tmp_path) == {"base_license": {"license": "mit"}}
    run = checkpoint(nli, tmp_path / "run", training={"model": str(tmp_path / "gone")})
    with pytest.warns(UserWarning, match="gone is left out"):
        checkpoint_licences.carry_licences(str(run), {}, {}, tmp_path)


def test_the_codes_licence_is_found_from_a_clone_that_a_build_left_an_egg_info_in(tmp_path, monkeypatch):
    (tmp_path / "derec_pipeline.egg-info").mkdir()
    (tmp_path / "derec_pipeline.egg-info/PKG-INFO").write_text("Name: derec-pipeline\n")
    monkeypatch.syspath_prepend(tmp_path)
    checkpoint_licences.write_code_licence(tmp_path / "copy")
    assert "Apache License" in (tmp_path / "copy").read_text()


def test_a_repository_requires_only_what_applies_on_the_hubs_machines(monkeypatch):
    stated = ["a>=1", 'b>=1; extra == "cpu"', 'b>=2; sys_platform == "win32" and extra == "cpu"', 'c; extra == "dev"']
    monkeypatch.setattr(requirements, "requires", lambda name: stated)
    assert requirements.package_requirements() == ["a>=1", "b>=1"]


@pytest.mark.parametrize("has_words", [False, True])
def test_a_probe_and_a_tuned_embedder_are_read_from_the_hub_and_a_space_copies_neither(
    server, nli, embedder, tmp_path, has_words
):
    run = checkpoint(nli, tmp_path / "run", probe=True, embedder={"model": "./derec-embedder-1"})
    shutil.copytree(embedder, run / "derec-embedder-1")
    bias = torch.tensor([1.0, 2, 5]).log()
    tensors = {"mean": torch.zeros(2, 32), "scale": torch.ones(2, 32), "weight": torch.zeros(3, 64), "bias": bias}
    if has_words:
        tensors |= {"words": torch.tensor([7]), "rarity": torch.ones(1), "word_weight": torch.zeros(3, 1)}
    Probe(**tensors).save(run)
    load(run).push_to_hub("me/model")
    card = server.repositories["model", "me/model"]["files"]["README.md"].decode()
    assert "a linear probe on all the layers" in card
    assert ("the words of all the evidence" in card) == ("counts only by its words" in card) == has_words

    class Subclass(pipeline.FactVerificationPipeline):
        pass

    verify = transformers.pipeline(TASK, model="me/model", pipeline_class=Subclass)
    scores = verify({"claim": "It is grey.", "evidence": ["It is."]})["scores"]
    assert sorted(scores.values()) == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    assert "embedder" not in space._bundle(verify.verifier, tmp_path / "space", [], None)
    assert not (tmp_path / "space").exists()
    verify.save_pretrained(tmp_path / "saved")
    assert (tmp_path / "saved" / PROBE_NAME).read_bytes() == (run / PROBE_NAME).read_bytes()


def test_a_corpus_is_read_at_the_revision_asked_for(server, nli, embedder, tmp_path):
    folder = checkpoint(nli, tmp_path / "model", corpus="./derec-corpus")
    index = EvidenceIndex.build(DOCUMENTS, folder / "derec-corpus", embedder)
    repositories = [put(server, "me/model", folder), put(server, "me/archive", index.folder, "dataset")]
    index.remove("ferry")
    index.close()
    for repository, name in zip(repositories, ("derec-corpus/index.sqlite", "index.sqlite"), strict=True):
        tag(repository, "v1")
        repository["files"][name] = (folder / "derec-corpus/index.sqlite").read_bytes()
    assert len(transformers.pipeline(TASK, model="me/model", revision="v1").index) == 12
    assert len(load(nli, corpus="me/archive@v1").index) == 12
    assert len(load(nli, corpus="me/archive").index) == 8


@settings(max_examples=40)
@given(st.text(st.characters(), min_size=1))
@example("claims (1) [é]")
@example("..")
@example("a" * 300)
@example("\udcff")
def test_any_file_name_gives_an_id_that_the_hub_takes(name):
    found = dataset_id({"name": name, "warning": "Reduced."})
    huggingface_hub.utils.validate_repo_id(found)
    assert header_errors(f"---\ndatasets: [{json.dumps(found)}]\n---\n", "model") == []


def test_a_cards_datasets_are_told_apart_and_the_users_stay():
    assert dataset_id({"name": "声明"}) != dataset_id({"name": "主张"})
    earlier = {"datasets": ["fever", "old"], "model-index": [{"results": [{"dataset": {"type": "old"}}]}]}
    assert listed_datasets(earlier, {"name": "New", "repository": "me/New"}) == ["fever", "me/New"]


@pytest.mark.parametrize("kind", ["model", "dataset", "space"])
def test_a_refusal_gives_the_hubs_reason_and_leaves_the_hub_as_it_was(server, tmp_path, monkeypatch, kind):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "model.safetensors").write_text("Weights.")

    def refused(reason):
        with pytest.raises(InputError, match=re.escape(reason)) as caught:
            hub_upload.upload(folder, "me/new", kind, True, ())
        assert "\n" not in str(caught.value)
        assert "hf auth login" not in str(caught.value)

    (folder / "README.md").write_text("---\ndatasets: [é é]\n---\n", encoding="utf-8")
    refused('"datasets" with value "é é" fails to match')
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    server.refusals["commit"] = 403, "Private repository storage limit reached"
    refused("Private repository storage limit reached")
    with monkeypatch.context() as patch:
        patch.setattr(server, "refuse_blobs", True)
        refused("Storage is full")
    assert not server.repositories
    HfApi().create_repo("me/new", repo_type=kind, space_sdk="docker" if kind == "space" else None)
    refused("storage limit reached")
    assert list(server.repositories) == [(kind, "me/new")]


@pytest.mark.parametrize("arrives", [False, True])
def test_an_interrupted_push_removes_its_repository_unless_the_commit_arrived(server, tmp_path, monkeypatch, arrives):
    commit = HfApi.create_commit

    def interrupted(*arguments, **options):
        if arrives:
            commit(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(HfApi, "create_commit", interrupted)
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(KeyboardInterrupt):
        hub_upload.upload(tmp_path, "me/new", "model", True, ())
    assert bool(server.repositories) == arrives


def test_a_reduced_sets_card_says_where_its_reports_came_from(server, derec, build):
    records = raw.records()
    for record in (record for split in records.values() for record in split):
        record["reports"] = record["reports"][:1]
    build(raw.write_rawfc(records))
    code, _, said = derec("push", "out", "me/data", "--license", "MIT licence")
    assert (code, "give --license one of" in said, '"MIT licence" fails' in said) == (2, True, True)
    assert not server.repositories
    Path("out/LICENSE").write_text("Mine.")
    assert derec("push", "out", "me/data", "--license", "mit")[0] == 0
    files = server.repositories["dataset", "me/data"]["files"]
    header, text = split_card(files["README.md"].decode())
    assert (header["language"], header["license"], files["LICENSE"]) == (["en"], "mit", b"Mine.")
    for said in ("chosen from the ruling", "@inproceedings{qazi", "@inproceedings{yang", "published under `mit`"):
        assert said in text
    assert not is_chosen_from_ruling("rawfc", {"train": {"claims": 10, "reports": 210}})

    # As the first release wrote it: a rebuild must not take the differences for a user's edits.
    card = Path("out/README.md").read_text().replace("language:\n- en\n", "").replace("Licence and credit", "Credit")
    card = re.sub(r"(?s)> \*\*The reports.*?\n\n|```bibtex.*?```", "", card)
    card = card.replace("They chose the sentences that the reports hold.", "They had no part in retrieval.")
    record = split_card(card)[0]["derec"]
    assert _is_carried_over(card, record)
    assert not _is_carried_over(card.replace("## Credit", "## Credit, mine"), record)


def test_a_space_past_its_limit_is_refused_before_anything_is_uploaded(server, derec, nli, embedder, monkeypatch):
    large = shutil.copytree(nli, "large")
    with Path(large, "model.safetensors").open("ab") as weights:
        weights.truncate(10**9 + 1)  # sparse, and no longer a model: it must be refused before it is loaded
    code, _, said = derec("push", large, "me/page", "--space")
    Path(large, "model.safetensors").unlink()
    assert (code, said.count("\n"), "limit is 1 GB" in said, "my-name/my-model" in said) == (2, 1, True, True)

    monkeypatch.setattr(space_limit, "LIMIT", Path(nli, "model.safetensors").stat().st_size + 1)
    code, _, said = derec("push", nli, "me/page", "--space", "--embedder", embedder)
    assert (code, "limit is 1 GB" in said, server.repositories) == (2, True, {})
    with pytest.warns(UserWarning, match="stores 0.90 GB already"):
        space_limit.require_room(Path(large), stored=9 * 10**8)


def test_the_handler_names_the_container_when_transformers_is_too_old(monkeypatch):
    (required,) = [line for line in inference_requirements() if line.startswith("transformers")]
    assert f">={handler._OLDEST_TRANSFORMERS}" in required
    monkeypatch.setattr(handler.transformers, "__version__", "4.51.3")
    with pytest.raises(RuntimeError, match=r"has 4\.51\.3.*hf-serve.*TASK=custom"):
        handler.EndpointHandler("unused")
