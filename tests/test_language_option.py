"""The choice of language: what it chooses, what remembers it, and the warning when it is missing."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from served import served
from tiny import CLAIMS, DOCUMENTS, save_classifier
from transformers import pipeline

from derec_pipeline import EvidenceIndex, load, train_checker
from derec_pipeline.cards import split_card
from derec_pipeline.inference import presets
from derec_pipeline.inference.language_warning import other_language

OPENED = "Die Brücke wurde am 3. Oktober 1932 eröffnet."
GERMAN = [{"source": "brücke", "text": f"{OPENED} Sie ist grau und trägt eine Eisenbahn."}]


@pytest.fixture(autouse=True)
def tiny_presets(monkeypatch, nli, embedder, other_embedder, tmp_path):
    """`nli` is the multilingual classifier, and loading the English one fails."""
    for module in ("presets", "pipeline"):
        monkeypatch.setattr(f"derec_pipeline.inference.{module}.MULTILINGUAL_MODEL", nli)
        monkeypatch.setattr(f"derec_pipeline.inference.{module}.DEFAULT_MODEL", str(tmp_path / "no" / "such" / "model"))
    for name, model in (("minilm", embedder), ("multilingual", other_embedder)):
        monkeypatch.setitem(presets.PRESETS, name, replace(presets.PRESETS[name], model=model))


@pytest.fixture
def said():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield lambda: [str(warning.message) for warning in caught if "--language" in str(warning.message)]


@pytest.fixture
def german(tmp_path):
    (tmp_path / "de.txt").write_text(GERMAN[0]["text"], encoding="utf-8")
    return tmp_path / "de.txt"


def sentences(index):
    return {item["text"] for item in index.search("Brücke", 50)}


def test_an_index_remembers_its_language_for_load_and_for_what_is_added(tmp_path, nli, other_embedder):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path / "index", language="de-AT")
    EvidenceIndex.open(index.folder).add(GERMAN)
    assert OPENED in sentences(index)
    for corpus in (index, index.folder):
        verify = load(corpus=corpus)
        assert (verify.language, verify.model.name_or_path) == ("de", nli)
        assert verify.verifier.embedder.settings.model == other_embedder
    with pytest.raises(ValueError, match="`accurate` are for English"):
        load(corpus=index, accurate=True)


def test_rebuilding_with_another_language_splits_again(tmp_path, said):
    assert OPENED not in sentences(EvidenceIndex.build(GERMAN, tmp_path / "index", "multilingual"))
    assert len(said()) == 1
    assert load(corpus=tmp_path / "index", language="de").language == "de"
    assert OPENED in sentences(EvidenceIndex.build(GERMAN, tmp_path / "index", language="de"))
    assert EvidenceIndex.build(GERMAN, tmp_path / "index").language == "de"
    assert OPENED not in sentences(EvidenceIndex.build(GERMAN, tmp_path / "index", language="en"))


def test_an_english_index_is_refused_for_another_language(tmp_path):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path / "index")
    verify = load(language="de")
    for attempt in (
        lambda: load(corpus=index.folder, language="de"),
        lambda: EvidenceIndex.build(GERMAN, index.folder, language="de"),
        lambda: setattr(verify, "index", index),
    ):
        with pytest.raises(ValueError, match=r"reads only English.*--language de"):
            attempt()


def test_pipeline_replaces_the_default_classifier_and_load_keeps_one_that_is_named(
    monkeypatch, nli, unweighed, embedder
):
    monkeypatch.setattr("derec_pipeline.inference.pipeline.DEFAULT_MODEL", unweighed)
    assert pipeline(presets.TASK, model=unweighed, language="zh").model.name_or_path == nli
    named = load(unweighed, language="zh", embedder="minilm")
    assert (named.model.name_or_path, named.verifier.embedder.settings.model) == (unweighed, embedder)


def test_a_records_long_values_are_split_by_the_language():
    record = {"record": {"text": f"{OPENED} " * 8}}
    verify = load(language="de", corpus=[record])
    for claim in (OPENED, {"claim": OPENED, "documents": [record]}):
        assert {item["text"] for item in verify(claim)["evidence"]} == {OPENED, f"text: {OPENED}"}


def test_a_checker_is_trained_from_the_model_of_its_language_and_remembers_it(tmp_path, nli, derec, other_embedder):
    row = {"text": OPENED, "documents": GERMAN, "unsupported_spans": [[20, 35]]}
    Path("rows.jsonl").write_text(json.dumps(row))
    assert derec("train-checker", "rows.jsonl", "-o", "first", "--language", "de", "--epochs", 1)[0] == 0
    assert json.loads(Path("first/config.json").read_text())["derec"]["training"]["model"] == nli
    verify = load(train_checker([row], "second", model="first", epochs=1))
    assert (verify.language, verify.verifier.embedder.settings.model) == ("de", other_embedder)
    assert [load("second", language=code).verifier.checker.language for code in ("es", "en")] == ["es", "en"]
    with pytest.raises(ValueError, match="`accurate` are for English"):
        train_checker([row], "third", language="de", accurate=True)


def test_a_classifier_takes_any_language(tmp_path, other_embedder):
    saved = save_classifier(tmp_path / "saved", derec={"input_format": "nli", "embedder": "minilm"})
    verify = load(saved, language="es")
    assert verify.verifier.embedder.settings.model == other_embedder
    verify.save_pretrained(tmp_path / "es")
    load(tmp_path / "es", language="en").save_pretrained(tmp_path / "en")
    assert [load(tmp_path / name).language for name in ("es", "en")] == ["es", "en"]


def test_the_language_goes_from_a_dataset_to_its_checkpoint_and_their_cards(derec, german, nli):
    rows = [{"claim": f"Es ist {n}.", "label": ["true", "false"][n % 2]} for n in range(12)]
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for command in (
        ["dataset", "claims.jsonl", "--corpus", german, "-o", "data", "--language", "de"],
        ["train", "data", "-o", "run", "--epochs", 1, "--device", "cpu"],
        ["push", "run", "me/model", "--dry-run", "repo"],
    ):
        code, _, errors = derec(*command)
        assert code == 0, errors
    record = json.loads(Path("run/config.json").read_text())["derec"]
    assert (record["language"], record["training"]["model"]) == ("de", nli)
    for folder in ("data", "repo"):
        assert split_card(Path(folder, "README.md").read_text(encoding="utf-8"))[0]["language"] == ["de"]


def test_calibration_takes_the_config_of_its_language_and_records_the_embedder_that_it_used(
    derec, german, embedder, other_embedder
):
    rows = [{"claim": f"It is {n}.", "label": ["true", "false"][n % 2], "split": "test"} for n in range(10)]
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    build = ["dataset", "claims.jsonl", "--corpus", german, "-o", "data", "--embedder", "minilm"]
    # The English embedder is kept only where it was asked for with the language.
    for language, expected in (("en", other_embedder), ("de", embedder)):
        derec(*build, "--language", language, "--name", language)
        assert "Saved the checkpoint" in derec("calibrate", "data", "-o", language, "--language", "de")[2]
        record = json.loads(Path(language, "config.json").read_text())["derec"]
        assert (record["language"], record["embedder"]["model"]) == ("de", expected)
        assert (record["least_similarity"] is not None) == (language == "de")  # the scale of the dataset's scores


def test_a_saved_embedder_that_is_called_multilingual_is_not_taken_for_the_preset(
    tmp_path, monkeypatch, other_embedder
):
    monkeypatch.chdir(tmp_path)
    Path("multilingual").mkdir()
    assert presets.as_settings("multilingual").model == other_embedder
    Path("multilingual", "modules.json").touch()
    assert presets.as_settings("multilingual").model == str(tmp_path / "multilingual")
    for choice in (presets.default_embedder("de"), {"preset": "multilingual"}):
        assert presets.as_settings(choice).model == other_embedder


def test_the_commands_take_the_language_of_any_index_among_several(derec, german, folder):
    assert derec("index", folder, "-o", "old", "--embedder", "multilingual")[0] == 0
    assert derec("index", german, "-o", "new", "--language", "de")[0] == 0
    code, printed, errors = derec(
        "verify",
        "--corpus",
        "old",
        "--corpus",
        "new",
        "--show",
        20,
        OPENED,
        "--labels",
        "a,b,c",
        "--input-format",
        "nli",
    )
    assert code == 0, errors
    assert printed.count(OPENED) == 2
    assert "--language" not in errors


@pytest.mark.parametrize("where", ["claim", "evidence", "documents", "text", "corpus", "index"])
def test_english_models_warn_once_of_another_language(where, nli, said):
    documents = GERMAN if where in ("corpus", "index") else DOCUMENTS
    corpus = EvidenceIndex.build(documents, language="de") if where == "index" else documents
    verify = load(nli, corpus=corpus, language="en")
    for _ in range(2):
        if where == "text":
            verify.check(GERMAN[0]["text"])
        else:
            given = {where: OPENED} if where in ("claim", "evidence", "documents") else {}
            verify({"claim": CLAIMS[0], **given}, top_k=2)
    (message,) = said()
    assert 'German: choose language="de" (--language de)' in message


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        (["大桥于1932年通车。"], "zh"),
        (["Die Brücke ist rot \ud800."], "de"),
        (['Kennedy shouted "Ich bin ein Berliner".'], None),
        (["Gabriel García Márquez wrote Cien años de soledad."], None),
        (["- a mini\n- a mega"], None),
        (["Toppings: dal | paneer | salsa verde"], None),
        (["git, forces"], None),
        (["1 h 45 min."], None),
        (["Zur Wahl stehen drei Größen: klein, mittel, groß."], "de"),
        (["Beijing (北京) is big."], None),
        (['{"name": "Müller", "city": "Köln"}'], None),
        ([*(document["text"] for document in DOCUMENTS), "Ich bin ein Berliner."], None),
    ],
)
def test_names_quotations_and_lists_are_not_another_language(texts, code):
    assert other_language(texts) == code


def test_each_caller_of_a_service_is_warned_once(nli, derec):
    with served(load(nli, corpus=DOCUMENTS)) as api:
        assert api.post("/v1/about", {})[1]["language"] == "en"
        for _ in range(2):
            assert derec("verify", "--server", api.url, "--batch-size", 1, OPENED, OPENED)[2].count("is started") == 1
        assert "warnings" not in api.post("/v1/verify", {"claims": CLAIMS})[1]
        assert "service's to choose" in derec("verify", "--server", api.url, "--language", "de", OPENED)[2]
