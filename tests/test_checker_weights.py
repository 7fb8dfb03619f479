"""The checker as a checkpoint: the change that ships, what is saved and published, and what earlier releases saved."""

import json
import math
import shutil
import tarfile
import warnings
from pathlib import Path

import pytest
import tiny
import torch
from huggingface_hub import ModelCard, constants
from safetensors.torch import save_file
from tiny import CLAIMS, DOCUMENTS, approximately
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification, pipeline

from derec_pipeline import calibrate, load, train_checker
from derec_pipeline.inference import checker_weights
from derec_pipeline.inference.checker_calibration import CheckerCalibration
from derec_pipeline.inference.checker_weights import DOWN, UP, fingerprint
from derec_pipeline.inference.labels import NLI_LABELS, TOKEN_CLASSES
from derec_pipeline.inference.presets import TASK

ROWS = [{"claim": claim, "evidence": [DOCUMENTS[0]["text"]]} for claim in CLAIMS]
CALIBRATION = {"scale": 0.5, "shift": 2.0, "side_scale": 1.5, "side_shift": -0.25}
CHANGED = "deberta.encoder.layer.0.output.dense.weight"
DISCLOSURES = ("model-written", "part of RAGTruth's test set")


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Makes a checker that ships a change to this model's weights, and returns that change."""

    (tmp_path / "shipped").mkdir()
    monkeypatch.setattr(checker_weights, "SHIPPED", tmp_path / "shipped")

    def make(base, name="default"):
        torch.manual_seed(1)
        change = {CHANGED + UP: torch.randn(32, 2), CHANGED + DOWN: torch.randn(2, 48) / 10}
        change = {name: own.half() for name, own in (change | {"classifier.weight": torch.randn(4, 32)}).items()}
        model = AutoModelForSequenceClassification.from_pretrained(base)
        about = {"base": fingerprint(model.base_model), "head": fingerprint(model.classifier)}
        about |= {"id": name, "calibration": CALIBRATION}
        save_file(change, checker_weights.SHIPPED / f"checker-{name}.safetensors", {"about": json.dumps(about)})
        return change

    return make


@pytest.fixture
def default(nli, ship):
    ship(nli)
    return nli


