"""Finding known phrases in English or Chinese text, so that what is left over is known too."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlopt_tui.engine.ask.semantic import Metric, Ref, Semantic

# Chinese has no spaces, so each character is a piece. Signs such as > and % are pieces too: they change a question.
_PIECE = re.compile(r"[^\W_\u2e80-\u9fff]+(?:'[a-z]+)?|[\u3400-\u9fff<>=≠≤≥%+*/$¥€£]|!(?==)|(?<=\w)\.(?=[a-z])", re.I)
_CHINESE_DIGITS = "零一二三四五六七八九"
_ENGLISH_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
NUMBER = (
    rf"(?:\d{{1,6}}|[一二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九]|{'|'.join(_ENGLISH_NUMBERS)})"
)

FILLERS = (
    "the|a|an|of|in|on|for|is|are|was|were|be|been|do|does|did|there|what|what's|show|me|us|tell|give|get|list|see|find"
    "|display|please|can|could|would|you|i|we|our|my|have|has|had|with|it|its|it's|this|that|all|want to know|like|."
    "|的|了|是|有|在|吗|呢|吧|啊|请|请问|帮我|给我|我|我们|想|知道|告诉|看|看看|查|查询|查看|显示|列出|一下|下|都|里|中|上"
    "|什么|怎么样|怎样|如何|情况|所有|全部|这个|个|一共|总共|共|分别|目前|现在|当前"
)


@dataclass(frozen=True)
class Meaning:
    kind: str  # "metric", "table", "column", "value", "number", or a word of the grammar such as "by".
    name: str = ""  # The table, the stored value, or the number.
    ref: Ref | None = None
    metric: Metric | None = None


@dataclass(frozen=True)
class Term:
    text: str
    start: int
    end: int
    meanings: tuple[Meaning, ...] = ()  # The likeliest first.

    @property
    def kind(self) -> str:
        return self.meanings[0].kind if self.meanings else "unknown"

    def of(self, kind: str) -> list[Meaning]:
        return [meaning for meaning in self.meanings if meaning.kind == kind]


Phrases = Iterable[tuple[str, Meaning]]


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").split())


def grammar(words: Mapping[str, str]) -> Phrases:
    return [(phrase, Meaning(kind)) for kind, phrases in words.items() for phrase in phrases.split("|")]


def names_in(model: Semantic) -> Phrases:
    for metric in model.metrics:
        yield from ((name, Meaning("metric", metric=metric)) for name in (metric.name, *metric.synonyms))
    for table, entity in model.tables.items():
        yield from ((name, Meaning("table", table)) for name in (table, *entity.synonyms))
    for ref, field in model.fields():
        yield from ((name, Meaning("column", ref=ref)) for name in (ref.column, *field.synonyms))


def values_in(model: Semantic) -> Phrases:
    for ref, field in model.fields():
        for value, synonyms in field.values.items():
            yield from ((name, Meaning("value", value, ref)) for name in (value, *synonyms) if not name.isdecimal())


def scan(text: str, *vocabularies: Phrases) -> list[Term]:
    """The longest phrase wins. A phrase's meanings are in the order of the vocabularies."""
    known: dict[tuple[str, ...], dict[Meaning, None]] = {}
    for vocabulary in vocabularies:
        for phrase, meaning in vocabulary:
            known.setdefault(stems(phrase) or (phrase,), {})[meaning] = None
    pieces, longest = list(_PIECE.finditer(text)), max(map(len, known))
    keys = [_stem(piece.group()) for piece in pieces]
    terms: list[Term] = []
    position = 0
    while position < len(pieces):
        sizes = range(min(longest, len(pieces) - position), 0, -1)
        size = next((size for size in sizes if tuple(keys[position : position + size]) in known), 1)
        start, end = pieces[position].start(), pieces[position + size - 1].end()
        meanings = tuple(known.get(tuple(keys[position : position + size]), ()))
        position += size
        if not meanings and terms and terms[-1].kind in ("unknown", "number") and terms[-1].end == start:
            start = terms.pop().start
        if not meanings and re.fullmatch(NUMBER, text[start:end].lower()):
            meanings = (Meaning("number", str(to_number(text[start:end].lower()))),)
        terms.append(Term(text[start:end], start, end, meanings))
    return terms


def stems(phrase: str) -> tuple[str, ...]:
    return tuple(_stem(piece) for piece in _PIECE.findall(tidy(phrase)))


def _stem(word: str) -> str:
    """Equal for a singular and its plural. It need not be a word."""
    word = word.lower().removesuffix("'s")
    if len(word) <= 3:
        return word
    word = re.sub(r"(?<![su])s$", "", word)
    return re.sub(r"(?<=[sxz])e$|(?<=[cs]h)e$", "", re.sub(r"ie$", "y", word))


def to_number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    if text in _ENGLISH_NUMBERS:
        return _ENGLISH_NUMBERS.index(text) + 1
    tens, ten, ones = text.replace("两", "二").rpartition("十")
    return _CHINESE_DIGITS.index(ones or "零") + (10 * _CHINESE_DIGITS.index(tens or "一") if ten else 0)


def quoted(words: Iterable[str]) -> str:
    return ", ".join(f"“{word}”" for word in dict.fromkeys(words))
