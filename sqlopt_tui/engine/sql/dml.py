"""UPDATE and DELETE never run on a user's server. This is the SELECT that stands in for them."""

from sqlglot import exp

from sqlopt_tui.engine.errors import Refused
from sqlopt_tui.engine.schema import Catalog
from sqlopt_tui.engine.sql.guard import check
from sqlopt_tui.engine.sql.parse import parse
from sqlopt_tui.engine.sql.resolve import Resolver, Source
from sqlopt_tui.engine.sql.tokens import Token, quote, tokenize, top_level, trim
from sqlopt_tui.language import tr

_MODIFIERS = ("LOW_PRIORITY", "QUICK", "IGNORE")
_TAIL = ("WHERE", "ORDER", "LIMIT")


def as_select(sql: str, catalog: Catalog) -> str:
    """A SELECT unchanged; for DML, the rows that it would touch and the values that it would write."""
    kind = check(sql, catalog.server.sql_mode)
    sql = trim(sql)
    if kind == "select":
        return sql
    tree, resolver = parse(sql), Resolver(catalog)
    outer = list(top_level(tokenize(sql)))
    verb = next(token for token in outer if token.keyword == kind.upper())
    outer = [token for token in outer if token.start > verb.start]
    tail = next((token.start for token in outer if token.keyword in _TAIL), len(sql))
    values = []
    if kind == "update":
        set_word = _first(outer, "SET")
        modifiers = [token for token in outer[:2] if token.keyword in _MODIFIERS]
        tables = sql[[verb, *modifiers][-1].end : set_word.start]
        values = _written_values(sql, tree, [token for token in outer if set_word.end <= token.start < tail], tail)
    else:
        tables = sql[_first(outer, "USING" if tree.args.get("using") else "FROM").end : tail]
    touched = [f"{quote(source.alias)}.*" for source in written_sources(tree, resolver)]
    # A row that joins several times is still written once.
    distinct = "DISTINCT " if len(resolver.sources(tree)) > 1 else ""
    return f"{sql[: verb.start]}SELECT {distinct}{', '.join(touched + values)} FROM{tables} {sql[tail:]}".rstrip()


def written_sources(tree: exp.Expr, resolver: Resolver) -> list[Source]:
    """The FROM entries whose rows an UPDATE or DELETE changes."""
    sources = resolver.sources(tree)
    if isinstance(tree, exp.Update):
        written = [resolver.source_of(item.this) for item in tree.expressions if isinstance(item.this, exp.Column)]
        found = [source for source in sources if source in written]
    else:
        named = tree.args.get("tables") or (list(tree.this.find_all(exp.Table)) if tree.args.get("using") else [])
        aliases = {part.name.lower() for table in named for part in table.parts[-2:]}
        found = [source for source in sources if source.alias.lower() in aliases]
    return found or sources[:1]


def _first(tokens: list[Token], keyword: str) -> Token:
    for token in tokens:
        if token.keyword == keyword:
            return token
    raise Refused(tr("The statement has no {keyword}. Check the syntax.", keyword=keyword))


def _written_values(sql: str, tree: exp.Expr, assignments: list[Token], end: int) -> list[str]:
    values = []
    ends = [token.start for token in assignments if token.keyword == ","] + [end]
    for item, start, stop in zip(tree.expressions, [0, *ends], ends, strict=False):
        equals = _first([token for token in assignments if token.start >= start], "=")
        column, value = next(item.find_all(exp.Column, bfs=False), item), trim(sql[equals.end : stop])
        if value.upper() == "DEFAULT":
            value = "'DEFAULT'"
        values.append((column.name.lower(), value))
    return [f"({value}) AS {quote(f'new {name}')}" for name, value in sorted(values)]
