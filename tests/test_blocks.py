"""A text's layout."""

import pytest

from derec_pipeline.inference import tables
from derec_pipeline.inference.blocks import HEADING, blocks_of


@pytest.mark.parametrize("underline", ["\n=====\n", "\r\n---\r\n"])
def test_an_underlined_line_heads_what_follows(underline):
    first, *_, last = blocks_of(f"Fares{underline}Children ride free.")
    assert (first.role, last.under) == (HEADING, ((0, 5),))


@pytest.mark.parametrize("text", ["It is free.\n---", "Fares\n\n---", "- Fares\n---", "---\ndate: May\n---"])
def test_a_rule_makes_no_heading(text):
    assert HEADING not in [block.role for block in blocks_of(text)]


def test_a_wide_header_is_not_parsed_again_for_each_row(monkeypatch):
    parsed, cells = [], tables._cells
    monkeypatch.setattr(tables, "_cells", lambda line: parsed.append(line) or cells(line))
    header = " | ".join("abcdefgh")
    assert len(tables.table_rows(header + "\n1 | 2" * 100)) == 101
    assert parsed.count(header) < 5
