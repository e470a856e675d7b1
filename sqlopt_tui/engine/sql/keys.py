"""What a query block's conditions and its tables' keys guarantee about its rows."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from sqlopt_tui.engine.schema import DATE_TYPES, INTEGER_TYPES, STRING_TYPES, Column
from sqlopt_tui.engine.sql.resolve import BLOCKS, Resolver, Source


def bare(node: exp.Expr) -> exp.Expr:
    """Without its parentheses and its alias."""
    while isinstance(node, (exp.Paren, exp.Alias)):
        node = node.this
    return node


def operands(node: exp.Expr | None, connector: type[exp.Connector] = exp.And) -> list[exp.Expr]:
    """The parts of a chain of ANDs or ORs, however it is parenthesised. `node` may be a WHERE or HAVING."""
    found, pending = [], [node.this if isinstance(node, (exp.Where, exp.Having)) else node] if node else []
    while pending:
        part = bare(pending.pop())
        if isinstance(part, connector):
            pending += [part.right, part.left]
        else:
            found.append(part)
    return found


def own_nodes(node: exp.Expr) -> Iterator[exp.Expr]:
    """`node` and what is below it, up to but not inside its subqueries."""
    return node.walk(bfs=False, prune=lambda part: part is not node and isinstance(part, exp.Select))


def joins(block: exp.Expr) -> list[exp.Join]:
    return [node for node in own_nodes(block) if isinstance(node, exp.Join)]


def join_of(source: Source) -> exp.Join | None:
    """The join that brings in this source and nothing else."""
    parent = source.node.parent
    return parent if isinstance(parent, exp.Join) and not source.node.args.get("joins") else None


def is_optional(node: exp.Expr) -> bool:
    """Whether an outer join may put NULLs in the place of this table or join."""
    above: exp.Expr | None = node
    while above is not None and not isinstance(above, BLOCKS):
        if isinstance(above, exp.Join) and above.side:
            return True
        above = above.parent
    return above is not None and any(join.side == "RIGHT" for join in joins(above))


def conditions(block: exp.Expr) -> list[exp.Expr]:
    """What is true of every row that the block's FROM and WHERE let through."""
    clauses = [join.args.get("on") for join in joins(block) if not is_optional(join)] + [block.args.get("where")]
    return [condition for clause in clauses for condition in operands(clause)]


def equalities(among: Iterable[exp.Expr]) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """The sides of each `=`, both ways round."""
    for condition in among:
        if isinstance(condition, exp.EQ):
            yield bare(condition.left), bare(condition.right)
            yield bare(condition.right), bare(condition.left)


def aggregates(node: exp.Expr) -> list[exp.Expr]:
    found = (part for part in own_nodes(node) if isinstance(part, exp.AggFunc))
    return [part for part in found if not (isinstance(part.parent, exp.Window) and part.arg_key == "this")]


def is_grouped(block: exp.Expr) -> bool:
    return bool(block.args.get("group") or aggregates(block))


def has_rollup(block: exp.Expr) -> bool:
    group = block.args.get("group")
    return bool(group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets))


def meaning(resolver: Resolver, term: exp.Expr) -> exp.Expr:
    """The expression that a GROUP BY or ORDER BY term stands for: it may be an alias or a position."""
    term, block = bare(term), term.find_ancestor(*BLOCKS)
    if term.is_int and isinstance(block, exp.Select):
        before = block.expressions[: int(term.name)] if isinstance(term, exp.Literal) else []
        return bare(before[-1]) if before and not any(item.is_star for item in before) else term
    selected = resolver.select_alias(term) if isinstance(term, exp.Column) else None
    return term if selected is None else bare(selected)


def group_keys(resolver: Resolver, block: exp.Expr) -> list[exp.Expr]:
    group = block.args.get("group")
    return [meaning(resolver, term) for term in group.expressions] if group else []


def column_of(resolver: Resolver, node: exp.Expr) -> Column | None:
    """The table column that `node` is. Through a UNION, the branches must agree on its type."""
    node = bare(node)
    producers = resolver.producers(node) if isinstance(node, exp.Column) else []
    found = [column_of(resolver, each) if isinstance(each, exp.Expr) else each.column for each in producers]
    types = {column and (column.column_type, column.collation) for column in found}
    return found[0] if len(types) == 1 else None


