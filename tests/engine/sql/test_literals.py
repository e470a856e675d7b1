import pytest

from sqlopt_tui.engine.sql.literals import transplant


@pytest.mark.parametrize(
    ("original", "variant", "rewrite", "expected"),
    [
        ("u = 1 LIMIT 1", "u = 7 LIMIT 1", "t.u = 1 AND v = 1 LIMIT 1", "t.u = 7 AND v = 1 LIMIT 1"),
        ("DATE(d) = 'x'", "DATE(d) = 'y'", "d >= 'x' AND d < DATE_ADD('x', 1)", "d >= 'y' AND d < DATE_ADD('y', 1)"),
        ("ref = 12", "ref = 34", "ref = '12'", "ref = '34'"),
        ("YEAR(d) = 2024", "YEAR(d) = 2025", "d >= '2024-01-01'", None),
        ("a IN (1, 2)", "a IN (3)", "a IN (1, 2)", None),
    ],
)
def test_transplant(original, variant, rewrite, expected):
    assert transplant(original, variant, rewrite) == expected
