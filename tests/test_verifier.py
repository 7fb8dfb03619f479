"""The verifier with parts that are not models, and the settings that it runs under."""

import json
import sys
import typing
from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np
import pytest
import tiny
from tiny import CLAIMS, DOCUMENTS, approximately
from transformers import AutoModelForSequenceClassification, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

import derec_pipeline
from derec_pipeline import Document, Evidence, EvidenceIndex, Result, load
from derec_pipeline.inference.calibration import Calibration
from derec_pipeline.inference.interfaces import ClassifierInput
from derec_pipeline.inference.labels import NLI_LABELS
from derec_pipeline.inference.pipeline import FactVerificationPipeline as PortablePipeline
from derec_pipeline.inference.settings import Settings
from derec_pipeline.inference.verifier import Verifier


class WordCounts:
    least_similarity = 0.5

    def heading(self, title):
        return ""

    def fit(self, texts, heading, language):
        return [[(0, len(text))] for text in texts]

    def embed_passages(self, passages):
        counts = np.array([[text.count(word) for word in ("bridge", "ferry", "toll")] for text in passages], "float32")
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    embed_claims = embed_passages


class FixedHits:
    def search(self, claims, k):
        hit = {"score": 1.0, "source": "list", "title": None, "start": None, "end": None}
        return [[{"text": f"Line {number}."} | hit for number in range(k)] for _ in claims]


class SameWords:
    """Supports a claim that is among its evidence, and refutes any other."""

    def __init__(self):
        self.asked = 0

    def require_fits(self, claim):
        pass

    def encode(self, claim, evidence):
        return ClassifierInput([int(claim in evidence)], [0], len(evidence))

    def logits(self, inputs):
        self.asked += len(inputs)
        return np.array([[9.0, 0, 0] if item.input_ids[0] else [0, 9.0, 0] for item in inputs]).reshape(-1, 3)


class Tagging(PortablePipeline):
    """Extended as the documentation of transformers shows."""

    def _sanitize_parameters(self, tag=None, **options):
        retrieving, forwarding, reporting = super()._sanitize_parameters(**options)
        return retrieving, forwarding, reporting | ({"tag": tag} if tag else {})

    def postprocess(self, outputs, tag=None, **options):
        return [result | {"tag": tag} for result in super().postprocess(outputs, **options)]


def made_up(**parts):
    return Verifier(settings=Settings("nli", list(NLI_LABELS)), embedder=WordCounts(), classifier=SameWords(), **parts)


def test_any_parts_that_keep_to_the_protocols_make_a_verifier():
    verifier = made_up(index=FixedHits())
    documents = ["The ferry sank. The bridge is grey."]
    inputs = [
        "Line 9.",
        "Line 10.",
        *({"claim": c, "documents": documents} for c in ("The bridge is grey.", "A toll.")),
    ]
    results = list(verifier.verify(inputs))
    assert [result["label"] for result in results] == ["supported", "refuted", "supported", "refuted"]
    assert [item["start"] for item in results[2]["evidence"]] == [16, 0]
    assert [result["doubts"] for result in results] == [[], [], [], ["no-relevant-evidence"]]


def test_options_make_a_copy_and_leave_the_verifier_as_it_was():
    verifier = made_up(index=FixedHits())
    (deeper,), (usual,) = (own.verify(["Line 10."]) for own in (verifier.with_options(top_k=11), verifier))
    assert (deeper["label"], usual["label"]) == ("supported", "refuted")


@pytest.mark.parametrize(("labels", "asked"), [(NLI_LABELS, 1), (["false", "half", "true"], 3)])
def test_only_an_nli_model_is_not_asked_without_evidence(labels, asked):
    verifier = replace(made_up(), settings=Settings("paper", list(labels)))
    list(verifier.verify({"claim": "It is.", "evidence": evidence} for evidence in ([], ["..."], ["It is."])))
    assert verifier.classifier.asked == asked


def test_calibrating_and_evaluating_leave_out_the_claims_that_the_model_was_not_asked_about(derec, nli, embedder):
    rows = [{"claim": f"It is {word}.", "evidence": [word], "label": "true"} for word in tiny.WORDS[:12]]
    rows[0]["label"] = "false"
    wordless = [{"claim": f"Go {word}.", "evidence": ["..."], "label": "false"} for word in tiny.WORDS[:5]]
    found = []
    for name, claims in (("plain", rows), ("padded", rows + wordless)):
        Path(f"{name}.json").write_text(json.dumps(claims))
        options = [f"{name}.json", "--model", nli, "--embedder", embedder, "--json"]
        calibration, metrics = derec("calibrate", *options, "-o", name)[1], derec("evaluate", *options)[1]
        found.append([json.loads(calibration), json.loads(metrics)["calibration"]])
    assert found[1] == approximately(found[0])


