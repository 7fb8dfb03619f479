"""`derec train-checker` and `train_checker`, on a task that a tiny model learns: is the word in the document?"""

import csv
import doctest
import gzip
import json
import random
from functools import partial
from pathlib import Path

import pytest
import tiny
import torch
from datasets import ClassLabel, Dataset
from safetensors.torch import load_file

from derec_pipeline import EvidenceIndex, evaluate, load, train_checker
from derec_pipeline.data.marked_rows import read_marked
from derec_pipeline.inference.errors import InputError
from derec_pipeline.training.checker.loss import CheckerLearner
from derec_pipeline.training.checker.settings import CheckerSettings
from derec_pipeline.training.checker.train import _steps

WORDS = ["grey", "cheap", "closed", "electric", "tools", "books", "bridge", "ferry", "boat", "library", "railway"]
FAST = {"epochs": 3, "learning_rate": 0.01, "device": "cpu"}


def marked(count, seed=0):
    generator, rows = random.Random(seed), []
    for number in range(count):
        stated, other = generator.sample(WORDS, 2)
        word, spans = (other, [[6, 6 + len(other)]]) if number % 2 else (stated, [])
        rows.append({"text": f"it is {word}.", "documents": [f"it is {stated}."], "unsupported_spans": spans})
    return rows


def labelled(rows):
    return [{"text": r["text"], "documents": r["documents"], "supported": not r["unsupported_spans"]} for r in rows]


def write_jsonl(path, rows):
    Path(path).write_text("\n".join(map(json.dumps, rows)))
    return str(path)


def accuracy(model, embedder):
    rows = labelled(marked(20, seed=2))
    reports = load(model, embedder=embedder).check([{key: row[key] for key in ("text", "documents")} for row in rows])
    return sum(report["passed"] == row["supported"] for report, row in zip(reports, rows, strict=True)) / len(rows)


def weights(folder):
    return load_file(Path(folder, "model.safetensors"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("architecture", "form"), [("deberta-v2", list), ("deberta-v2", labelled), ("bert", list), ("roberta", list)]
)
def test_an_encoder_learns_from_spans_or_from_labels_alone(architecture, form, embedder):
    start = tiny.save_classifier("start", architecture=architecture)
    trained = train_checker(form(marked(64)), "run", model=start, validation=marked(30, seed=1), **FAST)
    assert trained.history["validation"]["balanced_accuracy"] >= 0.9
    assert accuracy(trained, embedder) >= 0.9


@tiny.NEEDS_GPU
@pytest.mark.parametrize("precision", ["no", "bf16", "fp16"])
def test_it_learns_on_a_gpu(nli, embedder, precision):
    options = FAST | {"device": "cuda", "mixed_precision": precision, "epochs": 5}
    trained = train_checker(marked(64), "run", model=nli, validation=marked(30, seed=1), **options)
    assert accuracy(trained, embedder) >= 0.9


def test_it_goes_on_from_a_checkers_own_head(checker):
    train_checker(marked(8), "run", model=checker, epochs=1, learning_rate=1e-7, mixed_precision="bf16", device="cpu")
    torch.testing.assert_close(weights("run"), weights(checker), atol=1e-5, rtol=0)


def test_frozen_layers_and_token_types_stay_as_they_were(checker):
    train_checker(marked(8), "run", model=checker, freeze=1, **FAST)
    before, after = weights(checker), weights("run")
    changed = {name.partition(".layer.")[2][:1] or name for name in before if not before[name].equal(after[name])}
    assert changed == {"1", "classifier.weight", "classifier.bias"}


def test_long_texts_get_twice_the_steps_and_each_text_is_seen_once():
    steps = _steps([100] * 16 + [900] * 16, CheckerSettings())
    assert sorted(map(len, steps)) == [4, 4, 4, 4, 8, 8]
    assert sorted(position for step in steps for position in step) == list(range(32))


def test_the_docstrings_example_runs(nli, embedder):
    names = {"train_checker": partial(train_checker, model=nli, **FAST), "load": partial(load, embedder=embedder)}
    example = doctest.DocTestParser().get_doctest(train_checker.__doc__, names, "train_checker", None, None)
    assert tuple(doctest.DocTestRunner(verbose=False).run(example)) == (0, 2)


def test_every_form_of_the_data_gives_the_same_texts():
    rows = marked(4)
    grouped = [{"documents": row.pop("documents"), "texts": [row]} for row in marked(4)]
    Path("rows.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, grouped)).encode()))
    with Path("rows.csv").open("w", newline="") as file:
        cells = ([row["text"], *row["documents"], json.dumps(row["unsupported_spans"])] for row in rows)
        csv.writer(file).writerows([["answer", "context", "Unsupported Spans"], *cells])
    Dataset.from_list(rows).to_parquet("folder/train.parquet")
    forms = [Dataset.from_list(rows), write_jsonl("rows.jsonl", rows), "rows.jsonl.gz", "rows.csv", "folder"]
    for data in [*forms, "folder/train.parquet"]:
        assert read_marked(data) == read_marked(rows), data


def test_a_datasets_classes_are_read_by_their_names():
    rows = [{"claim": "It is.", "evidence": [{"text": "It is.", "score": 0.5}], "label": n} for n in (0, 1)]
    dataset = Dataset.from_list(rows).cast_column("label", ClassLabel(names=["supported", "refuted"]))
    assert [(text.supported, text.side) for text in read_marked(dataset)] == [(True, None), (False, True)]


@pytest.mark.parametrize("results", ["results.jsonl", "results.csv"])
def test_an_editors_corrections_are_trained_on(derec, checker, embedder, results):
    EvidenceIndex.build(tiny.DOCUMENTS, "index", embedder).close()
    Path("claims.txt").write_text("\n".join(tiny.CLAIMS))
    assert derec("verify", "--claims", "claims.txt", "--corpus", "index", "--model", checker, "-o", results)[0] == 0
    with Path(results).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file) if results.endswith("csv") else map(json.loads, file))
    for row, correction in zip(rows, ["supported", "refuted", "", "not-a-claim"], strict=True):
        row["derec_correction"] = correction
    command = ["train-checker", results, "-o", "run", "--model", checker, "--epochs", 1]
    if results.endswith("csv"):
        with Path(results).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        assert "or give a corpus" in derec(*command)[2]
        command += ["--corpus", "index"]
    else:
        write_jsonl(results, rows)
    code, _, said = derec(*command)
    assert (code, "Training on 3 texts" in said) == (0, True), said


