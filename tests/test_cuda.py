"""A GPU gives what a CPU gives. These tests take a simulated one, and a real one too where there is one."""

import json
import shutil
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
import raw
import tiny
import torch
import transformers
from accelerate.state import AcceleratorState
from safetensors.torch import load_file
from simulated_cuda import KernelFetched, simulated_cuda

import derec_pipeline
from derec_pipeline import EvidenceIndex
from derec_pipeline.inference.classifier import Classifier

ANSWER = "Hello! The bridge opened in 1950. The boat is electric, and it is not cheap."
MARKED = [
    {"text": f"It is {said}.", "documents": ["It is grey."], "unsupported_spans": [] if said == "grey" else [[6, 11]]}
    for said in ("grey", "cheap", "grey", "books")
]


@pytest.fixture(params=["simulated", pytest.param("real", marks=tiny.NEEDS_GPU)])
def gpu(request):
    return simulated_cuda if request.param == "simulated" else nullcontext


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """A GPU draws other random numbers for dropout."""
    return tiny.save_classifier(tmp_path_factory.mktemp("steady"), **tiny.NO_DROPOUT)


@pytest.fixture
def succeed(derec):
    def run(*arguments):
        AcceleratorState._reset_state(reset_partial_state=True)  # as a new process has it
        code, _, said = derec(*arguments)
        assert code == 0, said
        return said

    return run


def read(*path):
    return json.loads(Path(*path).read_text())


def test_the_simulation_catches_what_a_gpu_refuses(nli, embedder, monkeypatch):
    with simulated_cuda():
        on_gpu = torch.ones(2).to("cuda") * torch.tensor(2)
        assert (on_gpu.device, on_gpu.cpu().numpy().tolist()) == (torch.device("cuda:0"), [2, 2])
        for other in ("cpu", "cuda:1"):
            with pytest.raises(RuntimeError, match="same device"):
                on_gpu + torch.ones(2, device=other)
        with pytest.raises(RuntimeError, match="same device"):
            torch.ones(3)[on_gpu.long()]
        with pytest.raises(TypeError, match="to numpy"):
            on_gpu.numpy()
        with pytest.raises(KernelFetched):
            transformers.AutoModel.from_pretrained(nli).cuda().train()

        pad = Classifier.pad
        monkeypatch.setattr(Classifier, "pad", lambda *given: {name: own.cpu() for name, own in pad(*given).items()})
        with pytest.raises(RuntimeError, match="same device"):
            derec_pipeline.load(nli, embedder=embedder)({"claim": "It moved.", "evidence": ["It has books."]})


@pytest.mark.parametrize("kind", ["nli", "checker"])
def test_results_equal_those_on_a_cpu(request, gpu, kind, embedder, reranker):
    model = request.getfixturevalue(kind)
    options = {"corpus": tiny.DOCUMENTS, "embedder": embedder, "reranker": reranker, "explain": True, "top_k": 3}
    on_cpu = derec_pipeline.load(model, device="cpu", **options)
    expected = [on_cpu(tiny.CLAIMS), on_cpu.check(ANSWER)]
    with gpu():
        on_gpu = derec_pipeline.load(model, **options)
        assert on_gpu.model.device.type == on_gpu.verifier.embedder.device.type == "cuda"
        assert [on_gpu(tiny.CLAIMS), on_gpu.check(ANSWER)] == tiny.approximately(expected)


