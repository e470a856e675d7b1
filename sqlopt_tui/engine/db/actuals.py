"""The rows that each table really gave, from MySQL's EXPLAIN ANALYZE and MariaDB's ANALYZE."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_ACCESS = re.compile(
    r"-> (?:[\w -]*?(?:scan|lookup|search)[\w ()-]*? on|Constant row from) (.+?)(?: using (\S+)| {1,2}\(|$)"
)
_MEASURED = re.compile(r"\(actual time=\S+ rows=(\S+) loops=(\S+)\)$")
_MERGE = re.compile(r"-> [\w -]+ by row ID")


class Actual(NamedTuple):
    alias: str
    key: str | None
    rows: float | None  # For each loop; None if the step never ran.
    loops: int | None


def from_tree(text: str) -> Iterator[Actual]:
    merge, is_reported = "", False  # An index merge has a line for each index, under one with the table's rows.
    for line in text.splitlines():
        if merge and _depth(line) <= _depth(merge):
            merge = ""
        if not merge and _MERGE.match(line.lstrip()):
            merge, is_reported = line, False
        if (access := _ACCESS.match(line.lstrip())) and not (merge and is_reported):
            measured, is_reported = _MEASURED.search(merge or line), True
            counts = (float(measured[1]), int(float(measured[2]))) if measured else (None, None)
            yield Actual(access[1], access[2], *counts)


def from_json(text: str) -> Iterator[Actual]:
    yield from _in_node(json.loads(text, strict=False))


def _in_node(node: Any) -> Iterator[Actual]:
    if isinstance(node, dict):
        if "table_name" in node:
            rows = node.get("r_rows")
            counts = (None, None) if rows is None else (float(rows), int(node.get("r_loops", 1)))
            yield Actual(node["table_name"], node.get("key"), *counts)
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _in_node(child)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
