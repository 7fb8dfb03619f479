"""A GPU gives what a CPU gives. The rest of the suite uses a GPU too, where there is one."""

from contextlib import closing

import pytest
import tiny

import derec_pipeline
from derec_pipeline import EvidenceIndex

pytestmark = tiny.NEEDS_GPU


@pytest.mark.parametrize("kind", ["nli", "checker"])
def test_results_equal_those_on_a_cpu(request, kind, embedder, reranker):
    model = request.getfixturevalue(kind)
    options = {"corpus": tiny.DOCUMENTS, "embedder": embedder, "reranker": reranker, "explain": True}
    on_cpu, on_gpu = (derec_pipeline.load(model, device=device, **options) for device in ("cpu", "cuda"))
    assert on_gpu.model.device.type == on_gpu.verifier.embedder.model.device.type == "cuda"
    assert on_gpu(tiny.CLAIMS) == tiny.approximately(on_cpu(tiny.CLAIMS))


@pytest.mark.parametrize(("built_on", "opened_on"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_an_index_moves_between_devices(embedder, tmp_path, built_on, opened_on):
    with closing(EvidenceIndex.build(tiny.DOCUMENTS, tmp_path / "index", embedder, device=built_on)) as index:
        expected = index.search(tiny.CLAIMS)
    with closing(EvidenceIndex.open(tmp_path / "index", device=opened_on)) as index:
        assert index.search(tiny.CLAIMS) == tiny.approximately(expected)
