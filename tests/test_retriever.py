import json
import re

import datasets
import pytest

from derec_pipeline.data.own_claims import ClaimsOptions
from derec_pipeline.data.sources import open_source
from derec_pipeline.inference.presets import as_settings
from derec_pipeline.training.retriever import gold_pairs

GOLD = {
    "tools": "The bridge opened in 1932.",
    "grey": "The boat is electric.",
    "may": "It has books.",
    "go": "It moved.",
}


@pytest.fixture
def dataset(build, folder, tmp_path):
    (folder / "bridge.txt").write_text("Bridge\n\nThe bridge opened in 1932. It is grey.")
    rows = [
        {"claim": f"{word} {other}", "label": word, "gold_sentences": [gold], "split": split}
        for word, gold in GOLD.items()
        for other, split in [("it", "train"), ("is", "train"), ("a", "train"), ("it is", "validation")]
    ]
    (tmp_path / "claims.json").write_text(json.dumps(rows))
    build("claims.json", "--corpus", folder, "-k", 3)
    return "out"


def test_pairs_come_from_the_train_split_with_their_titles(dataset):
    with open_source(dataset, None, ClaimsOptions()) as source:
        pairs = gold_pairs(source, None)
    assert len(pairs) == 12
    assert pairs[0] == ("tools it", "Bridge", GOLD["tools"])


def test_a_tuned_retriever_finds_more_gold_and_its_evidence_trains_a_classifier(derec, dataset, train, tmp_path):
    code, out, said = derec("train-retriever", dataset, "-o", "tuned", "--epochs", 12, "--learning-rate", 0.003)
    assert code == 0, said
    after, before = map(float, re.findall(r"([\d.]+)%", out))
    rows = datasets.load_dataset(dataset, "tuned-k3")["validation"]
    found = [GOLD[row["claim"].split()[0]] in [item["text"] for item in row["evidence"]] for row in rows]
    assert before < after == 100 * sum(found) / 4
    assert train("--config", "tuned-k3", "--epochs", 1, data=dataset)[0] == 0
    record = json.loads((tmp_path / "run/config.json").read_text())["derec"]
    assert record["embedder"]["model"] == as_settings("tuned").model
    assert "not empty" in derec("train-retriever", dataset, "-o", "tuned")[2]


def test_without_gold_nothing_is_trained(derec, learnable, tmp_path):
    assert "--gold-column" in derec("train-retriever", learnable, "-o", "tuned")[2]
    assert not (tmp_path / "tuned").exists()
