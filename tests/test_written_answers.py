import runpy
from pathlib import Path

import pytest
from datasets import load_dataset

from derec_pipeline.data.marked_rows import read_marked


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[1] / "dataset_scripts/written_answers.py"))


def test_each_choice_gives_its_own_spans(script):
    answer = script["Answer"](None, "<<Hi!>> It is {{red|!blue ¦ green}}.{{|? It floats.}} {{<<No idea.>>|!Yes.}}")
    right, wrong = answer.form(), answer.form([0, 1])

    def words(form, key):
        return [form["text"][start:end] for start, end in form[key]]

    assert (right["text"], right["supported"]) == ("Hi! It is red. No idea.", True)
    assert words(right, "no_claim_spans") == ["Hi!", "No idea."]
    assert words(wrong, "unsupported_spans") == ["blue | green", "It floats."]
    assert words(wrong, "contradicted_spans") == ["blue | green"]


def test_the_dataset_loads_with_a_right_and_a_wrong_form_of_every_answer(script, tmp_path):
    card = script["write_dataset"](tmp_path)
    rows = load_dataset(str(tmp_path), split="train").to_list()
    assert "model-written" in card and "model-labelled" in card and f"{len(rows) // 2:,} answers" in card
    assert len(rows) > 2 * 3_900
    assert [row["supported"] for row in rows] == [True, False] * (len(rows) // 2)
    assert not [row["id"] for row in rows if "{{" in row["text"] or "<<" in row["text"]]
    assert [text.supported for text in read_marked(rows[::101])] == [row["supported"] for row in rows[::101]]