def column_kind(column: Column) -> str | None:
    """Values of one kind compare, group and sort alike: "number", "time", or for text its collation."""
    if column.data_type in INTEGER_TYPES or column.data_type == "decimal":
        return "number"
    if column.data_type in DATE_TYPES:
        return "time"
    if column.data_type in ("binary", "varbinary"):
        return "binary"
    return column.collation if column.data_type in STRING_TYPES else None


def kind_of(resolver: Resolver, node: exp.Expr) -> str | None:
    column = column_of(resolver, node)
    return column_kind(column) if column else None


def pins(resolver: Resolver, column: exp.Expr, other: exp.Expr) -> bool:
    """Whether `column = other` leaves the column one value. Text that equals a number has many."""
    kind = kind_of(resolver, column)
    if isinstance(other, exp.Literal):
        return other.is_string or kind == "number"
    return kind is not None and kind == kind_of(resolver, other)


def determined(
    resolver: Resolver, block: exp.Expr, *, by_columns: Iterable[exp.Expr] = (), by_sources: Iterable[Source] = ()
) -> set[Source]:
    """The sources that have only one row in the block's join, once these columns and sources are fixed."""
    fixed = set(by_sources)
    known = {_name(resolver, node) for node in map(bare, by_columns) if isinstance(node, exp.Column)}
    not_null: set[tuple[Source | None, str]] = set()

    def is_known(column: exp.Column) -> bool:
        source, name = _name(resolver, column)
        return source is not None and (source in fixed or source.block is not block or (source, name) in known)

    steps = list(_steps(resolver, block))
    while True:
        before = len(fixed), len(not_null)
        not_null |= {_name(resolver, column) for column, needs in steps if all(map(is_known, needs))}
        known |= not_null
        for source in resolver.sources(block):
            usable = {name for owner, name in known if owner is source}
            if source.table:  # A unique key may hold NULL many times.
                nullable = {column.name.lower() for column in source.table.columns if column.nullable}
                usable = {name for name in usable if name not in nullable or (source, name) in not_null}
            if any(key <= usable for key in _unique_keys(resolver, source)):
                fixed.add(source)
        if before == (len(fixed), len(not_null)):
            return fixed


def _name(resolver: Resolver, column: exp.Column) -> tuple[Source | None, str]:
    return resolver.source_of(column), column.name.lower()


def _steps(resolver: Resolver, block: exp.Expr) -> Iterator[tuple[exp.Column, list[exp.Column]]]:
    """Each column that an equality fixes, with the columns that must be fixed first."""
    for column, other in equalities(conditions(block)):
        if isinstance(column, exp.Column) and pins(resolver, column, other):
            yield column, list(other.find_all(exp.Column))
    for source in resolver.sources(block):
        join = join_of(source)
        if join and join.side == "LEFT" and (on := join.args.get("on")):
            needs = [column for column in on.find_all(exp.Column) if resolver.source_of(column) is not source]
            for column, other in equalities(operands(on)):
                is_own = isinstance(column, exp.Column) and resolver.source_of(column) is source
                if isinstance(column, exp.Column) and is_own and pins(resolver, column, other):
                    yield column, [*needs, *other.find_all(exp.Column)]


def _unique_keys(resolver: Resolver, source: Source) -> list[set[str]]:
    if source.table:
        unique = (index for index in source.table.indexes if index.unique)
        return [{(part.column or "").lower() for part in index.parts} for index in unique]
    query = source.query
    if not isinstance(query, exp.Select) or has_rollup(query) or any(item.is_star for item in query.expressions):
        return []
    names = [name.lower() for name, _ in resolver.columns(source)]
    keys = [set(names)] if query.args.get("distinct") else []
    if is_grouped(query):
        outputs = dict(zip(map(bare, query.expressions), names, strict=False))
        keys.append({outputs.get(key, "") for key in group_keys(resolver, query)})
    return keys
