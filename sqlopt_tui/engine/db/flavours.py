"""Telling servers apart."""

from collections.abc import Callable
from typing import Any

from sqlopt_tui.engine.schema import Flavour, ServerInfo


def flavour_of(version: str) -> Flavour:
    marks: dict[str, Flavour] = {"mariadb": "mariadb", "tidb": "tidb", "txsql": "tdsql", "tdsql": "tdsql"}
    return next((flavour for mark, flavour in marks.items() if mark in version.lower()), "mysql")


def read_server_info(query: Callable[[str], list[tuple[Any, ...]]]) -> ServerInfo:
    version, sql_mode, time_zone, collation, folds = query(
        "SELECT VERSION(), @@sql_mode, @@time_zone, @@collation_connection, @@lower_case_table_names"
    )[0]
    flavour = flavour_of(version)
    identity = "@@server_uuid" if flavour == "mysql" else "CONCAT_WS(':', @@hostname, @@port, @@datadir)"
    return ServerInfo(flavour, version, query(f"SELECT {identity}")[0][0], sql_mode, time_zone, collation, bool(folds))
