import hashlib

import pytest

from tests.support import flags, sqlopt

OLDER = "SELECT id, name FROM people WHERE age > 18"


@pytest.fixture(scope="module")
def people(make_database):
    return make_database(
        "CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, age INT);"
        "INSERT INTO people VALUES (1, 'Marguerite', 30), (2, 'Bo', 10)"
    )


@pytest.fixture
def verify(people, tmp_path):
    def run(original, candidate, *options):
        (tmp_path / "a.sql").write_text(original)
        (tmp_path / "b.sql").write_text(candidate)
        return sqlopt(
            "verify", tmp_path / "a.sql", tmp_path / "b.sql", *flags(people), "--search-seconds", 0.1, *options
        )

    return run


@pytest.mark.parametrize(
    ("candidate", "code", "results", "verdict"),
    [
        (OLDER.replace("> 18", ">= 19"), 0, "same", "neutral"),
        (OLDER.replace(">", "<"), 10, "differs", "result_mismatch"),
        (OLDER.replace(">", ">="), 10, "counterexample", "result_mismatch"),
        (OLDER.replace("age", "years"), 11, "inconclusive", "error"),
        ("DELETE FROM people", 10, "differs", "result_mismatch"),
    ],
)
def test_json_and_exit_codes(verify, candidate, code, results, verdict):
    outcome = verify(OLDER, candidate, "--json", "--min-saved-ms", 1000)
    assert (outcome.code, outcome.json["results"], outcome.json["verdict"]) == (code, results, verdict)
    assert bool(outcome.json["counterexample"]) == (results == "counterexample")


def test_a_match_that_the_search_cannot_back_is_inconclusive(verify):
    only_bo = f"SELECT id FROM people WHERE SHA1(CONCAT(name, age)) = '{hashlib.sha1(b'Bo10').hexdigest()}'"
    outcome = verify(only_bo, only_bo + " AND id > 1", "--json")
    assert (outcome.json["comparison"]["results"], outcome.json["search"]["outcome"]) == ("same", "no_evidence")
    assert (outcome.code, outcome.json["results"]) == (11, "inconclusive")


def test_the_text_shows_rows_inserts_and_timings(verify):
    assert "Marguerite" in verify(OLDER, OLDER.replace(">", "<")).stdout
    assert "INSERT INTO `people`" in verify(OLDER, OLDER.replace(">", ">=")).stdout
    assert "rows read" in verify(OLDER, OLDER).stdout


def test_a_broken_original_is_bad_input(verify):
    outcome = verify("SELECT years FROM people", OLDER)
    assert outcome.code == 2
    assert "The original fails" in outcome.stderr


def test_masked_columns_are_not_shown(verify, home):
    (home / "config.toml").write_text('[masks]\n"people.name" = "partial"\n')
    for options in ((), ("--json",)):
        outcome = verify(OLDER, OLDER.replace(">", "<"), *options)
        assert outcome.code == 10
        assert "***" in outcome.stdout
        assert "Marguerite" not in outcome.stdout
