"""Fitting a prompt into a fixed number of tokens, and saying what did not fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlopt_tui.engine.sql.tokens import tokenize

TIERS = {"simple": 2500, "medium": 4000, "complex": 8000}

_PIECE = re.compile(r"[ _]?[A-Za-z]{1,6}|\d{1,3}|[!-/:-@\[-`{-~]{1,2}|\s+|.", re.DOTALL)
_TOKENS_A_CUT = 20


@dataclass(frozen=True)
class Item:
    text: str
    relevance: float = 0.0


@dataclass(frozen=True)
class Block:
    title: str
    items: Sequence[Item]
    priority: int = 0  # The highest is served first.
    required: bool = False  # Kept whole, even over the limit: half a statement is worse than a long one.


def count_tokens(text: str) -> int:
    """An estimate that errs high, and needs no tokenizer."""
    return len(_PIECE.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 4


def tier_of(sql: str, tables: int) -> str:
    words = [token.keyword for token in tokenize(sql)]
    selects = words.count("SELECT")
    if tables > 5 or selects > 4 or len(words) > 500:
        return "complex"
    return "medium" if tables > 2 or selects > 2 or len(words) > 150 else "simple"


def assemble(blocks: Sequence[Block], limit: int) -> str:
    """The blocks in the order given. Room goes to blocks by priority, and inside a block by relevance."""
    blocks = [block for block in blocks if block.items]
    room = limit - sum(count_tokens(block.title) + _TOKENS_A_CUT for block in blocks)
    kept: set[tuple[int, int]] = set()
    for place, block in sorted(enumerate(blocks), key=lambda pair: (not pair[1].required, -pair[1].priority)):
        for position, item in sorted(enumerate(block.items), key=lambda pair: -pair[1].relevance):
            cost = count_tokens(item.text) + 1
            if block.required or cost <= room:
                kept.add((place, position))
                room -= cost
    sections = []
    for place, block in enumerate(blocks):
        lines = [item.text for position, item in enumerate(block.items) if (place, position) in kept]
        if cut := len(block.items) - len(lines):
            lines.append(f"[{cut} of {len(block.items)} entries cut for space]")
        sections.append("\n".join([f"## {block.title}", *lines]))
    return "\n\n".join(sections)