@pytest.mark.parametrize(("built_on", "opened_on"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_an_index_moves_between_devices(gpu, embedder, tmp_path, built_on, opened_on):
    with gpu():
        with closing(EvidenceIndex.build(tiny.DOCUMENTS, tmp_path / "index", embedder, device=built_on)) as index:
            expected = index.search(tiny.CLAIMS)
        with closing(EvidenceIndex.open(tmp_path / "index", device=opened_on)) as index:
            assert index.search(tiny.CLAIMS) == tiny.approximately(expected)


def test_a_classifier_and_its_embedder_learn_as_on_a_cpu(gpu, succeed, learnable, steady):
    shutil.copytree(learnable, "data")
    command = ["train", "data", "--model", steady, "--epochs", 1, "--batch-size", 17, "--learning-rate", 0.003]
    command += ["--joint", "--gradient-checkpointing", "--mixed-precision", "no"]
    succeed(*command, "-o", "cpu", "--device", "cpu")
    with gpu():
        assert "in float32" in succeed(*command, "-o", "gpu")
    assert read("gpu/training.json")["epochs"] == tiny.approximately(read("cpu/training.json")["epochs"])


def test_a_checker_learns_as_on_a_cpu(gpu, checker, tmp_path):
    options = {"model": checker, "epochs": 3, "learning_rate": 0.003}
    on_cpu = derec_pipeline.train_checker(MARKED, tmp_path / "cpu", device="cpu", **options)
    with gpu():
        exact = derec_pipeline.train_checker(MARKED, tmp_path / "exact", mixed_precision="no", **options)
        mixed = derec_pipeline.train_checker(MARKED, tmp_path / "mixed", **options)
    assert exact.history["losses"] == pytest.approx(on_cpu.history["losses"], abs=1e-3)
    assert exact.history["losses"] != mixed.history["losses"] == pytest.approx(on_cpu.history["losses"], rel=0.1)
    assert read(mixed.path, "config.json")["derec"]["training"]["mixed_precision"] == "bf16"


def test_reproduce_gives_the_figures_of_a_cpu(gpu, succeed, steady, embedder):
    raw.write_rawfc(raw.records())
    command = ["reproduce", "raw", "--model", steady, "--embedder", embedder, "--epochs", 1, "--mixed-precision", "no"]
    succeed(*command, "-o", "cpu", "--device", "cpu")
    with gpu():
        succeed(*command, "-o", "gpu")
    (on_cpu,), (on_gpu,) = (read(folder, "rawfc-nomic.json")["runs"] for folder in ("cpu", "gpu"))
    assert on_gpu["metrics"]["scores"] == tiny.approximately(on_cpu["metrics"]["scores"])
    assert on_gpu["memory"]["train"]["gpu"] > 0
    weights = (load_file(next(Path(folder).glob("runs/*/model.safetensors"))) for folder in ("cpu", "gpu"))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


def test_a_retriever_trains_in_bf16_on_the_gpu_that_it_was_given(succeed, build, folder):
    rows = [{"claim": claim, "label": "true", "gold": [claim], "split": "train"} for claim in tiny.CLAIMS]
    Path("claims.json").write_text(json.dumps(rows))
    build("claims.json", "--corpus", folder, "-k", 2)
    seen = set()

    def look(module, _, output):
        if isinstance(module, torch.nn.Linear) and module.training:
            seen.add((str(output.device), output.dtype))

    with simulated_cuda(), torch.nn.modules.module.register_module_forward_hook(look):
        said = succeed("train-retriever", "out", "-o", "tuned", "--epochs", 1, "--device", "cuda:1")
    assert seen == {("cuda:1", torch.bfloat16)}
    assert "on cuda:1 in bf16" in said


def test_no_model_that_is_loaded_takes_kernels_unless_asked(nli, embedder, reranker):
    options = {"embedder": embedder, "reranker": reranker, "device_map": "cuda"}
    with simulated_cuda():
        verifier = transformers.pipeline("derec-fact-verification", model=nli, **options).verifier
        for model in (verifier.classifier, verifier.reranker, verifier.embedder.model):
            model.train().eval()
        with pytest.raises(KernelFetched):
            derec_pipeline.load(nli, model_kwargs={"use_kernels": True}, **options)


def test_a_model_of_the_callers_own_takes_no_kernels_and_keeps_its_setting(nli, embedder, verify):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(nli).train()
    claim = {"claim": "It moved.", "evidence": ["It has books."]}
    with simulated_cuda():
        result = derec_pipeline.load(model, tokenizer=nli, embedder=embedder)(claim)
    assert result == tiny.approximately(verify(claim))
    assert model.use_kernels


def test_a_config_cannot_name_a_kernel(nli, embedder, reranker, tmp_path, monkeypatch):
    def fetch(name, **_):
        raise KernelFetched(name)

    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel_hub", fetch)
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    folders = {"model": tiny.save_classifier(tmp_path / "bert", architecture="bert")}
    folders |= {
        name: shutil.copytree(own, tmp_path / name)
        for name, own in {"embedder": embedder, "reranker": reranker}.items()
    }
    for folder in folders.values():
        Path(folder, "config.json").write_text(json.dumps(read(folder, "config.json") | named))
    with simulated_cuda():
        assert derec_pipeline.load(corpus=tiny.DOCUMENTS, **folders)("It moved.")["evidence"]


@pytest.mark.parametrize(
    ("vocabulary", "asked", "expected"),
    [(251_000, "auto", torch.float32), (251_000, "float16", torch.float16), (200, "auto", torch.float16)],
)
def test_mdeberta_runs_in_float16_only_if_asked(embedder, vocabulary, asked, expected):
    model, tokenizer = tiny.classifier()
    model.config.vocab_size = vocabulary
    with simulated_cuda():
        verify = derec_pipeline.load(model.half(), tokenizer=tokenizer, embedder=embedder, dtype=asked)
    assert verify.model.dtype == expected
