import io
import json
import random
import sys

import datasets
import pytest
import tiny
from accelerate.state import AcceleratorState
from forked import exit_code, free_port, start_derec
from huggingface_hub import HfApi, constants
from hypothesis import settings
from stand_in_hub import hub_user, running_hub
from transformers import dynamic_module_utils

import derec_pipeline
from derec_pipeline.cli import main
from derec_pipeline.inference import checker_weights

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
datasets.disable_progress_bars()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Indexes of folders go here, not among the user's own."""
    folder = tmp_path_factory.mktemp("assets")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(folder))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(folder))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", folder / "datasets")
    monkeypatch.setenv("HF_DATASETS_CACHE", str(folder / "datasets"))
    return folder


@pytest.fixture(scope="session")
def merged_checkers(tmp_path_factory):
    return tmp_path_factory.mktemp("merged")


@pytest.fixture(autouse=True)
def one_merge(request, monkeypatch, merged_checkers):
    """The real checker is merged once, and not into each test's own cache."""
    if request.node.get_closest_marker("real"):
        monkeypatch.setattr(checker_weights, "cache_folder", lambda *key: merged_checkers / key[-1])


@pytest.fixture
def derec(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def in_two(tmp_path, monkeypatch):
    """Run a command in two processes that have the environment which a launcher gives, and return its output."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")

    def run(*arguments, before=""):
        port = str(free_port())
        group = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        outputs = {rank: tmp_path / f"printed-{rank}" for rank in "01"}
        processes = [
            start_derec([*arguments, "--device", "cpu"], before, path, RANK=rank, LOCAL_RANK=rank, **group)
            for rank, path in outputs.items()
        ]
        assert list(map(exit_code, processes)) == [0, 0]
        return "".join(path.read_text() for path in outputs.values())

    return run


@pytest.fixture
def build(derec, embedder):
    """Run `derec dataset`, which must succeed, into the folder `out`, and return what it said."""

    def run(source, *options, name="tiny"):
        code, _, said = derec(
            "dataset", source, "-o", "out", "--embedder", embedder, *(["--name", name] if name else []), *options
        )
        assert code == 0, said
        return said

    return run


@pytest.fixture(autouse=True)
def no_uploads(monkeypatch):
    """Only a process that is pointed at the stand-in Hub may upload."""
    for method in ("create_repo", "create_commit"):
        monkeypatch.setattr(HfApi, method, lambda *_, **__: pytest.fail("a test tried to upload"))


@pytest.fixture(scope="session")
def hub():
    with running_hub() as hub:
        yield hub


@pytest.fixture(scope="session")
def stranger(hub, tmp_path_factory):
    """Runs code in a process that cannot import our package."""
    with hub_user(hub, tmp_path_factory.mktemp("stranger")) as run:
        run("import sys; sys.modules['derec_pipeline'] = None")
        yield run


@pytest.fixture
def offline_stranger(stranger):
    """The same process, as if HF_HUB_OFFLINE and HF_EVALUATE_OFFLINE were set."""
    switch = """
import datasets, evaluate, huggingface_hub.constants
huggingface_hub.constants.HF_HUB_OFFLINE = datasets.config.HF_HUB_OFFLINE = evaluate.config.HF_EVALUATE_OFFLINE = on
"""
    stranger(switch, on=True)
    yield stranger
    stranger(switch, on=False)


@pytest.fixture(scope="session")
def remote_code(tmp_path_factory):
    """Where checkpoints' code is copied to. A process can import such code from one folder only."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path_factory.mktemp("modules")))
        yield


@pytest.fixture(autouse=True)
def fresh_accelerate():
    """Accelerate keeps the first precision and device of a process."""
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture(scope="session")
def learnable(tmp_path_factory, embedder):
    """A dataset of 33, 9 and 7 claims whose label only the evidence tells."""
    folder = tmp_path_factory.mktemp("learnable")
    generator = random.Random(0)
    with (folder / "claims.jsonl").open("w") as file:
        for number, split in enumerate(["train"] * 33 + ["validation"] * 9 + ["test"] * 7):
            label, word = [("true", "bridge"), ("false", "ferry"), ("half", "library")][number % 3]
            claim = " ".join(generator.choices(["it", "is", "on", "in", "may", "the"], k=generator.randint(6, 9)))
            evidence = [f"{word} " * generator.randint(8, 20), word]
            print(json.dumps({"claim": claim, "label": label, "split": split, "evidence": evidence}), file=file)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(folder / "cache"))
        arguments = [folder / "claims.jsonl", "-o", folder / "data", "--embedder", embedder, "-k", 4, "--save-index"]
        assert main(["dataset", *map(str, arguments), "--name", "tiny"]) == 0
    return folder / "data"


@pytest.fixture
def train(derec, learnable, nli):
    def run(*options, output="run", model=nli, data=learnable):
        return derec("train", data, "-o", output, "--model", model, "--device", "cpu", *options)

    return run


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    return tiny.save_embedder(tmp_path_factory.mktemp("embedder"))


@pytest.fixture(scope="session")
def other_embedder(tmp_path_factory):
    return tiny.save_embedder(tmp_path_factory.mktemp("other-embedder"), seed=1)


@pytest.fixture(scope="session")
def nli(tmp_path_factory):
    return tiny.save_classifier(tmp_path_factory.mktemp("nli"))


@pytest.fixture(scope="session")
def checker(tmp_path_factory):
    return tiny.save_checker(tmp_path_factory.mktemp("checker"))


@pytest.fixture(scope="session")
def unweighed(tmp_path_factory):
    """The weights of `nli`, in a checkpoint whose entry makes it a trained classifier."""
    return tiny.save_classifier(tmp_path_factory.mktemp("unweighed"), derec={"input_format": "nli"})


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return tiny.save_classifier(folder, labels=["false", "half", "true"], derec={"input_format": "paper"})


@pytest.fixture(scope="session")
def reranker(tmp_path_factory):
    return tiny.save_classifier(tmp_path_factory.mktemp("reranker"), architecture="bert", labels=["LABEL_0"])


@pytest.fixture
def check(derec, nli, embedder, folder):
    return lambda *arguments, **options: derec(
        "verify", "--corpus", folder, "--model", nli, "--embedder", embedder, *arguments, **options
    )


@pytest.fixture(scope="session")
def verify(nli, embedder):
    return derec_pipeline.load(nli, corpus=tiny.DOCUMENTS, embedder=embedder)


@pytest.fixture
def embedded(monkeypatch):
    """Every passage that reaches a model, but for the sentence that identifies an embedder."""
    from sentence_transformers import SentenceTransformer

    from derec_pipeline.inference.embedder import _PROBE

    seen = []
    original = SentenceTransformer.encode_document

    def recording(self, inputs, **options):
        seen.extend(text for text in inputs if text != _PROBE)
        return original(self, inputs, **options)

    monkeypatch.setattr(SentenceTransformer, "encode_document", recording)
    return seen


@pytest.fixture
def folder(tmp_path):
    articles = tmp_path / "articles"
    articles.mkdir()
    for document in tiny.DOCUMENTS:
        (articles / f"{document['source']}.txt").write_text(document["text"])
    return articles
