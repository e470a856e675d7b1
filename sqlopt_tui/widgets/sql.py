"""Highlighted SQL, and the word-level difference between two statements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import zip_longest

from textual.content import Content, Span

from sqlopt_tui.engine.sql.tokens import Token, scan, trim
from sqlopt_tui.widgets.text import BAD, BLANK, GOOD, MUTED, Lines, beside, hanging, text, wrap

_JOIN_WORDS = {"JOIN", "LEFT", "RIGHT", "INNER", "OUTER", "CROSS", "NATURAL", "STRAIGHT_JOIN"}
_CLAUSES = {"SELECT", "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT"}
_KEYWORDS = {
    *_JOIN_WORDS,
    *_CLAUSES,
    *("ADD", "ALGORITHM", "ALL", "ALTER", "ANALYZE", "AND", "AS", "ASC", "BETWEEN", "BY", "CASE", "CREATE", "DELETE"),
    *("DESC", "DISTINCT", "DROP", "ELSE", "END", "EXISTS", "EXPLAIN", "FORCE", "IGNORE", "IN", "INDEX", "INSERT"),
    *("INTERVAL", "INTO", "IS", "LIKE", "LOCK", "NOT", "NULL", "OFFSET", "ON", "OR", "OVER", "PARTITION", "REGEXP"),
    *("SET", "SHOW", "TABLE", "THEN", "UPDATE", "USE", "USING", "VALUES", "WHEN", "WITH"),
}
_OPTIONAL = {"AS", "ASC", "INNER", "OUTER"}  # Formatters add and drop these.
_STYLES = {"comment": f"italic {MUTED}", "string": "$sql-string", "number": "$sql-number"}
_GUTTERS = {" ": text("  "), "-": text("- ", f"bold {BAD}"), "+": text("+ ", f"bold {GOOD}")}
_CHANGED = {"-": "underline on $diff-removed", "+": "bold underline on $diff-added"}


def _style(token: Token) -> str:
    return "$sql-keyword" if token.keyword in _KEYWORDS else _STYLES.get(token.kind, "")


def highlight(sql: str) -> Content:
    """As it was written."""
    shown = text(sql)
    return shown.add_spans([Span(t.start, t.end, style) for t in scan(shown.plain) if (style := _style(t))])


@lru_cache(maxsize=32)
def sql_lines(sql: str, width: int) -> Lines:
    return wrap(highlight(sql), width)


@dataclass
class _Line:
    indent: int
    tokens: list[Token] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(key for key, _ in _words([self]))

    def draw(self, sign: str, changed: set[Token]) -> "_Row":
        pieces: list[Content] = []
        for before, token in zip([None, *self.tokens], self.tokens, strict=False):
            mark = _CHANGED[sign] if token in changed else ""
            if before and before.end < token.start:
                pieces.append(text(" ", mark if before in changed else ""))
            pieces.append(text(token.text, f"{_style(token)} {mark}".strip()))
        return _Row(sign, self.indent, BLANK.join(pieces))


@dataclass(frozen=True)
class _Row:
    sign: str
    indent: int
    body: Content

    def lines(self, width: int) -> Lines:
        indent = min(2 * self.indent, width // 3)
        lines = hanging(text(" " * indent), self.body, width - 2)
        return [_GUTTERS[self.sign] + line for line in lines]


def _words(lines: Sequence[_Line]) -> list[tuple[str, Token]]:
    """The tokens that count, each with what it is compared by."""
    return [(_key(token), token) for line in lines for token in line.tokens if token.keyword not in _OPTIONAL]


def _key(token: Token) -> str:
    if token.kind == "comment":
        return "".join(token.text.lower().split())
    return token.text if token.kind == "string" else "<>" if token.keyword == "!=" else token.name.lower()


def _lay_out(sql: str) -> list[_Line]:
    """One clause or condition a line, however the author broke it."""
    tokens = [token for token in scan(trim(sql)) if token.kind != "comment" or token.text.startswith("/*+")]
    keywords = ["", *(token.keyword for token in tokens), ""]
    lines, is_query, in_between = [_Line(0)], [True], False
    for before, token, after in zip(keywords, tokens, keywords[2:], strict=False):
        word = token.keyword if before != "." and is_query[-1] else ""
        is_join = word in _JOIN_WORDS and before not in _JOIN_WORDS and (after != "(" or "JOIN" in word)
        is_condition = word == "OR" or (word == "AND" and not in_between)
        if (word in _CLAUSES or word == "SET" or is_join or is_condition) and lines[-1].tokens:
            lines.append(_Line(2 * (sum(is_query) - 1) + is_condition))
        lines[-1].tokens.append(token)
        in_between = word == "BETWEEN" or (in_between and word != "AND")
        if token.keyword == "(":
            is_query.append(after in ("SELECT", "WITH"))
        elif token.keyword == ")" and len(is_query) > 1:
            is_query.pop()
    return lines


def _changed_tokens(old: Sequence[_Line], new: Sequence[_Line]) -> tuple[set[Token], set[Token]]:
    old_words, new_words = _words(old), _words(new)
    removed: set[Token] = set()
    added: set[Token] = set()
    matcher = SequenceMatcher(None, [key for key, _ in old_words], [key for key, _ in new_words])
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            removed.update(token for _, token in old_words[old_start:old_end])
            added.update(token for _, token in new_words[new_start:new_end])
    return removed, added


def _hunks(old_sql: str, new_sql: str) -> Iterator[tuple[list[_Row], list[_Row]]]:
    old, new = _lay_out(old_sql), _lay_out(new_sql)
    matcher = SequenceMatcher(None, [line.key for line in old], [line.key for line in new])
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before, after = old[old_start:old_end], new[new_start:new_end]
        removed, added = (set(), set()) if operation == "equal" else _changed_tokens(before, after)
        minus, plus = "  " if operation == "equal" else "-+"
        yield [line.draw(minus, removed) for line in before], [line.draw(plus, added) for line in after]


@lru_cache(maxsize=32)
def diff(old_sql: str, new_sql: str, width: int, side_by_side: bool) -> Lines:
    lines: Lines = []
    half = (width - 3) // 2
    for before, after in _hunks(old_sql, new_sql):
        if side_by_side:
            for pair in zip_longest(before, after):
                lines += beside([row.lines(half) if row else [] for row in pair], (half, half), text(" │ ", MUTED))
        else:
            rows = [row for row in before if row.sign != " "] + after
            lines += [line for row in rows for line in row.lines(width)]
    return lines


def ddl_diff(old: Sequence[str], new: Sequence[str], width: int) -> Lines:
    rows = [_Row("-", 0, highlight(ddl).stylize("on $diff-removed")) for ddl in old if ddl not in new]
    rows += [
        _Row(" ", 0, highlight(ddl)) if ddl in old else _Row("+", 0, highlight(ddl).stylize("on $diff-added"))
        for ddl in new
    ]
    return [line for row in rows for line in row.lines(width)]
