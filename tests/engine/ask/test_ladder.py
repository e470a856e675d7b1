"""Generated SQL, through litellm and a scripted endpoint."""

from dataclasses import dataclass

import pytest

from sqlopt_tui.engine.ask.answer import Answer
from sqlopt_tui.engine.ask.ladder import MAX_RETRIES
from tests.ask_support import asker, logged
from tests.scripted_model import Reply, ScriptedModel

QUESTION = "takings of trips that are not done"
GOOD = {"sql": "SELECT SUM(fare) AS takings FROM trips WHERE state <> 'done'"}
PLAN, OK = {"plan": "Sum the fares.", "tables": ["trips"]}, {"ok": True}


@dataclass
class Turn:
    answer: Answer
    steps: list
    prompts: list

    def details(self, name):
        return [step.detail for step in self.steps if step.name == name]

    @property
    def rungs(self):
        return [detail.split(":")[0] for detail in self.details("go back")]


def turn(target, *replies, question=QUESTION, **options):
    steps = []
    with ScriptedModel(*replies) as model:
        answer = asker(target, model.settings(), on_step=steps.append, **options).ask(question)
    return Turn(answer, steps, model.prompts)


def test_the_main_road(taxis, home):
    done = turn(taxis, PLAN, {"describe": "riders"}, {"explain": GOOD["sql"]}, GOOD, OK)
    assert (done.answer.status, done.answer.text) == ("answered", "takings = 5.00")
    assert "“not”" in done.answer.notes[0]
    names = "intent,link,sketch,retrieve,assemble,look up,look up,generate,check,approve,execute,validate,mask,reflect"
    assert [step.name for step in done.steps] == names.split(",")
    assert "riders(id int, name varchar" in done.prompts[2]
    assert "trips: type=ALL" in done.prompts[3]
    assert logged(home).count('"AskStep"') == len(done.steps)


def test_the_fast_path_calls_no_model(taxis):
    done = turn(taxis, GOOD, question="takings by state")
    assert (done.answer.route, done.prompts) == ("metric", [])


@pytest.mark.parametrize(
    "empty", [["No idea."], [Reply('{"sql": "SELECT', finish_reason="length")], [{"describe": "x"}] * 5]
)
def test_an_empty_loop_falls_back_to_generate_and_validate(taxis, empty):
    done = turn(taxis, PLAN, *empty, {"sql": "SELECT price FROM trips"}, GOOD, OK)
    assert (done.answer.rows, done.rungs, len(done.details("fall back"))) == ((("5.00",),), [], 1)
    assert "Unknown column 'price'" in done.prompts[-2]


@pytest.mark.parametrize(
    ("sql", "rung", "problem"),
    [
        ("SELECT price FROM trips", "rewrite", "Unknown column"),
        ("DELETE FROM trips", "rewrite", "Only a SELECT"),
        ("SELECT state, type IS NULL FROM trips", "relink", "trips.type is not in"),
        ("SELECT * FROM riders", "relink", "riders.notes is not in"),
        ("SELECT SUM(amount) FROM tips", "relink", "tips is not in"),
        ("SELECT SUM(fare) FROM trips t JOIN stops s ON s.trip_id = t.id", "sketch", "repeats the rows"),
        ("SELECT fare FROM trips WHERE state = 'lost'", "sketch", "is empty"),
        ("SELECT t.id, fare FROM trips t JOIN stops s ON s.trip_id = t.id", "rewrite", "duplicate rows"),
        ("SELECT 120 AS share_percent FROM trips LIMIT 1", "rewrite", "above 100%"),
    ],
)
def test_each_fault_goes_back_to_its_rung(taxis, sql, rung, problem):
    redone = {"rewrite": [], "sketch": [PLAN], "relink": [{"tables": ["trips", "riders"]}, PLAN]}[rung]
    done = turn(taxis, PLAN, {"sql": sql}, *redone, GOOD, OK)
    assert (done.rungs, done.answer.status, done.answer.rows) == ([rung], "answered", (("5.00",),))
    assert problem in done.prompts[-2]
    assert len(done.prompts) == 4 + len(redone)


def test_the_first_broken_rule_wins(taxis):
    done = turn(taxis, PLAN, {"sql": "SELECT fare FROM trips WHERE id < 0"}, question=f"{QUESTION} last month")
    assert done.details("validate") == ["The question names a period, and the statement has none."]


