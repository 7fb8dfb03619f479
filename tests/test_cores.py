import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny
import torch

from derec_pipeline.inference import cpu_linear
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.cpu_cores import across_cores
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.training.head import _features

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(("batches", "threads_each"), [(0, 4), (3, 4), (5, 2), (9, 1)])
def test_the_threads_are_shared_out_and_no_one_elses_count_changes(batches, threads_each):
    def count_in_a_new_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    found = across_cores(lambda n: (n, torch.get_num_threads(), torch.is_grad_enabled()), range(batches), CPU)
    assert found == [(n, threads_each, False) for n in range(batches)]
    assert torch.get_num_threads() == count_in_a_new_thread() == 4


def test_batches_run_at_the_same_time_under_the_callers_autocast():
    together = threading.Barrier(4, timeout=30)

    def run(_):
        together.wait()
        return (torch.ones(2, 2) @ torch.ones(2, 2)).dtype

    with torch.autocast("cpu", torch.bfloat16):
        assert across_cores(run, range(8), CPU) == [torch.bfloat16] * 8


def test_a_batchs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        across_cores(lambda n: 1 / n, range(-9, 9), CPU)


def test_results_are_those_of_one_thread(embedder):
    random = np.random.default_rng(0)
    rows = [random.integers(5, 100, length).tolist() for length in random.integers(3, 512, 24)]
    inputs = [ClassifierInput(row, [0] * len(row), 0) for row in rows]
    words = " ".join(document["text"] for document in tiny.DOCUMENTS).split()
    texts = [" ".join(random.choice(words, length)) for length in random.integers(1, 60, 500)]
    classifier, model = Classifier(*tiny.classifier(), "nli"), Embedder(embedder)
    logits, vectors = classifier.logits(inputs), model.embed_passages(texts)
    head = classifier.model.classifier
    torch.testing.assert_close(head(torch.tensor(_features(classifier, head, inputs))), logits, atol=2e-5, rtol=0)
    torch.set_num_threads(1)
    torch.testing.assert_close(logits, classifier.logits(inputs), atol=2e-5, rtol=0)
    np.testing.assert_allclose(vectors, model.embed_passages(texts), atol=1e-5)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_onednn_gives_a_linear_layers_own_results_and_gradients(monkeypatch, bias):
    layer, states = torch.nn.Linear(24, 40, bias), torch.randn(3, 7, 24, requires_grad=True)
    found = []
    for preferred in (False, True):
        monkeypatch.setattr(cpu_linear, "prefers_onednn", lambda preferred=preferred: preferred)
        with cpu_linear.fast_linear_layers(states.device):
            output = layer(states[:, :5])
        assert ("_Linear" in output.grad_fn.name()) == preferred
        found.append([output, *torch.autograd.grad(output.square().sum(), [states, *layer.parameters()])])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)
