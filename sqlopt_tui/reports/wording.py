"""How figures and end states are put into words, in the shell and in tickets alike."""

from sqlopt_tui.engine.findings import Race, Timing
from sqlopt_tui.engine.machine import END_NAMES, Point
from sqlopt_tui.engine.state import RunState
from sqlopt_tui.language import later, tr

_ACTIONS = {
    Point.END_OK: later("Ready to adopt."),
    Point.END_MAN: later("A DBA must read the review and decide."),
    Point.END_MAX_C: later("Round {round} was faster but did not pass review. A DBA must decide."),
    Point.END_MAX_N: later("No fix was found. Rewrite it by hand, or leave it."),
}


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
        return f"{run.end_state} {END_NAMES[run.end_state]}"
    return {"failed": tr("failed"), "cancelled": tr("cancelled")}.get(run.status) or tr("not finished")


def suggested_action(run: RunState) -> str:
    if run.end_state is None:
        return tr("Run it again, or go on with `sqlopt run --resume`.")
    if run.end_state is Point.END_MAX_N and run.untested_ddl:
        return tr("Nothing measured helped. Measure the untested indexes with --copy or --allow-indexes.")
    return tr(_ACTIONS[run.end_state], round=run.recommendation.round if run.recommendation else 0)
