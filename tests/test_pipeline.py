import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pytest
import tiny
import torch
from tiny import CLAIMS, DOCUMENTS, approximately
from transformers import Pipeline, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from derec_pipeline import load
from derec_pipeline.inference.classifier import Classifier

TASK = "derec-fact-verification"


def test_the_task_gives_a_plain_result(nli, embedder):
    verify = pipeline(TASK, model=nli, corpus=DOCUMENTS, embedder=embedder, local_files_only=True)
    result = verify("It has books.")
    assert isinstance(verify, Pipeline)
    assert json.loads(json.dumps(result)) == result
    assert list(result) == ["claim", "label", "score", "scores", "evidence", "doubts", "findings"]
    assert result["score"] == result["scores"][result["label"]] == max(result["scores"].values())
    assert len(result["evidence"]) == 10
    assert result["evidence"][0] == approximately(
        {
            "text": "It has books.",
            "score": 1.0,
            "source": "library",
            "title": None,
            "start": 60,
            "end": 73,
            "read": True,
        }
    )


@pytest.mark.parametrize("architecture", ["deberta-v2", "bert", "roberta"])
@pytest.mark.parametrize("labels", [("entailment", "neutral", "contradiction"), ("REFUTES", "SUPPORTS", "NEI")])
def test_unweighed_scores_are_the_stock_models_under_names_mapped_from_its_config(architecture, labels):
    model, tokenizer = tiny.classifier(architecture, labels, derec={"top_k": 10})
    expected = model(**tokenizer("It is grey. It moved.", CLAIMS[0], return_tensors="pt")).logits.softmax(-1)[0]
    order = [0, 2, 1] if labels[0] == "entailment" else [1, 0, 2]
    verify = load(model, tokenizer=tokenizer, input_format=None if labels[0] == "entailment" else "nli")
    result = verify({"claim": CLAIMS[0], "evidence": ["It is grey.", {"text": "It moved."}]})
    names = ["supported", "refuted", "not-enough-evidence"]
    assert result["scores"] == approximately(dict(zip(names, expected[order].tolist(), strict=True)))


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        iter,
        np.array,
        lambda claims: (claim for claim in claims),
        lambda claims: datasets.Dataset.from_dict({"claim": claims}),
        lambda claims: datasets.Dataset.from_dict({"claim": claims}).to_iterable_dataset(),
        lambda claims: datasets.Dataset.from_dict({"claim": claims}).to_pandas(),
        lambda claims: datasets.Dataset.from_dict({"claim": claims})["claim"],
        lambda claims: KeyDataset(datasets.Dataset.from_dict({"claim": claims}), "claim"),
    ],
)
def test_every_kind_of_collection_gives_the_same_results(verify, wrap):
    assert list(verify(wrap(CLAIMS), top_k=5)) == approximately([verify(claim, top_k=5) for claim in CLAIMS])


def test_a_data_frames_row_is_one_claim(verify):
    frame = datasets.Dataset.from_dict({"id": ["a"], "claim": CLAIMS[:1]}).to_pandas()
    assert verify(frame.iloc[0]) == approximately(verify(CLAIMS[0]))


def test_empty_evidence_does_not_hide_documents(verify):
    assert verify({"claim": "It is.", "evidence": [], "documents": ["It sank."]})["evidence"][0]["text"] == "It sank."


def test_evidence_without_a_word_decides_nothing(verify):
    assert verify({"claim": "It is.", "evidence": ["\u200b", "."]})["scores"]["not-enough-evidence"] == 1


def test_no_claims_give_no_results(verify):
    assert verify([]) == list(verify(iter([]))) == []


@pytest.mark.parametrize("model", ["nli", "trained"])
def test_17_ragged_claims_give_the_same_results_in_batches_of_1_and_16(model, request):
    verify = load(request.getfixturevalue(model))
    inputs = [{"claim": f"It is {n}.", "evidence": [f"It {'moved ' * i}" for i in range(n % 11)]} for n in range(17)]
    alone = verify(inputs, batch_size=1)
    assert verify(inputs, batch_size=16) == approximately(alone)
    assert [(r["claim"], len(r["evidence"])) for r in alone] == [(f"It is {n}.", n % 11) for n in range(17)]


