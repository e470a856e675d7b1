"""How figures and end states are put into words, in the shell and in tickets alike."""

from sqlopt_tui.engine.findings import Race, Timing
from sqlopt_tui.engine.machine import END_NAMES, Point
from sqlopt_tui.engine.records import Conclusion, Label
from sqlopt_tui.engine.state import RunState
from sqlopt_tui.language import current_language, later, tr

_ACTIONS = {
    Point.END_OK: later("Ready to adopt."),
    Point.END_MAN: later("A DBA must read the review and decide."),
    Point.END_MAX_C: later("Round {round} was faster but did not pass review. A DBA must decide."),
    Point.END_MAX_N: later("No fix was found. Rewrite it by hand, or leave it."),
}


# The Chinese names are the states' real ones. In English these words stand beside them.
ENGLISH_LABELS = {
    Label.NO_SQL: "no proposal",
    Label.UNPARSABLE: "unreadable reply",
    Label.SQL_ERROR: "SQL error",
    Label.MISMATCH: "results differ",
    Label.IDENTICAL: "same SQL",
    Label.WORSE: "slower",
    Label.UNCHANGED: "no change",
    Label.POSITIVE: "faster",
}
ENGLISH_CONCLUSIONS = {
    Conclusion.PASS: "passed",
    Conclusion.PARTLY_SOUND: "partly sound",
    Conclusion.NO_CLEAR_GAIN: "no clear gain",
    Conclusion.UNCLEAR: "unclear",
    Conclusion.RISKY: "risky",
}
ENGLISH_ENDS = {
    Point.END_OK: "fixed",
    Point.END_MAN: "needs a DBA",
    Point.END_MAX_C: "unconfirmed candidate",
    Point.END_MAX_N: "no gain found",
}


def name(state: Label | Conclusion | Point) -> str:
    if isinstance(state, Point):
        chinese, english = END_NAMES[state], ENGLISH_ENDS[state]
    else:
        chinese, english = state, ENGLISH_LABELS[state] if isinstance(state, Label) else ENGLISH_CONCLUSIONS[state]
    return f"{chinese} ({english})" if current_language() == "en" else chinese


def duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def median(timing: Timing) -> str:
    return "≥ " * timing.timed_out + duration(timing.median)


def spread(timing: Timing) -> str:
    return " – ".join(map(duration, timing.spread))


def change(race: Race) -> str:
    """Such as `120 ms → 3.0 ms (40.0x faster)`."""
    bound = "≥ " * (race.original.timed_out or race.candidate.timed_out)
    verdicts = {
        "faster": tr("{ratio}x faster", ratio=f"{bound}{race.speedup:,.1f}"),
        "slower": tr("{ratio}x slower", ratio=f"{bound}{1 / race.speedup:,.1f}"),
        "neutral": tr("no clear change"),
    }
    return f"{median(race.original)} → {median(race.candidate)} ({verdicts[race.verdict]})"


def megabytes(size: int | None) -> str:
    return tr("unknown") if size is None else f"{size / 2**20:,.1f} MB"


def outcome(run: RunState) -> str:
    if run.end_state:
        return f"{run.end_state} {name(run.end_state)}"
    return {"failed": tr("failed"), "cancelled": tr("cancelled")}.get(run.status) or tr("not finished")


def suggested_action(run: RunState) -> str:
    if run.end_state is None:
        return tr("Run it again, or go on with `sqlopt run --resume`.")
    if run.end_state is Point.END_MAX_N and run.untested_ddl:
        return tr("Nothing measured helped. Measure the untested indexes with --copy or --allow-indexes.")
    return tr(_ACTIONS[run.end_state], round=run.recommendation.round if run.recommendation else 0)