@pytest.fixture
def claims(tmp_path):
    rows = [
        {"claim": f"It is {word}.", "label": NLI_LABELS[n % 3], "evidence": ["It is grey."]}
        for n, word in enumerate(tiny.WORDS[:12])
    ]
    (tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "claims.jsonl"


@pytest.fixture
def little_code(monkeypatch):
    monkeypatch.setattr("derec_pipeline.inference.checkpoint_saving._copy_code", lambda folder: None)


def record_in(folder):
    return json.loads(Path(folder, "config.json").read_text())["derec"]


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("wrong", [-3, -0.01, 0.01, 0.3, 0.69, 0.9, 4])
@pytest.mark.parametrize("contradicted", [-2, -0.1, 0.1, 2])
def test_a_sentence_passes_only_if_it_is_likelier_right_than_wrong(wrong, contradicted):
    shares = {label: math.exp(own) for label, own in CheckerCalibration().logits(wrong, contradicted).items()}
    side = "refuted" if contradicted > 0 else "not-enough-evidence"
    assert max(shares, key=shares.get) == ("supported" if wrong < 0 else side)
    assert shares["supported"] == pytest.approx(1 / (1 + math.exp(wrong)))
    assert sum(shares.values()) == pytest.approx(1)


def test_the_change_is_merged_once_and_both_ways_of_loading_get_it(nli, ship, monkeypatch):
    change, base = ship(nli), tiny.classifier()[0]
    verify = load(nli)
    weights = verify.model.state_dict()
    expected = base.get_parameter(CHANGED) + change[CHANGED + UP].float() @ change[CHANGED + DOWN].float()
    torch.testing.assert_close(weights[CHANGED].cpu(), expected)
    torch.testing.assert_close(weights["classifier.weight"].cpu(), change["classifier.weight"].float())
    assert (verify.model.name_or_path, vars(verify.verifier.settings.checker)) == (nli, CALIBRATION)
    monkeypatch.setattr(checker_weights, "merged", lambda *_: pytest.fail("it was merged again"))
    assert pipeline(TASK, model=nli)(ROWS) == approximately(verify(ROWS))


def test_only_the_weights_that_it_was_made_from_get_it_and_only_as_an_nli_model(default, unweighed, tmp_path):
    other = tiny.save_classifier(tmp_path / "other", initializer_range=0.1)
    for model, options in [
        (other, {}),
        (unweighed, {}),
        (default, {"input_format": "paper"}),
        (default, {"labels": ["refuted", "supported", "not-enough-evidence"]}),
    ]:
        assert load(model, **options).verifier.checker is None, options


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_damaged_cache_is_mended(default, cache, name):
    expected = load(default)(ROWS)
    (file,) = cache.rglob(name)
    whole = file.read_bytes()
    file.unlink()
    file.write_bytes(whole[: len(whole) // 2])
    assert load(default)(ROWS) == approximately(expected)
    assert file.read_bytes() == whole


def test_it_runs_where_nothing_can_be_cached(default, claims, monkeypatch):
    expected = load(default)(ROWS)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(claims / "below-a-file"))
    assert load(default)(ROWS) == approximately(expected)


def test_it_has_the_precision_that_was_asked_for(ship, tmp_path):
    half = tiny.save_classifier(tmp_path / "half", torch.float16)
    ship(half)
    for options, dtype in [
        ({}, torch.float32),
        ({"dtype": "bfloat16"}, torch.bfloat16),
        ({"dtype": torch.float16}, torch.float16),
        ({"model_kwargs": {"dtype": torch.bfloat16}}, torch.bfloat16),
    ]:
        verify = load(half, device="cpu", **options)
        assert (verify.verifier.settings.is_checker, verify.model.dtype) == (True, dtype), options
        assert verify(ROWS[0])["label"] in NLI_LABELS


def test_a_classifier_with_a_head_of_its_own_decides_alone(default, embedder):
    verify = load(default, labels=["refuted", "supported", "not-enough-evidence"], embedder=embedder)
    with torch.no_grad():
        verify.model.classifier.weight += 1
    assert checker_weights.shipped_checker(verify.model) is None
    assert checker_weights.shipped_checker(AutoModelForSequenceClassification.from_pretrained(default)) is not None


def test_each_default_classifier_has_its_own_checker_in_any_language(default, ship, tmp_path):
    other = tiny.save_classifier(tmp_path / "other", initializer_range=0.1)
    ship(other, "other")
    for model in (default, other):
        base = AutoModelForSequenceClassification.from_pretrained(model).deberta.embeddings.word_embeddings.weight
        checker = load(model, language="de", device="cpu").verifier.checker
        assert (checker.language, checker.model.deberta.embeddings.word_embeddings.weight.equal(base)) == ("de", True)


def test_saved_it_is_a_stock_checkpoint_with_the_same_verdicts_anywhere(default, embedder, tmp_path, stranger):
    verify, saved, text = load(default, embedder=embedder, corpus=DOCUMENTS), tmp_path / "saved", " ".join(CLAIMS)
    verify.save_pretrained(saved)
    assert not AutoModelForTokenClassification.from_pretrained(saved, output_loading_info=True)[1]["missing_keys"]
    tokens = pipeline("token-classification", model=saved, ignore_labels=[])(CLAIMS[0])
    assert tokens
    assert {token["entity"] for token in tokens} <= set(TOKEN_CLASSES)

    expected, again = approximately([verify(CLAIMS), verify.check(text)]), load(saved)
    assert [again(CLAIMS), again.check(text)] == expected
    code = """
from transformers import pipeline
verify = pipeline("derec-fact-verification", model=saved, trust_remote_code=True)
answer = [verify(claims), verify.check(text)]
"""
    assert stranger(code, saved=saved, claims=CLAIMS, text=text)[0] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [({"language": "de"}, "cannot check claims in 'de'"), ({"input_format": "paper"}, "is a checker")],
)
def test_a_checker_refuses_what_it_cannot_read(tmp_path, options, message):
    model, tokenizer = tiny.checker()
    model.config.derec = {"checker": CALIBRATION, "training": {}}
    with pytest.raises(ValueError, match=message):
        load(model, tokenizer=tokenizer, **options)


def test_a_checker_under_a_classifiers_head_is_refused(checker):
    with pytest.raises(ValueError, match="with AutoModelForTokenClassification"):
        load(AutoModelForSequenceClassification.from_pretrained(checker), tokenizer=checker)


def test_a_classifiers_training_says_which_command_trains_a_checker(train, checker):
    code, _, said = train(model=checker)
    assert (code, "derec train-checker" in said) == (2, True)


@pytest.mark.usefixtures("little_code")
def test_the_default_checker_is_calibrated_evaluated_and_published(derec, default, claims, embedder):
    calibrate(claims, "fitted", model=default, embedder=embedder)
    settings = load("fitted").verifier.settings
    assert (vars(settings.checker), settings.calibration.accuracy, settings.top_k) == (CALIBRATION, 0.9, None)
    scores = json.loads(derec("evaluate", claims, "--model", "fitted", "-o", "scored", "--json")[1])["scores"]
    assert derec("push", "fitted", "me/checker", "--dry-run", "repo", "--evaluation", "scored")[0] == 0
    card = ModelCard.load("repo/README.md")
    assert (card.data.pipeline_tag, card.data.get("widget")) == ("token-classification", None)
    assert card.data.eval_results[0].metric_value == scores["model"]["accuracy"]
    assert all(text in card.text for text in (*DISCLOSURES, "own checkers, which was", "rests on 12 claims"))
    assert "unchanged" not in card.text
    assert load("repo")(ROWS) == approximately(load("fitted")(ROWS))


def test_calibrating_on_a_dataset_leaves_it_reading_whole_documents(checker, claims, build, folder):
    build(claims, "--corpus", folder, "--shares", "0/100/0")
    assert load(calibrate("out", "fitted", model=checker)).verifier.settings.top_k is None


@pytest.mark.usefixtures("little_code")
def test_a_space_starts_with_the_checker(derec, default, embedder):
    assert derec("push", default, "me/space", "--space", "--embedder", embedder, "--dry-run", "space")[0] == 0
    arguments = json.loads(Path("space/derec.json").read_text())["load"]
    assert load(**arguments | {"model": "space/model"})(ROWS) == approximately(load(default)(ROWS))


@pytest.mark.usefixtures("little_code")
@pytest.mark.parametrize("from_scratch", [False, True])
def test_the_card_of_a_trained_checker_says_what_it_comes_from(derec, nli, ship, embedder, from_scratch):
    shutil.copytree(nli, "base")
    Path("base/README.md").write_text("---\nlicense: mit\n---\n")
    Path("base/LICENSE").write_text("Their terms.")
    ship("base")
    rows = [{"text": "It is May.", "documents": ["It is grey."], "supported": False}] * 2
    train_checker(rows, "first", model="base", from_scratch=from_scratch, epochs=1)
    train_checker(rows, "second", model="first", epochs=1)
    code, _, said = derec("push", "second", "me/checker", "--dry-run", "repo", "--embedder", embedder)
    assert code == 0, said
    card = ModelCard.load("repo/README.md")
    assert (card.data.license, Path("repo/LICENSE-base-model").read_text()) == ("mit", "Their terms.")
    assert [text in card.text for text in DISCLOSURES] == [not from_scratch] * 2
    assert "It is `first`, fine-tuned on 2 marked or labelled texts." in card.text
    assert "| Rank | `16` |" in card.text
    assert not any(bytes(Path.cwd()) in content for content in files_in("repo").values())


@pytest.fixture
def weighed(tmp_path, monkeypatch):
    """Checkpoints that `released/record_weighed.py` saved, in the working folder."""
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).parent / "released/weighed/cda96ba.tar.xz") as archive:
        archive.extractall(filter="data")