def test_mixed_inputs_keep_their_order_and_their_own_documents(verify):
    inputs = [
        {"claim": CLAIMS[0], "documents": ["It sank."]},
        CLAIMS[1],
        {"claim": CLAIMS[2], "evidence": ["It rose."], "documents": ["Unused."]},
        {"claim": CLAIMS[3], "documents": ["It flew."]},
    ]
    results = verify(inputs)
    assert results == approximately([verify(value) for value in inputs])
    assert [[item["text"] for item in results[i]["evidence"]] for i in (0, 2, 3)] == [
        ["It sank."],
        ["It rose."],
        ["It flew."],
    ]


def test_own_documents_are_searched_like_a_corpus_and_embedded_once(verify, embedded):
    inputs = [{"claim": claim, "documents": DOCUMENTS} for claim in CLAIMS]
    assert verify(inputs) == approximately(verify(CLAIMS))
    assert len(embedded) == 12


def test_a_result_can_be_passed_back_as_a_dataset_row(verify):
    results = verify(CLAIMS)
    rows = datasets.Dataset.from_list(results)
    assert verify(rows[0]) == approximately(results[0])
    assert json.loads(json.dumps(verify(rows.with_format("numpy")))) == approximately(results)


def test_given_evidence_is_cut_only_by_a_top_k_that_was_asked_for(verify):
    claim = {"claim": CLAIMS[0], "evidence": [f"It is {n}." for n in range(15)]}
    assert [len(verify(claim, **options)["evidence"]) for options in ({"top_k": 2}, {})] == [2, 15]


def test_text_is_never_taken_for_a_path(verify, folder):
    path = str(folder / "ferry.txt")
    for documents in (path, [path]):
        assert "council" not in json.dumps(verify({"claim": "It is.", "documents": documents}))


def test_a_generator_is_read_one_batch_at_a_time(verify):
    counter = itertools.count()
    results = verify((f"It is {n}." for n in counter), batch_size=4)
    assert [result["claim"] for result in itertools.islice(results, 6)] == [f"It is {n}." for n in range(6)]
    assert next(counter) == 8


def test_batch_size_groups_search_and_classification(unweighed, embedder, monkeypatch):
    verify = load(unweighed, corpus=DOCUMENTS, embedder=embedder, batch_size=3)
    sizes = []
    search, logits = verify.index.search, Classifier.logits
    monkeypatch.setattr(verify.index, "search", lambda claims, k: sizes.append(len(claims)) or search(claims, k))
    monkeypatch.setattr(Classifier, "logits", lambda self, inputs: sizes.append(len(inputs)) or logits(self, inputs))
    verify(CLAIMS)
    verify(CLAIMS, batch_size=4)
    assert sizes == [3, 3, 1, 1, 4, 4]


def test_threads_get_the_results_of_a_serial_run(verify):
    jobs = [
        ({"claim": f"It is {n}.", "documents": ["It sank. " * n]} if n % 2 else f"Go {n}.", n) for n in range(1, 49)
    ]
    abandoned = verify(iter(CLAIMS), batch_size=1)
    next(abandoned)
    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(lambda job: verify(job[0], top_k=job[1]), jobs))
    assert shared == approximately([verify(claim, top_k=k) for claim, k in jobs])


@pytest.mark.parametrize("own", [{"evidence": []}, {"evidence": [" "]}, {"documents": []}, {"documents": ["", "--"]}])
def test_an_nli_model_decides_nothing_without_evidence(verify, own):
    result = verify({"claim": CLAIMS[0], **own})
    assert (result["label"], result["evidence"]) == ("not-enough-evidence", [])
    assert result["scores"] == {"supported": 0, "refuted": 0, "not-enough-evidence": 1}


