import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlopt_tui.widgets.sql import diff


def changed(lines, style):
    return [
        word for line in lines for s in line.spans if style in s.style for word in line.plain[s.start : s.end].split()
    ]


def test_reformatting_alone_is_not_a_change():
    old = (
        "select a.x from `t` a inner join u on a.id=u.id -- why\nwhere a.y != 1 and a.z between 1 and 2 order by 1 asc;"
    )
    new = "SELECT\n  a.x\nFROM t AS a\nJOIN u\n  ON a.id = u.id\nWHERE a.y <> 1 AND a.z BETWEEN 1 AND 2 ORDER BY 1"
    assert {line.plain[0] for line in diff(old, new, 80, False)} == {" "}


@pytest.mark.parametrize("side_by_side", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("SELECT a FROM t WHERE b = 1", "SELECT a FROM t WHERE b = '1'", ["1"], ["'1'"]),
        ("SELECT a FROM t WHERE b = 'x'", "SELECT a FROM t WHERE b = 'X'", ["'x'"], ["'X'"]),
        ("SELECT a FROM t JOIN u ON c", "SELECT a FROM t LEFT JOIN u ON c", [], ["LEFT"]),
        ("SELECT a FROM t ORDER BY a ASC", "SELECT a FROM t ORDER BY a DESC", [], ["DESC"]),
        ("SELECT a FROM t", "SELECT /*+ BKA(t) */ a FROM t", [], ["/*+", "BKA(t)", "*/"]),
        ("SELECT `a  b` FROM t", "SELECT `a b` FROM t", ["`a", "b`"], ["`a", "b`"]),
    ],
)
def test_only_the_changed_words_are_marked(old, new, removed, added, side_by_side):
    lines = diff(old, new, 100, side_by_side)
    assert (changed(lines, "diff-removed"), changed(lines, "diff-added")) == (removed, added)


WORDS = st.sampled_from(["SELECT", "(", ")", "AND", "BETWEEN", "'[/x]'", "订单", "x" * 50, "'\x1b'", "'a\nb'", "'"])
STATEMENTS = st.lists(WORDS, max_size=25).map(" ".join)


@given(STATEMENTS, STATEMENTS, st.integers(20, 120), st.booleans())
def test_any_text_fits_and_holds_no_escape(old, new, width, side_by_side):
    for line in diff(old, new, width, side_by_side):
        assert line.cell_length <= width
        assert line.plain.isprintable()
