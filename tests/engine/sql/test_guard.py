from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlopt_tui.engine.errors import Refused
from sqlopt_tui.engine.sql.guard import check, check_select

UNSAFE = [
    "SELECT 1 INTO OUTFILE '/tmp/x'",
    "SELECT a INTO @v FROM t",
    "SELECT 1 /*!50000 INTO OUTFILE '/tmp/x' */",
    "SELECT 1 /*M! , SLEEP(9) */",
    "SELECT 1 /*T![x] , 2 */",
    "/*sets:allsets*/ SELECT 1",
    "SELECT a FROM t FOR UPDATE",
    "SELECT a FROM t FOR SHARE",
    "SELECT a FROM t LOCK IN SHARE MODE",
    "SELECT sleep ( 9 )",
    "SELECT `sleep`(9)",
    "SELECT 1e0into @v",
    "SELECT \\Ninto @v",
    "SELECT GET_LOCK('a', 1)",
    "SELECT RELEASE_ALL_LOCKS()",
    "SELECT BENCHMARK(1e9, 1)",
    "SELECT LOAD_FILE('/etc/passwd')",
    "SELECT @v := 1",
    "SELECT NEXT VALUE FOR s",
    "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
    "SELECT /*+ SET_VAR(max_execution_time=0) */ 1",
    "SELECT 1; DROP TABLE t",
    "SELECT 1--1; DROP TABLE t",
    "SELECT 'a",
    "WITH x AS (SELECT 1) DELETE FROM t",
    "UPDATE t SET a = 1",
    "INSERT INTO t VALUES (1)",
    "DROP TABLE t",
    "SET GLOBAL read_only = 1",
    "CALL p()",
    "-- nothing",
    "SELEC 1",
]


@pytest.mark.parametrize("sql", UNSAFE)
def test_refused(sql):
    with pytest.raises(Refused):
        check_select(sql)


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT \'into; sleep(1)\' AS `for update`, "it\\"s" FROM t; -- done',
        "(SELECT 1) UNION (SELECT 2);;",
        "SELECT SQL_NO_CACHE DISTINCT 名称 FROM 订单 # 注释",
        "SELECT /*+ INDEX(t i) */ sleep, t.value FROM t FORCE INDEX FOR ORDER BY (i)",
        "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n",
        "SELECT " + "(" * 60 + "1" + ")" * 60,
        "SELECT 1 FROM t WHERE " + " OR ".join(f"a = {n}" for n in range(3000)),
    ],
    ids=range(7),
)
def test_allowed(sql):
    assert check(sql) == "select"


def test_a_backslash_is_read_as_the_server_would_read_it():
    sql = "SELECT 'a\\', SLEEP(9) -- '"
    assert check(sql) == "select"
    with pytest.raises(Refused, match="SLEEP"):
        check(sql, "NO_BACKSLASH_ESCAPES")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [("SELECT " + "(" * 5000 + "1" + ")" * 5000, "deeper than 64"), ("SELECT 1" + ", 1" * 400_000, "longer than")],
    ids=["deep", "long"],
)
def test_limits_are_named(sql, cause):
    with pytest.raises(Refused, match=cause):
        check(sql)


@given(st.sampled_from(UNSAFE), st.sampled_from([" ", "\n", "\t", "/**/", " -- x\n", " #\n"]), st.booleans())
def test_spacing_and_case_hide_nothing(sql, gap, lower):
    disguised = sql if "/*" in sql or "-- " in sql else sql.replace(" ", gap)
    with pytest.raises(Refused):
        check_select(disguised.lower() if lower and "\\N" not in sql else disguised)


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "SELECT",
                    "FROM",
                    "t",
                    "a",
                    "(",
                    ")",
                    ",",
                    "'",
                    "`",
                    '"',
                    "/*",
                    "*/",
                    "--",
                    "\\",
                    ";",
                    "INTO",
                    "WITH",
                    "AS",
                    "1",
                    "UNION",
                ],
                "\n",
            ]
        )
    )
)
def test_any_text_is_a_select_or_a_clear_refusal(words):
    with suppress(Refused):
        assert check(" ".join(words)) == "select"
        assert "SELECT" in words
