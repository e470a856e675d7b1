import asyncio
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, cast

import click
from rich.cells import cell_len, set_cell_size

from sqlopt_tui.cli.options import common_options, connection_options, resolve, run_options
from sqlopt_tui.cli.output import say, show, show_json
from sqlopt_tui.cli.signals import until_done_or_signalled
from sqlopt_tui.engine.errors import InputError, QueryTimeout, ServerError
from sqlopt_tui.engine.evidence.masking import Masker
from sqlopt_tui.engine.findings import Comparison, Race, Rows, Search, Timing
from sqlopt_tui.engine.lab import Lab
from sqlopt_tui.engine.records import Case
from sqlopt_tui.engine.settings import Target
from sqlopt_tui.engine.sql.guard import check
from sqlopt_tui.engine.verify.compare import compare
from sqlopt_tui.engine.verify.search import search
from sqlopt_tui.engine.verify.timing import race
from sqlopt_tui.inputs.cases import load_statement
from sqlopt_tui.language import later, tr
from sqlopt_tui.reports import wording
from sqlopt_tui.workspace import Workspace, database_of

VERSION = "sqlopt-verify/v1"
_RESULTS = {
    "same": (0, later("Same results.")),
    "differs": (10, later("The results differ.")),
    "counterexample": (10, later("The results would differ on other data that the schema allows.")),
    "inconclusive": (11, later("Inconclusive.")),
}


@dataclass(frozen=True)
class Report:
    comparison: Comparison
    search: Search | None = None
    race: Race | None = None
    error: str | None = None  # The candidate's.
    caveats: tuple[str, ...] = ()

    @property
    def results(self) -> Literal["same", "differs", "counterexample", "inconclusive"]:
        outcome = self.search.outcome if self.search else None
        if outcome == "found":
            return "counterexample"
        has_no_evidence = self.comparison.results == "same" and outcome in ("no_evidence", "unavailable")
        return "inconclusive" if has_no_evidence else self.comparison.results

    @property
    def verdict(self) -> str:
        if self.results in ("differs", "counterexample"):
            return "result_mismatch"
        return self.race.verdict if self.race else "error"


@click.command("verify")
@click.argument("original", type=click.Path(path_type=Path))
@click.argument("candidate", type=click.Path(path_type=Path))
@connection_options
@run_options
@common_options
def command(original: Path, candidate: Path, as_json: bool, **options: Any) -> int:
    """Check that CANDIDATE gives ORIGINAL's results, and whether it is faster.

    Exits with 0 for the same results, 10 for a difference, and 11 when it cannot tell.
    """
    resolved = resolve(options)
    before, after = (load_statement(path, resolved.encoding) for path in (original, candidate))
    if len(resolved.targets) > 1:
        raise InputError(tr("`sqlopt verify` checks one server at a time. Give one --profile."))
    if before.database and after.database and before.database != after.database:
        raise InputError(tr("The two files name different databases. Give both the same USE, or neither."))
    target = replace(resolved.target, database=before.database or database_of(after, resolved.target))
    cancel = threading.Event()

    async def stop() -> None:
        cancel.set()

    async def verify(workspace: Workspace) -> Report:
        work: asyncio.Task[Any] = asyncio.create_task(
            asyncio.to_thread(_verify, workspace, target, before, after, cancel)
        )
        await until_done_or_signalled(work, stop)
        return cast(Report, work.result())

    with resolved.workspace(say) as workspace:
        report = asyncio.run(verify(workspace))
    if as_json:
        show_json(_as_json(report))
    else:
        show("\n".join(_as_lines(report)))
    return _RESULTS[report.results][0]


# The loop's flags are accepted, so that one set of flags serves every command, but mean nothing here.
for option in command.params:
    if isinstance(option, click.Option) and str(option.name).startswith(
        ("allow_", "proposer", "model", "review_", "api_", "workload", "max_", "lock_", "idle_", "advisor_")
    ):
        option.hidden = True


def _verify(workspace: Workspace, target: Target, before: Case, after: Case, cancel: threading.Event) -> Report:
    settings, statements = workspace.settings, (before.sql, after.sql)
    target = workspace.locate(target, statements, say, cancel)
    with Lab(target, settings, *statements, cancel=cancel, open_sandbox=workspace.open_sandbox) as lab:
        masker = Masker(settings.masks, settings.mask_salt, lab.catalog)
        report = replace(_examine(lab, *statements), caveats=target.caveats)
    return _masked(report, masker, *statements) if settings.masks else report