def test_a_trained_model_reports_its_own_labels_and_that_it_had_no_evidence(trained):
    verify = load(trained)
    result = verify({"claim": CLAIMS[0], "evidence": []})
    inputs = verify.tokenizer(CLAIMS[0], return_tensors="pt").to(verify.device)
    expected = verify.model(**inputs).logits.softmax(-1)[0].tolist()
    assert result["scores"] == approximately(dict(zip(["false", "half", "true"], expected, strict=True)))
    assert result["evidence"] == []


def test_ten_passages_of_300_words_leave_the_claim_whole_and_are_marked(verify):
    evidence = [f"{word} " * 300 for word in tiny.WORDS[2:12]]
    first, second = verify([{"claim": f"it is {word}", "evidence": evidence} for word in ("grey", "tools")])
    assert [item["read"] for item in first["evidence"]] == [True] + [False] * 9
    assert first["scores"] != second["scores"]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("grey " * 700, "700 tokens where the limit is 448"),
        ("a" * 10_001, "limit is 10,000"),
        (" \n", "empty"),
        (None, "empty"),
        (7, "must be text"),
        (b"bytes", "must be text"),
        ({"text": "It is."}, "key 'claim'"),
        ({"claim": "It is.", "evidence": [{"sent": "x"}]}, "evidence"),
        ({"claim": "It is.", "evidence": [{"text": "x", "score": "high"}]}, "score"),
        ({"claim": "It is.", "documents": [3]}, "document 0"),
    ],
    ids=range(10),
)
def test_a_bad_claim_gets_an_error_and_no_verdict(verify, claim, message):
    with pytest.raises(ValueError, match=message):
        verify(claim)
    with pytest.raises(ValueError, match="index 1"):
        verify([CLAIMS[0], claim])
    before, refused, after = verify([CLAIMS[0], claim, CLAIMS[1]], on_error="report")
    assert [before, after] == approximately(verify(CLAIMS[:2]))
    assert refused["label"] is None
    assert message in refused["error"]


def test_a_stream_yields_what_came_before_a_bad_claim(verify):
    results = verify(iter([CLAIMS[0], ""]))
    assert next(results)["claim"] == CLAIMS[0]
    with pytest.raises(ValueError, match="empty"):
        next(results)


def test_a_bare_claim_needs_a_corpus(nli):
    with pytest.raises(ValueError, match="give a corpus"):
        load(nli)(CLAIMS[0])


@pytest.mark.parametrize(
    ("options", "error"),
    [({"topk": 3}, TypeError), *(({name: 0}, ValueError) for name in ("top_k", "batch_size", "on_error"))],
)
def test_unknown_options_and_bad_values_are_rejected(verify, nli, options, error):
    with pytest.raises(error, match=next(iter(options))):
        verify(CLAIMS, **options)
    with pytest.raises(error, match=next(iter(options))):
        pipeline(TASK, model=nli, **options)


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ({}, torch.float32),
        ({"dtype": "bfloat16"}, torch.bfloat16),
        ({"dtype": torch.float16}, torch.float16),
        ({"model_kwargs": {"dtype": torch.float16}}, torch.float16),
    ],
)
def test_a_cpu_runs_float32_unless_asked_otherwise(tmp_path, options, dtype):
    verify = pipeline(TASK, model=tiny.save_classifier(tmp_path, dtype=torch.float16), device="cpu", **options)
    assert verify.model.dtype == dtype
    assert sum(verify({"claim": "It is.", "evidence": CLAIMS})["scores"].values()) == pytest.approx(1)


def test_scores_that_are_not_numbers_are_an_error():
    model, tokenizer = tiny.classifier()
    model.classifier.bias.data[0] = torch.nan
    with pytest.raises(ValueError, match="not numbers"):
        load(model, tokenizer=tokenizer)({"claim": "It is.", "evidence": CLAIMS})


@pytest.mark.parametrize(
    ("device", "expected"),
    [("meta", "meta"), (-1, "cpu"), *(pytest.param(gpu, "cuda", marks=tiny.NEEDS_GPU) for gpu in ("cuda:0", 0))],
)
def test_a_process_of_a_group_gets_the_device_that_it_asks_for(nli, monkeypatch, device, expected):
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    verify = load(nli, device=device)
    assert verify.device.type == verify.model.device.type == expected
