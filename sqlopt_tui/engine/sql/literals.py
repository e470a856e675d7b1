"""Carrying another parameter set over to a rewrite."""

from collections.abc import Iterator

from sqlopt_tui.engine.sql.tokens import Edit, Token, apply_edits, tokenize

_CONNECTIVES = frozenset({"AND", "BETWEEN", "IN", "LIKE", "NOT", "DATE", "TIMESTAMP"})


def transplant(original: str, variant: str, rewrite: str) -> str | None:
    """`rewrite` with the literals changed as `variant` changes the original's; None if one has no place in it."""
    before, after = list(_literals(original)), list(_literals(variant))
    if [name for name, _ in before] != [name for name, _ in after]:
        return None
    places, edits = list(_literals(rewrite)), {}
    for (name, old), (_, new) in zip(before, after, strict=True):
        if old.text == new.text:
            continue
        # The name before a literal tells `user_id = 1` from `LIMIT 1`.
        same_value = [(other, token) for other, token in places if _value(token) == _value(old)]
        found = [token for other, token in same_value if other == name]
        is_only_one = sum(_value(token) == _value(old) for _, token in before) == 1
        if is_only_one and (old.kind == "string" or not found):
            found = [token for _, token in same_value]
        if not found:
            return None
        for token in found:
            text = f"'{new.text}'" if (token.kind, new.kind) == ("string", "number") else new.text
            edits[token.start] = Edit(token.start, token.end, text)
    return apply_edits(rewrite, edits.values())


def _value(token: Token) -> str:
    return token.text[1:-1] if token.kind == "string" else token.text


def _literals(sql: str) -> Iterator[tuple[str, Token]]:
    name = ""
    for token in tokenize(sql):
        if token.kind in ("string", "number"):
            yield name, token
        elif token.kind in ("word", "quoted") and token.keyword not in _CONNECTIVES:
            name = token.name.lower()
