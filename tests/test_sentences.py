import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derec_pipeline.inference.sentences import MAX_SENTENCE_CHARS, split_evenly, split_sentences, unwrap

PIECES = [
    "Dr. Lee",
    "left",
    "It",
    ".",
    "?",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\n\n",
    '"',
    "(",
    "😀",
    "é",
    "。",
    "- ",
    "1.",
    "\xa0",
]
texts = st.text() | st.lists(st.sampled_from([*PIECES, "word " * 90]), max_size=60).map("".join)


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@given(texts)
def test_sentences_are_trimmed_and_hold_all_the_text_in_order(text):
    found = sentences(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(sentence == sentence.strip() != "" for sentence in found)
    assert all(len(unwrap(sentence)) <= MAX_SENTENCE_CHARS for sentence in found)


@given(texts, st.integers(1, 50))
def test_even_splits_keep_to_the_limit_and_lose_nothing(text, limit):
    parts = [text[start:end] for start, end in split_evenly(text, limit)]
    assert all(0 < len(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n    "])
@pytest.mark.parametrize("width", range(12, 60, 7))
def test_hard_wraps_do_not_move_sentence_ends(width, line_end):
    expected = ["Dr. Lee came to the U.S. in 1932.", 'She said "No. Never."', "It cost 4.5 million.", "Why?"]
    wrapped = line_end.join(textwrap.wrap(" ".join(expected), width))
    assert [unwrap(sentence) for sentence in sentences(wrapped)] == expected


def test_blank_lines_and_bullets_end_a_sentence():
    assert sentences("Headline\r\n\r\nWe need:\n- salt\n- oil") == ["Headline", "We need:", "- salt", "- oil"]


@pytest.mark.parametrize("later", ['It is 6" long.', "It is long."])
def test_a_stray_quote_does_not_swallow_the_sentences_after_it(later):
    middle = [f"The plant made {count} engines that year." for count in range(10, 40)]
    expected = ['The pipe is 5" wide.', *middle, later, 'He said "stop."', '"Go on," she said.']
    assert sentences(" ".join(expected)) == expected


def test_a_number_starts_an_item_in_a_list_but_not_in_a_wrapped_sentence():
    assert sentences("Steps:\n1. Open the door\n2. Go in") == ["Steps:", "1. Open the door", "2. Go in"]
    assert sentences("She was aged\n12. It rained.") == ["She was aged\n12.", "It rained."]


def test_numbers_in_brackets_are_not_list_items():
    expected = ["She won Gold Gloves (1956, 1958, 1966) Silver Bats (1956, 1960) Cups (1951, 1955) And more.", "It is."]
    assert sentences(" ".join(expected)) == expected


def test_a_line_of_many_pages_is_split_like_a_short_one():
    expected = [f"Dr. Lee made {count} engines." for count in range(1_000)]
    assert sentences(" ".join(expected)) == expected


def test_an_endless_sentence_is_split_at_its_clauses():
    found = sentences("and then we walked on, " * 200)
    assert len(found) > 4
    assert all(sentence.endswith(",") for sentence in found)
