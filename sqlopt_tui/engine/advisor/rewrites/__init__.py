"""Other ways to write a statement that return the same rows."""

from dataclasses import dataclass

from sqlopt_tui.engine.schema import Catalog


@dataclass(frozen=True)
class Rewrite:
    sql: str
    rules: tuple[str, ...]
    description: str
    assumptions: tuple[str, ...] = ()


def rewrites(sql: str, catalog: Catalog) -> list[Rewrite]:
    return []