def test_a_join_to_a_parent_does_not_count_as_fan_out(taxis):
    sql = "SELECT SUM(fare) FROM riders r, trips t WHERE r.id = t.rider_id"
    assert turn(taxis, PLAN, {"sql": sql}, OK).answer.rows == (("59.00",),)


def test_the_metadata_rung(taxis):
    done = turn(taxis, PLAN, {"sql": "SELECT * FROM information_schema.statistics"}, {"question": "indexes of stops"})
    assert (done.rungs, done.answer.intent, done.answer.text) == (
        ["metadata"],
        "metadata",
        "Indexes (stops): PRIMARY (id)",
    )


def test_reflection_can_stop_and_can_be_switched_off(taxis):
    doubt = {"ok": False, "problem": "Refunds are not recorded.", "rung": "stop"}
    done = turn(taxis, PLAN, GOOD, doubt)
    assert (done.rungs, done.answer.status, done.answer.rows) == (["stop"], "uncertain", (("5.00",),))
    assert "Refunds are not recorded." in done.answer.notes[0]
    done = turn(taxis, PLAN, GOOD, doubt, reflects=False)
    assert (done.answer.status, len(done.prompts)) == ("answered", 2)


def test_one_cap_covers_every_failure_and_the_best_result_is_kept(taxis):
    replies = (
        *(PLAN, GOOD, {"ok": False, "problem": "Tips are missing.", "rung": "rewrite"}),
        *({"sql": "SELECT price FROM trips"}, {"sql": "SELECT fare FROM trips WHERE id < 0"}),
        *(PLAN, {"sql": "SELECT SLEEP(9)"}, GOOD),
    )
    done = turn(taxis, *replies)
    assert done.rungs == ["rewrite", "rewrite", "sketch", "stop"]
    assert len(done.details("generate")) == MAX_RETRIES + 1
    assert (done.answer.status, done.answer.rows) == ("uncertain", (("5.00",),))
    assert "Tips are missing." in done.answer.notes[0]


def test_a_repeated_statement_climbs_and_is_not_run_again(taxis):
    done = turn(taxis, {**PLAN, "sql": "SELECT price FROM trips"})
    assert (done.rungs, len(done.details("execute"))) == (["rewrite", "sketch", "relink", "stop"], 1)
    assert (done.answer.status, done.answer.rows) == ("failed", ())


def test_the_same_wrong_result_stops_early(taxis):
    first, second = ({"sql": f"SELECT fare FROM trips WHERE id < {limit}"} for limit in (0, 1))
    assert turn(taxis, PLAN, first, PLAN, second).rungs == ["sketch", "stop"]


def test_a_veto_runs_nothing(taxis):
    done = turn(taxis, PLAN, GOOD, approve=lambda sql: None)
    assert (done.answer.status, done.details("execute")) == ("vetoed", [])


def test_an_edit_is_what_runs_and_is_checked_too(taxis):
    assert turn(taxis, PLAN, GOOD, OK, approve=lambda sql: sql.replace("<>", "=")).answer.rows == (("55.00",),)
    done = turn(taxis, PLAN, GOOD, approve=lambda sql: "DELETE FROM trips")
    assert (done.answer.status, done.details("execute"), done.rungs) == ("failed", [], ["stop"])


def test_with_nobody_to_approve_it_waits_for_a_yes(taxis):
    done = turn(taxis, PLAN, GOOD, approve=None)
    assert (done.answer.status, done.answer.sql, done.details("execute")) == ("needs_approval", GOOD["sql"], [])
    assert asker(taxis).ask("yes").rows == (("5.00",),)


def test_a_model_sees_no_row_and_no_private_literal(taxis, home):
    sql = "SELECT name, email, fare * 1111 f FROM riders r JOIN trips ON r.id = rider_id WHERE email = '{masked:1}'"
    quoting = {"sql": "SELECT JSON_EXTRACT('[]', CONCAT('$', name)), ST_GEOMFROMTEXT(name) FROM riders"}
    done = turn(taxis, PLAN, quoting, {"sql": sql}, OK, question="what did the rider zed@example.com pay, roughly")
    assert done.answer.rows == (("Zarathustra", "zed***com", "4444.00"),)
    assert [text for text in ("Zarathustra", "Kim", "4444", "zed", "no-show") if text in str(done.prompts)] == []
    assert "zed@" not in f"{logged(home)}{done.steps}{done.answer}"
