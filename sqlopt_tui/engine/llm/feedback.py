"""What a proposer is told about the rounds so far: the last in full, and the others in a line each."""

from sqlopt_tui.engine.evidence.budget import Block, Item
from sqlopt_tui.engine.evidence.masking import Masker
from sqlopt_tui.engine.evidence.projection import part_text
from sqlopt_tui.engine.llm.prompt import FEEDBACK, GUIDANCE, HISTORY, fact_items, prompt_text
from sqlopt_tui.engine.records import IndexSpec, Label
from sqlopt_tui.engine.sql.tokens import normalize
from sqlopt_tui.engine.state import Round, RunState

_LISTED_ROUNDS = 6
_LINE_CHARACTERS = 60
_SAID_ELSEWHERE = ("optimized_sql", "verdict", "created_index_keys", "hint_index_keys", "needed_index_keys", "speedup")


def guidance_block(run: RunState, masker: Masker) -> Block:
    items = [Item(masker.remark(text), age) for age, text in enumerate(run.guidance)]
    return Block("The DBA's guidance, which you must follow", items, GUIDANCE)


def index_text(spec: IndexSpec) -> str:
    return f"{spec.table}({', '.join(map(part_text, spec.parts))})"


def feedback_blocks(run: RunState, masker: Masker) -> list[Block]:
    done = [round_ for round_ in run.rounds[:-1] if (round_.number, "execute") in run.projections]
    if not done:
        return []
    *earlier, last = done
    lines = [Item(_line(run, round_), round_.number) for round_ in earlier[-_LISTED_ROUNDS:]]
    if len(earlier) > _LISTED_ROUNDS:
        lines.insert(0, Item(f"[{len(earlier) - _LISTED_ROUNDS} older rounds left out]"))
    # An index that only the advisor tried, and dropped, is of no use to a model.
    registry = [
        Item(f"{entry.spec.name} {index_text(entry.spec)} {entry.status}", entry.created_round)
        for entry in run.registry.values()
        if entry.status in ("applied", "failed")
    ]
    facts = run.projections[last.number, "execute"]["facts"]
    details = [Item(f"sql: {_sql(run, last)}", 2.5)] if facts["optimized_sql"] else []
    details += fact_items(facts, *_SAID_ELSEWHERE, "used_index_keys", "baseline_time")
    if last.review:
        details.append(Item(f"review: {last.review.conclusion}. {masker.text(last.review.reason)[:600]}", 4))
    return [
        Block("Earlier rounds", lines, HISTORY),
        Block("Trial indexes so far", registry, HISTORY),
        Block(f"Last round ({last.number})", details, FEEDBACK),
        Block("What to do next", [Item(text) for text in follow_ups(last)], required=True),
    ]


def follow_ups(last: Round) -> list[str]:
    attempt, review = last.attempt, last.review
    assert attempt
    names = [review.conclusion.name if review and attempt.label is Label.POSITIVE else attempt.label.name]
    if attempt.search and attempt.search.counterexample:
        names.append("counterexample")
    return [prompt_text(f"after/{name.lower()}") for name in (*names, *filter(None, [attempt.trend]))]


def _sql(run: RunState, round_: Round) -> str:
    sql: str = run.projections[round_.number, "execute"]["facts"]["optimized_sql"]
    return "the original" if normalize(sql) == normalize(run.projections[0, "baseline"]["facts"]["sql"]) else sql


def _line(run: RunState, round_: Round) -> str:
    """Shows the SQL from where it departs from the original."""
    facts = run.projections[round_.number, "execute"]["facts"]
    ours, original = _sql(run, round_).split(), run.projections[0, "baseline"]["facts"]["sql"].split()
    same = next((i for i, (a, b) in enumerate(zip(ours, original, strict=False)) if a != b), len(original))
    parts = (
        f"{round_.number}: {facts['label']}",
        f"{facts['speedup']}x" if facts["speedup"] else "",
        f"review {round_.review.conclusion}" if round_.review else "",
        ("…" if same > 1 else "") + " ".join(ours[max(same - 1, 0) :])[:_LINE_CHARACTERS],
    )
    return " ".join(filter(None, parts))