def load_with_warnings(model):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return load(model), [str(own.message) for own in caught if own.category is UserWarning]


@pytest.mark.usefixtures("weighed", "little_code")
@pytest.mark.parametrize("is_default", [False, True])
def test_an_english_weighing_gives_way_and_the_rest_of_its_checkpoint_stays(ship, is_default):
    if is_default:
        ship("english")
    files, record = files_in("english"), record_in("english")
    verify, (warning,) = load_with_warnings("english")
    assert "`derec calibrate DATA --model english --output DIR`" in warning
    assert ("decides alone" not in warning) == verify.verifier.settings.is_checker == is_default
    calibration = verify.verifier.settings.calibration
    assert record["calibration"]["temperature"] != calibration.temperature == 1
    assert (calibration.threshold, calibration.accuracy) == (record["calibration"]["threshold"], None)
    assert sorted(verify.labels) == sorted(record["labels"])
    assert Path(verify.verifier.embedder.settings.model).is_relative_to(Path("english").absolute())
    assert verify("It moved.")["evidence"][0]["source"] == "library"
    assert files_in("english") == files

    verify.save_pretrained("again")
    again, said = load_with_warnings("again")
    assert (again(CLAIMS), said) == (approximately(verify(CLAIMS)), [])


@pytest.mark.usefixtures("weighed")
def test_calibrating_in_place_ends_the_warning_and_never_mislabels_the_stored_classifier(ship, derec, claims):
    ship("english")
    labels = record_in("english")["labels"]
    assert "Saved the checkpoint" in derec("calibrate", claims, "--model", "english", "--output", "english")[2]
    verify, said = load_with_warnings("english")
    assert (verify.verifier.settings.is_checker, verify.verifier.settings.calibration.accuracy, said) == (True, 0.9, [])
    shutil.rmtree(checker_weights.SHIPPED)
    assert load("english").labels == labels


