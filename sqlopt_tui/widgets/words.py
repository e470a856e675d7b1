"""How states are named. Each has a mark beside its colour, and keeps its Chinese name in either language."""

from rich.cells import cell_len
from textual.content import Content

from sqlopt_tui.engine.machine import END_NAMES, Point
from sqlopt_tui.engine.records import Conclusion, Label, Stage
from sqlopt_tui.engine.state import Round
from sqlopt_tui.language import current_language, later, tr
from sqlopt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, text

_MARKS = {GOOD: "✓", WARN: "!", BAD: "✗", MUTED: "="}

_LABELS = {
    Label.NO_SQL: (MUTED, "no proposal"),
    Label.UNPARSABLE: (BAD, "unreadable reply"),
    Label.SQL_ERROR: (BAD, "SQL error"),
    Label.MISMATCH: (BAD, "results differ"),
    Label.IDENTICAL: (MUTED, "same SQL"),
    Label.WORSE: (BAD, "slower"),
    Label.UNCHANGED: (MUTED, "no change"),
    Label.POSITIVE: (GOOD, "faster"),
}
_CONCLUSIONS = {
    Conclusion.PASS: (GOOD, "passed"),
    Conclusion.PARTLY_SOUND: (WARN, "partly sound"),
    Conclusion.NO_CLEAR_GAIN: (WARN, "no clear gain"),
    Conclusion.UNCLEAR: (WARN, "unclear"),
    Conclusion.RISKY: (WARN, "risky"),
}
ENDS = {
    Point.END_OK: (GOOD, "fixed"),
    Point.END_MAN: (WARN, "needs a DBA"),
    Point.END_MAX_C: (WARN, "unconfirmed candidate"),
    Point.END_MAX_N: (MUTED, "no gain found"),
}
STATUSES = {
    "running": ("▸", ACCENT, later("running")),
    "paused": ("‖", ACCENT, later("paused")),
    "queued": ("…", MUTED, later("queued")),
    "cancelled": ("⊘", MUTED, later("cancelled")),
    "interrupted": ("↯", WARN, later("interrupted")),
    "failed": ("✗", BAD, later("failed")),
}
STAGES: dict[Stage, str] = {
    "baseline": later("Measuring the original"),
    "propose": later("Looking for a fix"),
    "execute": later("Checking and timing the fix"),
    "review": later("Reviewing the fix"),
    "cleanup": later("Removing trial indexes"),
}


def marked(style: str, words: str) -> Content:
    return text(f"{_MARKS[style]} {words}", style)


def _named(name: str, style: str, english: str, room: int = 200) -> Content:
    """When room is short, the English goes first, and then all but the name's last clause."""
    forms = [name, name.rpartition("，")[2]]
    if current_language() == "en":
        forms.insert(0, f"{name} {english}")
    return marked(style, next((form for form in forms if cell_len(form) + 2 <= room), forms[-1]))


def round_outcome(round_: Round, room: int = 200) -> Content:
    if round_.review:
        return _named(round_.review.conclusion, *_CONCLUSIONS[round_.review.conclusion], room)
    if round_.attempt:
        return _named(round_.attempt.label, *_LABELS[round_.attempt.label], room)
    return text(tr("proposed") if round_.proposal else "…", MUTED)


def label_name(label: Label) -> Content:
    return _named(label, *_LABELS[label])


def conclusion_name(conclusion: Conclusion) -> Content:
    return _named(conclusion, *_CONCLUSIONS[conclusion])


def end_name(point: Point) -> Content:
    return _named(END_NAMES[point], *ENDS[point])


def status_name(status: str, end_state: str | None = None) -> Content:
    """Its first character is the mark."""
    if end_state:
        return end_name(Point(end_state))
    mark, style, name = STATUSES[status]
    return text(f"{mark} {tr(name)}", style)
