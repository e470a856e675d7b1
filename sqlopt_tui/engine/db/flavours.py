"""Telling servers apart."""

from sqlopt_tui.engine.db import tdsql
from sqlopt_tui.engine.schema import Flavour, ServerInfo


def flavour_of(version: str, query: tdsql.Ask) -> Flavour:
    """Only its proxy gives TDSQL away: a txsql version may be a plain server, and TDSQL's may say anything."""
    if "tidb" in version.lower():
        return "tidb"
    if tdsql.list_sets(query):
        return "tdsql"
    return "mariadb" if "mariadb" in version.lower() else "mysql"


def read_server_info(query: tdsql.Ask) -> ServerInfo:
    version, sql_mode, time_zone, collation, folds = query(
        "SELECT VERSION(), @@sql_mode, @@time_zone, @@collation_connection, @@lower_case_table_names"
    )[0]
    flavour = flavour_of(version, query)
    identity = "@@server_uuid" if flavour == "mysql" else "CONCAT_WS(':', @@hostname, @@port, @@datadir)"
    return ServerInfo(flavour, version, query(f"SELECT {identity}")[0][0], sql_mode, time_zone, collation, bool(folds))
