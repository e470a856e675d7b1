import pytest
from sqlglot import exp

from sqlopt_tui.engine.errors import Refused
from sqlopt_tui.engine.sql.spans import Spans
from sqlopt_tui.engine.sql.tokens import apply_edits

SQL = """SELECT ifnull( 名,'x') n FROM a, b /* note */ JOIN c ON 1
WHERE d - INTERVAL 1.5 DAY > 0 AND x NOT IN (1, 2) UNION SELECT 2 FROM t ORDER BY 1 LIMIT 2, 3;"""


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (exp.Anonymous, "ifnull( 名,'x')"),
        (exp.Sub, "d - INTERVAL 1.5 DAY"),
        (exp.Not, "x NOT IN (1, 2)"),
        (exp.Limit, "LIMIT 2, 3"),
        (exp.Union, SQL[:-1]),
    ],
)
def test_a_node_has_the_authors_text(kind, text):
    spans = Spans(SQL)
    assert spans.text(spans.tree.find(kind)) == text


def test_the_last_branch_ends_before_the_unions_order():
    spans = Spans(SQL)
    assert spans.text(spans.tree.right) == "SELECT 2 FROM t"
    assert spans.text(spans.tables_span(spans.tree.left)) == "a, b /* note */ JOIN c ON 1"


def test_removing_a_clause_after_a_line_comment_swallows_nothing():
    spans = Spans("SELECT a FROM t -- why\nWHERE a LIMIT 1")
    assert apply_edits(spans.sql, [spans.remove(spans.tree.args["where"])]) == "SELECT a FROM t LIMIT 1"


def test_bad_syntax_is_refused():
    with pytest.raises(Refused, match="Cannot parse"):
        Spans("SELECT (1")