def test_a_setting_is_the_calls_else_the_pipelines_else_the_checkpoints_else_the_default(tmp_path, verify, reranker):
    recorded = tiny.save_classifier(tmp_path, derec={"top_k": 7})

    def sentences(model, call=None, **options):
        return len(load(model, corpus=verify.index, **options)(CLAIMS[0], top_k=call)["evidence"])

    plain = verify.model.name_or_path
    assert [sentences(recorded, 2, top_k=3), sentences(recorded, top_k=3), sentences(recorded)] == [2, 3, 7]
    assert [sentences(plain), sentences(plain, reranker=reranker)] == [10, 5]


def test_a_fitted_temperature_of_one_is_recorded_and_no_calibration_is_not():
    settings = Settings("nli", list(NLI_LABELS))
    assert settings.as_record()["calibration"] is None
    assert replace(settings, calibration=Calibration(1.0)).as_record()["calibration"]["temperature"] == 1


def test_every_way_to_make_a_pipeline_gives_an_index_that_reads_files(nli, embedder, folder, tmp_path):
    EvidenceIndex.build(DOCUMENTS, tmp_path / "index", embedder)
    (tmp_path / "more.txt").write_text("It sank.")
    options = {"model": nli, "embedder": embedder}
    pipelines = [load(corpus=corpus, **options) for corpus in (DOCUMENTS, folder, tmp_path / "index")]
    pipelines.append(pipeline("derec-fact-verification", pipeline_class=PortablePipeline, corpus=folder, **options))
    for own_class in (PortablePipeline, Tagging):
        pipelines.append(own_class(*tiny.classifier(), corpus=folder, embedder=embedder))
    for verify in pipelines:
        assert isinstance(verify.index, EvidenceIndex)
        verify.index.add(tmp_path / "more.txt")
        assert verify("It sank.")["evidence"][0]["source"] == "more.txt"


def test_a_subclass_has_options_of_its_own_and_is_saved_with_its_own_code(nli, verify, tmp_path, monkeypatch):
    monkeypatch.setattr(PIPELINE_REGISTRY, "supported_tasks", dict(PIPELINE_REGISTRY.supported_tasks))
    PIPELINE_REGISTRY.register_pipeline("tagging", Tagging, pt_model=AutoModelForSequenceClassification)
    tagging = pipeline("tagging", model=nli, corpus=verify.index, tag="usual", top_k=2)
    assert tagging(CLAIMS[0]) == approximately(verify(CLAIMS[0], top_k=2) | {"tag": "usual"})
    assert tagging(CLAIMS[0], tag="other")["tag"] == "other"
    tagging.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["custom_pipelines"]["tagging"]["impl"], config["derec"]["top_k"]) == ("test_verifier.Tagging", 2)
    assert (tmp_path / "test_verifier.py").is_file()


def test_a_source_from_an_enum_of_strings_is_its_value(embedder):
    outlet = Enum("Outlet", {"COURIER": "courier"}, type=str)
    index = EvidenceIndex.build([{"text": "It is.", "source": outlet.COURIER}], embedder=embedder)
    assert index.document("courier") == "It is."


def test_a_pipelines_index_can_be_replaced(nli, embedder):
    verify = load(nli, corpus=DOCUMENTS, embedder=embedder)
    verify.index = EvidenceIndex.build(["It sank."], embedder=embedder)
    stream = verify(iter(CLAIMS), batch_size=1)
    assert [item["text"] for item in next(stream)["evidence"]] == ["It sank."]
    verify.index = None
    with pytest.raises(ValueError, match="give a corpus"):
        next(stream)


def test_the_exported_types_have_the_keys_that_results_have(nli, embedder, reranker):
    verify = load(nli, embedder=embedder, reranker=reranker)
    details = {"page": 2, "metadata": {"desk": "city"}}
    evidence = [{"text": f"It is {n} m long.", "date": f"202{n}"} | details for n in (1, 2)]
    full, refused = verify([{"claim": "It is 1 m long.", "evidence": evidence}, ""], explain=True, on_error="report")
    assert type(full) is type(full["evidence"][0]) is dict
    assert (set(full), set(refused)) == (Result.__required_keys__, set(typing.get_type_hints(Result)))
    assert set().union(*full["evidence"]) == set(typing.get_type_hints(Evidence)) - {"paragraph"}  # the service's
    assert set(EvidenceIndex.build([Document(text="It is.")], embedder=embedder).search("It")[0]) == (
        Evidence.__required_keys__
    )


def test_no_module_that_travels_with_a_checkpoint_hides_one_of_pythons_own():
    """A script that is run in the checkpoint's folder would import it instead."""
    names = {path.stem for path in Path(derec_pipeline.__file__).with_name("inference").glob("*.py")}
    assert "verifier" in names
    assert names & sys.stdlib_module_names == set()
