"""What a dry run writes."""

import json
import re
import shutil
from pathlib import Path

import pytest
import raw
from huggingface_hub import ModelCard
from tiny import CLAIMS, approximately

from derec_pipeline import load


def test_a_card_holds_the_runs_own_figures_and_nothing_private_travels(train, derec, learnable, tmp_path_factory):
    train("--epochs", 1, "--corpus", learnable / "indexes/tiny/test")
    scores = json.loads(derec("evaluate", learnable, "--model", "run", "--json")[1])["scores"]
    for name in ("optimizer.pt", "token", ".env", "in-progress/state.pt"):
        Path("run", name).parent.mkdir(exist_ok=True)
        Path("run", name).write_text("hf_secret")
    Path("run/README.md").write_text("---\nlanguage: en\ntags: news\n---\nMy notes.\n")
    assert derec("push", "run", "me/model", "--dry-run", "repo", "--license", "mit", "--example", CLAIMS[1])[0] == 0
    for file in (path for path in Path("repo").rglob("*") if path.is_file()):
        assert b"hf_secret" not in file.read_bytes()
        assert bytes(tmp_path_factory.getbasetemp()) not in file.read_bytes(), file

    card = ModelCard.load("repo/README.md")
    assert [result.metric_value for result in card.data.eval_results] == [
        scores["model"][key] for key in ("accuracy", "precision", "recall", "f1")
    ]
    assert (card.data.license, card.data.language, card.data.pipeline_tag) == ("mit", "en", "text-classification")
    for text in (f"{100 * scores['claim-only']['f1']:.1f} (", "Baseline: majority", "(33 claims)", "My notes.", "Qazi"):
        assert text in card.text
    assert Path("repo", re.search(r"!\[.*\]\((.*)\)", card.text)[1]).is_file()
    (example,) = card.data.widget
    assert {item["label"]: item["score"] for item in example["output"]} == approximately(
        load("run")(CLAIMS[1])["scores"]
    )
    assert load("repo")(CLAIMS) == approximately(load("run")(CLAIMS))
    assert card.data.tags == ["news", "fact-checking", "derec"]
    derec("push", "repo", "me/model", "--dry-run", "again", "--example", "Zoë's 🔥")
    again = ModelCard.load("again/README.md")
    assert (again.data.eval_results, again.text.count("My notes.")) == (card.data.eval_results, 1)
    assert 'verify("Zoë\'s 🔥")' in again.text
    for changed in (["--top-k", 1], ["--input-format", "authors"]):
        assert "the card leaves it out" in derec("push", "run", "me/model", "--dry-run", changed[1], *changed)[2]
    assert "would become public" in derec("push", "run", "me/model", "--dry-run", "open", "--public")[2]
    assert derec("push", "run", "me/model", "--dry-run", "open", "--public", "--no-corpus")[0] == 0
    assert not list(Path("open").rglob("*.sqlite"))


def test_an_evaluation_of_other_weights_never_reaches_a_card(train, derec, learnable):
    train("--epochs", 1)
    train("--epochs", 1, "--learning-rate", 0.01, output="other")
    derec("evaluate", learnable, "--model", "other")
    shutil.copytree("other/evaluation", "run/evaluation")
    (stale,) = Path("run/evaluation").iterdir()
    assert derec("push", "run", "me/model", "--dry-run", "repo", "--evaluation", stale)[0] == 2
    assert "the card leaves it out" in derec("push", "run", "me/model", "--dry-run", "repo")[2]
    card = ModelCard.load("repo/README.md")
    assert {result.dataset_split for result in card.data.eval_results} == {"validation"}
    assert "not been evaluated on held-out claims" in card.text


def test_a_model_of_a_reduced_set_says_so_in_its_header_too(derec, nli, embedder):
    derec(
        "reproduce",
        raw.write_rawfc(raw.records()),
        "--recipe",
        "cpu",
        "--model",
        nli,
        "--embedder",
        embedder,
        "--freeze",
        1,
    )
    derec("push", next(Path("reproduction/runs").iterdir()), "me/model", "--dry-run", "repo")
    card = ModelCard.load("repo/README.md")
    assert {(r.dataset_type, r.dataset_name) for r in card.data.eval_results} == {
        ("rawfc-reduced", "RAWFC (not the full benchmark)")
    }
    assert card.text.count("not comparable with published ones") == 1
    assert "Yang et al." in card.text
    usage = re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
    names = {"load": load}
    exec(re.sub(r"verify = .*", "verify = load('repo')", usage), names)
    assert len(names["result"]["evidence"]) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["articles", "me/x", "--dry-run", "new"], "is not a checkpoint, a dataset or an index"),
        (["nli", "me/x/y"], "cannot name a repository"),
        (["nli", "me/x", "--dry-run", "articles"], "is not empty"),
        (["nli", "me/x", "--dry-run", "new", "--example", "It is."], "give --corpus too"),
        (["data", "me/x", "--space"], "leave out --space"),
    ],
    ids=str,
)
def test_a_mistake_gets_one_line(derec, folder, nli, learnable, arguments, message):
    Path("nli").symlink_to(nli)
    Path("data").symlink_to(learnable)
    code, _, said = derec("push", *arguments)
    assert (code, said.count("\n"), Path("new").exists()) == (2, 1, False)
    assert message in said