@pytest.mark.usefixtures("weighed", "little_code")
def test_a_card_keeps_no_figure_of_the_weighing(derec, claims):
    assert derec("evaluate", claims, "--model", "english", "-o", "english/evaluation/1")[0] == 0
    path = Path("english/evaluation/1/metrics.json")
    metrics = json.loads(path.read_text())
    del metrics["run_with"]["certain_findings"]  # as that release wrote it
    path.write_text(json.dumps(metrics))
    assert "the card leaves it out" in derec("push", "english", "me/model", "--dry-run", "repo")[2]
    text = Path("repo/README.md").read_text()
    assert ("are not calibrated" in text, "It stands for no measured accuracy" in text) == (True, True)


@pytest.mark.usefixtures("weighed", "little_code")
@pytest.mark.parametrize("is_default", [False, True])
def test_a_multilingual_weighing_gives_way_and_its_language_and_corpus_stay(ship, is_default):
    if is_default:
        ship("german", "multilingual")
    files, earlier = files_in("german"), json.loads(Path("german.json").read_text())
    verify, (warning,) = load_with_warnings("german")
    assert ("decides alone" not in warning) == verify.verifier.settings.is_checker == is_default
    results = verify(earlier["claims"])
    found = [[[item["text"] for item in own["evidence"]] for own in some] for some in (results, earlier["results"])]
    assert (verify.language, found[0], files_in("german")) == ("de", found[1], files)

    verify.save_pretrained("again")
    again, said = load_with_warnings("again")
    assert (again.language, again(earlier["claims"]), said) == ("de", approximately(results), [])


def test_a_checker_leaves_out_only_mdebertas_last_layer(monkeypatch):
    model = tiny.classifier(num_hidden_layers=12)[0]
    assert len(checker_weights.with_token_head(model).deberta.encoder.layer) == 12
    monkeypatch.setattr("derec_pipeline.inference.classifier._MDEBERTA", ("deberta-v2", model.config.vocab_size))
    again = checker_weights.with_token_head(checker_weights.with_token_head(model))
    assert len(again.deberta.encoder.layer) == 11
    assert again.get_parameter(CHANGED).equal(model.get_parameter(CHANGED))
