"""Looking for data on which two statements disagree."""

from sqlopt_tui.engine.findings import Search
from sqlopt_tui.engine.lab import Lab


def search(original_sql: str, candidate_sql: str, lab: Lab) -> Search:
    return Search("unavailable")
