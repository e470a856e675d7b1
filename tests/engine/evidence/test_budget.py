import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlopt_tui.engine.evidence.budget import Block, Item, assemble, count_tokens, tier_of


def lines(word, count):
    return [Item(f"{word} {number} " + "filler " * 10, relevance=number) for number in range(count)]


def test_priority_chooses_the_block_and_relevance_the_entries():
    text = assemble([Block("Low", lines("low", 9), 1), Block("High", lines("high", 3), 2)], 130)
    kept = [" ".join(line.split()[:2]) for line in text.splitlines() if "filler" in line]
    assert kept == ["low 7", "low 8", "high 0", "high 1", "high 2"]
    assert "[7 of 9 entries cut for space]" in text


def test_a_required_block_is_never_cut():
    text = assemble([Block("Extra", lines("extra", 2), 9), Block("SQL", [Item("x " * 500)], required=True)], 100)
    assert "x " * 500 in text and "[2 of 2 entries cut for space]" in text


@given(st.lists(st.lists(st.text(max_size=80), max_size=12), max_size=5), st.integers(150, 600))
def test_the_limit_holds(texts, limit):
    blocks = [Block("Title", [Item(text) for text in block]) for block in texts]
    assert count_tokens(assemble(blocks, limit)) <= limit


@pytest.mark.parametrize(
    ("sql", "tables", "tier"),
    [
        ("SELECT 1", 2, "simple"),
        ("SELECT 1", 3, "medium"),
        ("SELECT (SELECT (SELECT 1))", 1, "medium"),
        ("SELECT 1", 12, "complex"),
        ("SELECT 1" + " + 1" * 300, 1, "complex"),
    ],
    ids=range(5),
)
def test_tiers(sql, tables, tier):
    assert tier_of(sql, tables) == tier
