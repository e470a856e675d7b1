"""EXPLAIN, in terms of real tables and real indexes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlopt_tui.engine.db.reader import Query, Reader
from sqlopt_tui.engine.errors import Refused, ServerError
from sqlopt_tui.engine.findings import Plan, PlanStep
from sqlopt_tui.engine.records import index_key
from sqlopt_tui.engine.schema import Catalog, Table
from sqlopt_tui.engine.sql.parse import parse, table_nodes

_REWRITTEN_QUERY = 1003
_TREE_ACCESS = re.compile(
    r"-> (?:[\w -]*?(?:scan|lookup|search)[\w ]*?(?: \(\w+\))?|Constant row) (?:on|from) (\S+).*"
    r"\(actual time=\S+ rows=(\S+) loops=(\S+)\)"
)


def explain(reader: Reader, query: Query, catalog: Catalog) -> Plan:
    """`catalog` must list the trial indexes too, or they cannot be named."""
    prefix = "EXPLAIN PARTITIONS" if reader.server.flavour == "mariadb" else "EXPLAIN FORMAT=TRADITIONAL"
    rows = reader.explain(prefix, query)
    warnings = tuple(f"({code}) {text}" for _, code, text in reader.query("SHOW WARNINGS") if code != _REWRITTEN_QUERY)
    aliases = _aliases(query.sql, catalog)
    steps = tuple(_step(row, aliases) for row in rows)
    used = (index_key(step.table, key) for step in steps if step.table for key in step.keys)
    return Plan(steps, tuple(dict.fromkeys(used)), warnings)


def with_actual_rows(reader: Reader, query: Query, plan: Plan, timeout: float | None = None) -> Plan:
    """Executes the query once more. The plan comes back as it was if the server cannot analyse it."""
    is_mariadb = reader.server.flavour == "mariadb"
    try:
        rows = reader.explain("ANALYZE FORMAT=JSON" if is_mariadb else "EXPLAIN ANALYZE FORMAT=TREE", query, timeout)
        text = str(next(iter(rows[0].values())))
        actuals = list(_json_actuals(json.loads(text, strict=False)) if is_mariadb else _tree_actuals(text))
    except (ServerError, ValueError):
        return plan
    steps = []
    for step in plan.steps:
        found = next((actual for actual in actuals if actual[0] == step.alias), None)
        if found:
            actuals.remove(found)
        steps.append(replace(step, actual_rows=found[1], loops=found[2]) if found else step)
    return replace(plan, steps=tuple(steps), analysis=text)


def _tree_actuals(text: str) -> Iterator[tuple[str, float, int]]:
    for alias, rows, loops in _TREE_ACCESS.findall(text):
        yield alias, float(rows), int(float(loops))


def _json_actuals(node: Any) -> Iterator[tuple[str, float, int]]:
    if isinstance(node, dict):
        if "table_name" in node and node.get("r_rows") is not None:
            yield node["table_name"], float(node["r_rows"]), int(node.get("r_loops", 1))
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _json_actuals(child)


def _aliases(sql: str, catalog: Catalog) -> dict[str, list[Table]]:
    """One alias can stand for different tables in different scopes, views included."""
    aliases: dict[str, list[Table]] = {}
    for text in (sql, *(table.view_sql for table in catalog.tables if table.view_sql)):
        with suppress(Refused):
            for node in table_nodes(parse(text)):
                table = catalog.table(node.name, node.db or None)
                if table and not table.is_view:
                    aliases.setdefault(node.alias_or_name.lower(), []).append(table)
    return aliases


def _step(row: dict[str, Any], aliases: dict[str, list[Table]]) -> PlanStep:
    alias = row.get("table") or ""
    named = [name for name in re.split(r"[,|:]", row.get("key") or "") if name]
    possible = [name for name in (row.get("possible_keys") or "").split(",") if name]
    tables = aliases.get(alias.lower(), [])
    table = max(tables, key=lambda t: sum(t.index(name) is not None for name in named + possible), default=None)
    if table and len(tables) > 1:  # Keys such as PRIMARY do not tell namesakes apart, so take them in turn.
        tables.append(tables.pop(tables.index(table)))
    return PlanStep(
        alias=alias,
        table=table.name if table else None,
        select_type=row.get("select_type") or "",
        access=row.get("type") or "",
        keys=tuple(name for name in named if table and table.index(name)),
        estimated_rows=float(str(row["rows"]).split()[0]) if row.get("rows") is not None else None,
        extra=row.get("extra") or "",
        partitions=tuple(filter(None, (row.get("partitions") or "").split(","))),
    )