def test_an_evaluation_says_which_claims_were_trained_on(checker, embedder):
    rows = [{"claim": f"It is {word}.", "evidence": ["It is grey."], "label": "refuted"} for word in WORDS]
    trained = train_checker(rows[:3], "run", model=checker, epochs=1)
    rows[-1]["label"] = "supported"
    said = evaluate(write_jsonl("claims.jsonl", rows), model=trained, embedder=embedder).metrics["warnings"]
    assert "3 of these claims were used to train the model, so its score is too high." in said


def test_a_sentence_that_cannot_be_checked_is_left_out():
    start, said = tiny.save_classifier("start", architecture="bert"), []
    long = {"text": "x-" * 400, "documents": ["It is."], "supported": False}
    train_checker([long, *marked(2)], "run", model=start, epochs=1, progress=said.append)
    assert ("is left out" in said[0], said[1].startswith("Training on 2 texts")) == (True, True)


def test_a_stopped_run_and_two_processes_end_where_an_unbroken_run_does(derec, nli, in_two, monkeypatch):
    options = ["--model", nli, "--epochs", 2, "--learning-rate", 0.003, "--save-every", 0, "--device", "cpu"]
    command = ["train-checker", write_jsonl("rows.jsonl", marked(17)), *options]
    command += ["--validation", write_jsonl("held.jsonl", marked(30, seed=1))]
    assert derec(*command, "-o", "unbroken")[0] == 0

    step, calls = CheckerLearner.step, iter(range(100))

    def stopping(*arguments):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(CheckerLearner, "step", stopping)
    assert (derec(*command, "-o", "stopped")[0], Path("stopped/config.json").exists()) == (130, False)
    assert "other settings (rank 16)" in derec(*command, "-o", "stopped", "--rank", 4)[2]
    assert "Resuming after step 4 of 6" in derec(*command, "-o", "stopped")[2]
    for name in ("model.safetensors", "config.json"):
        assert Path("stopped", name).read_bytes() == Path("unbroken", name).read_bytes()
    assert "holds a finished run" in derec(*command, "-o", "stopped")[2]

    in_two(*command, "-o", "two")
    torch.testing.assert_close(weights("two"), weights("unbroken"), atol=2e-3, rtol=0)


RIGHT = {"text": "It is.", "documents": ["It is."], "supported": True}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("It is.", "it is not a record"),
        (RIGHT | {"text": None}, "it has no 'text'"),
        (RIGHT | {"text": "..."}, "it has no 'text' with a word"),
        (RIGHT | {"documents": None}, "it has no 'documents'"),
        (RIGHT | {"documents": [3]}, "document 0"),
        (RIGHT | {"supported": None}, "it needs 'supported'"),
        (RIGHT | {"supported": "half"}, "its label is 'half'"),
        (RIGHT | {"unsupported_spans": [[0, 2]]}, "labelled as supported, and has unsupported spans"),
        (RIGHT | {"unsupported_spans": [[3, 99]]}, "within its 6 characters"),
        (RIGHT | {"no_claim_spans": [[0, float("inf")]]}, "must be pairs"),
        (RIGHT | {"no_claim_spans": [0, 2]}, "must be pairs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_before_any_model_loads(row, message):
    with pytest.raises(InputError, match=f"Cannot train on row 2: .*{message}"):
        train_checker([RIGHT, row], "run", model="no/such/model")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.jsonl", None, "there is no such file"),
        ("rows.jsonl", b"", "nothing to train on"),
        ("rows.jsonl", json.dumps(RIGHT).encode() + b"\n{broken", "rows.jsonl line 2"),
        ("rows.jsonl.gz", gzip.compress(b"{}")[:10] + b"\xff" * 20, "Cannot read marked texts"),
        ("rows.txt", b"It is.", "save it as JSONL"),
    ],
    ids=["missing", "empty", "line", "damaged", "suffix"],
)
def test_a_bad_file_gets_one_line(derec, name, content, message):
    if content is not None:
        Path(name).write_bytes(content)
    code, _, said = derec("train-checker", name, "-o", "run", "--model", "no/such/model")
    assert (code, said.count("\n"), message in said) == (2, 1, True), said