def _examine(lab: Lab, original_sql: str, candidate_sql: str) -> Report:
    reader, original, candidate = lab.reader, lab.query(original_sql), lab.query(candidate_sql)
    if check(original_sql) != check(candidate_sql):
        kinds = {"before": check(original_sql).upper(), "after": check(candidate_sql).upper()}
        return Report(
            Comparison("differs", "unknown", tr("The original is {before} and the candidate {after}.", **kinds))
        )
    say(tr("Comparing the results"))
    try:
        with reader.snapshot():
            comparison = compare(reader, original, candidate, lab.catalog, any_order=check(original_sql) != "select")
    except QueryTimeout:
        comparison = Comparison("inconclusive", "unknown", tr("The candidate ran past the time limit (--timeout)."))
    except ServerError as error:
        _require_working(lab, original_sql)
        return Report(Comparison("inconclusive", "unknown", tr("The candidate fails.")), error=str(error))
    if comparison.results == "differs":
        return Report(comparison)
    say(tr("Searching for data on which they differ"))
    found = search(original_sql, candidate_sql, lab)
    if found.counterexample:
        return Report(comparison, found)
    say(tr("Timing both"))
    timed_out = Timing((reader.timeout,), timed_out=True) if comparison.strength == "single" else None
    is_warm = comparison.candidate_count is not None
    return Report(
        comparison, found, race(reader, original, candidate, lab.settings, is_warm=is_warm, timed_out=timed_out)
    )


def _require_working(lab: Lab, sql: str) -> None:
    try:
        lab.reader.time(lab.query(sql))
    except ServerError as error:
        raise InputError(tr("The original fails: {error}. Check it, and the database (-D).", error=error)) from None


def _masked(report: Report, masker: Masker, original_sql: str, candidate_sql: str) -> Report:
    for sql in (original_sql, candidate_sql):
        masker.sql(sql)  # It learns which literals to hide.
    comparison, found = report.comparison, report.search
    comparison = replace(
        comparison,
        reason=masker.text(comparison.reason),
        columns=masker.column_names(comparison.columns),
        original_rows=masker.rows(original_sql, comparison.original_rows),
        candidate_rows=masker.rows(candidate_sql, comparison.candidate_rows),
    )
    if found:
        example = found.counterexample and masker.counterexample(found.counterexample)
        reason = masker.text(found.reason)
        found = replace(found, reason=reason, counterexample=example and replace(example, reason=reason))
    return replace(report, comparison=comparison, search=found, error=report.error and masker.text(report.error))


def _as_json(report: Report) -> dict[str, Any]:
    def side(timing: Timing) -> dict[str, Any]:
        return {"median_seconds": timing.median, "spread_seconds": timing.spread, **asdict(timing)}

    found, timings = asdict(report.search) if report.search else {}, report.race
    return {
        "schema_version": VERSION,
        "results": report.results,
        "comparison_strength": report.comparison.strength,
        "verdict": report.verdict,
        "counterexample": found.pop("counterexample", None),
        "error": report.error,
        "comparison": asdict(report.comparison),
        "search": found or None,
        "timing": timings
        and {"original": side(timings.original), "candidate": side(timings.candidate), "speedup": timings.speedup},
        "caveats": report.caveats,
    }


def _as_lines(report: Report) -> list[str]:
    comparison, found = report.comparison, report.search
    lines = [tr(_RESULTS[report.results][1]), ""]
    lines += [
        tr("On the server's data (strength {level}): {reason}", level=comparison.strength, reason=comparison.reason)
    ]
    lines += [report.error] if report.error else []
    if comparison.original_rows or comparison.candidate_rows:
        lines += _table(tr("First rows that differ, in the original:"), comparison.columns, comparison.original_rows)
        lines += _table(tr("In the candidate:"), comparison.columns, comparison.candidate_rows)
    if found:
        lines += [tr("On made-up data: {reason}", reason=found.reason)]
    if found and (example := found.counterexample):
        lines += ["", tr("With only these rows in the tables:") if example.inserts else tr("With empty tables:")]
        lines += [f"  {insert};" for insert in example.inserts]
        lines += _table(tr("The original gives:"), example.columns, example.original_rows)
        lines += _table(tr("The candidate gives:"), example.columns, example.candidate_rows)
    if report.race:
        columns = ("", tr("median"), tr("spread"), tr("runs"), tr("rows read"))
        rows = tuple(
            (name, wording.median(timing), wording.spread(timing), len(timing.samples), _count(timing.rows_read))
            for name, timing in ((tr("original"), report.race.original), (tr("candidate"), report.race.candidate))
        )
        lines += _table(wording.change(report.race), columns, rows)
    return [*lines, *report.caveats]


def _count(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def _table(title: str, columns: Sequence[str], rows: Rows) -> list[str]:
    if not rows:
        return ["", title, "  " + tr("(no rows)")]
    header = [columns] if len(columns) == len(rows[0]) else []
    texts = [[_text(cell) for cell in row] for row in (*header, *rows)]
    widths = [max(cell_len(row[i]) for row in texts if i < len(row)) for i in range(max(map(len, texts)))]
    return ["", title, *("  " + "  ".join(map(set_cell_size, row, widths)).rstrip() for row in texts)]


def _text(cell: object) -> str:
    """Quoted where spaces or a line break would otherwise hide a difference."""
    if isinstance(cell, str) and (cell != cell.strip() or not cell.isprintable() or cell == "NULL"):
        return repr(cell)
    return "NULL" if cell is None else str(cell)
