import json
from pathlib import Path

import pytest
import torch
from transformers import pipeline

from derec_pipeline import EvidenceIndex
from derec_pipeline.cli import main
from derec_pipeline.inference.classifier_input import INPUT_FORMATS, InputFormat
from derec_pipeline.inference.fast_deberta import FastDeberta, covers
from derec_pipeline.inference.interfaces import ClassifierInput

pytestmark = pytest.mark.real

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def default():
    return pipeline("derec-fact-verification", device="cpu")


def test_the_demo_shows_all_three_verdicts(capsys):
    assert main(["verify", "--claims", f"{EXAMPLES}/claims.txt", "--corpus", f"{EXAMPLES}/articles", "--json"]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(result["label"], result["evidence"][0]["source"]) for result in results] == [
        ("supported", "harbour-bridge.md"),
        ("refuted", "council.jsonl#2024-05"),
        ("not-enough-evidence", "library.txt"),
    ]


def test_the_demo_shows_a_finding(capsys):
    given = ["--text", f"{EXAMPLES}/answer.md", "--corpus", f"{EXAMPLES}/articles"]
    assert main(["verify", *given, "--fail-on", "refuted"]) == 3
    assert "“480 metres”: the evidence has “840 metres”" in capsys.readouterr().out


def test_the_first_example_of_the_readme_skips_the_greeting_and_finds_the_year(default):
    report = default.check("Hello! The bridge opened in 1950.", documents=["The bridge opened in 1932."])
    assert report["sentences"][0]["findings"] == [{"kind": "number", "start": 28, "end": 32, "expected": "1932"}]


PASSAGES = [
    "The Weir Street baths opened in 1974. They have a sauna and a 25-metre pool. Lockers cost $2.",
    "The ice rink opened in 2008. It is closed on Mondays. It sold 1,480,000 tickets last year.",
    "| Pass | Visits | Guests |\n|---|---|---|\n| Bronze | 5 | no |\n| Gold | 40 | yes |",
    {"record": {"booking": "R-77", "status": "confirmed", "lane": 4}},
]


@pytest.mark.parametrize(
    ("text", "question", "passed"),
    [
        ("Sure! The baths date from 1974 [1]. They have a sauna. The rink is shut on Mondays [2]. Enjoy!", None, True),
        ("The rink sold about 1.5 million tickets last year.", None, True),
        ("The rink sold about 15 million tickets last year.", None, False),
        ("It opened in 2008.", "When did the ice rink open?", True),
        ("It opened in 1974.", "When did the ice rink open?", False),
        ("No.", "Is the ice rink open on Mondays?", True),
        ("No, it is closed on Mondays.", "Is the ice rink open on Mondays?", True),
        ("Yes, it opened in 2008.", "Is the ice rink open on Mondays?", False),
        ("Yes.", "Does the ice rink have a cafe?", False),
        ("The ice rink has a cafe.", "Does the ice rink have a cafe?", False),
        ("The **Gold** pass includes:\n- 40 visits", None, True),
        ("The Bronze pass includes 40 visits.", None, False),
        ("Booking R-77 is confirmed.", None, True),
        ("Booking R-77 was cancelled.", None, False),
        ("The ice rink opened in 2008 with a concert and speeches.", None, False),
        ("I can't say who runs it, but the ice rink has a sauna.", None, False),
    ],
)
def test_an_answer_passes_only_if_it_is_right(default, text, question, passed):
    assert default.check(text, PASSAGES, question)["passed"] is passed


@pytest.mark.parametrize("lengths", [[5, 512, 129], [6, 64, 128, 257], [511], [1_023], [5]])
def test_fast_logits_are_within_1e_4_of_stock(default, lengths):
    text = " ".join(path.read_text() for path in sorted((EXAMPLES / "articles").iterdir())) * 8
    rows = [default.tokenizer(text[n:], "Yes", truncation="only_first", max_length=n) for n in lengths]
    inputs = default.tokenizer.pad(rows, return_tensors="pt")
    assert inputs.attention_mask.sum(1).tolist() == lengths
    assert covers(default.model)
    assert default.model.dtype == torch.float32
    with torch.inference_mode():
        stock = default.model(**inputs).logits[inputs.attention_mask.bool()]
        fast = FastDeberta(default.model, 1_024)(**inputs)[inputs.attention_mask.bool()]
        difference = (fast - stock).abs().max().item()
    print(f"largest difference {difference:.1e}")
    assert difference < 1e-4
    packed = default.verifier.classifier.token_logits([ClassifierInput(r.input_ids, r.token_type_ids, 0) for r in rows])
    torch.testing.assert_close(torch.cat(packed), stock, atol=1e-4, rtol=0)


def test_the_real_tokenizer_gives_the_stock_ids_in_each_format(default):
    claim, evidence = "It opened in 1932.", ["“Yes,” she said.", "(It cost €5.)", "Zoë left " * 300]
    cut = {"truncation": "only_first", "max_length": 512}
    expected = {
        "nli": default.tokenizer(" ".join(evidence), claim, **cut),
        "paper": default.tokenizer("[SEP]".join([claim, *evidence]), **cut),
        "authors": default.tokenizer(f"claim: {claim} [SEP] evidence: {' '.join(evidence)}", **cut),
    }
    for name, encoded in expected.items():
        assert InputFormat(name, default.tokenizer).encode(claim, evidence).input_ids == encoded.input_ids


@pytest.mark.parametrize("name", INPUT_FORMATS)
@pytest.mark.parametrize("text", ["a [SEP] b", "a ［SEP］ b", "a[S\x01EP]"])
def test_sep_and_its_lookalikes_stay_text_with_the_real_tokenizer(default, name, text):
    assert (
        InputFormat(name, default.tokenizer).encode(text, [text]).input_ids.count(default.tokenizer.sep_token_id) == 2
    )


def test_an_index_records_its_embedders_commit_and_opens_offline(tmp_path):
    EvidenceIndex.build(EXAMPLES / "articles", tmp_path)
    index = EvidenceIndex.open(tmp_path, "minilm", local_files_only=True)
    assert len(index._store.get("embedder")["revision"]) == 40
    assert "toll" in index.search("Did it cost money to drive across?")[0]["text"]
