"""Tying a question's words to the semantic model."""

import re
from dataclasses import dataclass, replace
from datetime import date

from sqlopt_tui.engine.ask.dates import Period, calendar_unit, find_periods
from sqlopt_tui.engine.ask.intent import CORRECTION, asks_why, bare
from sqlopt_tui.engine.ask.semantic import Semantic
from sqlopt_tui.engine.ask.words import FILLERS, Term, grammar, names_in, scan, values_in

GRAINS = ("day", "week", "month", "quarter", "year")

# A column may be called `total`, but "total orders" is still a count.
_AGGREGATES = {
    "SUM": "total|sum|overall|总|合计|总计|总和|累计|总额",
    "AVG": "average|avg|mean|平均|均值|平均值",
}
_GRAMMAR = {
    "by": "by|per|each|every|for each|across|grouped by|broken down by|split by"
    "|按|按照|各|各个|每|每个|每种|每位|分|不同",
    "which": "which|哪|哪个|哪些|哪种|哪位|哪一个|哪几个",
    "count": "how many|number|count|多少|几|数|数量|量|总数|个数|人数|笔数",
    "most": "top|most|highest|largest|biggest|best|max|maximum|前|最多|最高|最大|最好|排名|排行",
    "least": "bottom|least|fewest|lowest|smallest|worst|min|minimum|最少|最低|最小|最差",
    "spread": "distribution|breakdown|break down|分布",
    "share": "share|占比",
    "trend": "trend|over time|趋势|走势",
    "day": "day|daily|date|天|日|日期",
    "week": "week|weekly|周",
    "month": "month|monthly|月|月份|月度",
    "quarter": "quarter|quarterly|季度",
    "year": "year|yearly|annual|年|年份|年度",
    "and": "and|和|与|及|以及",
    "or": "or|或|或者",
    "filler": f"{FILLERS}|how much|from|during|through|via|row|record|at|where|whose|placed|made|make|generated"
    "|bring in|brought in|received|plot|chart"
    "|记录|行|把|统计|汇总|计算|为|来自|通过|笔|位|名|条|种|件|张|期间|来|看一下|产生",
}
_WHY = {
    "down": "fall|fell|fallen|drop|dropped|decline|declined|decrease|decreased|down|lower|dip"
    "|下降|下滑|减少|降低|降|跌|下跌|少",
    "up": "rise|rose|risen|grow|grew|growth|increase|increased|up|higher|jump|增长|上升|上涨|增加|涨|多",
    "against": "compared|versus|vs|than|against|比|相比|对比|较",
    "filler": "why|caused|cause|drove|drive|driver|explain|behind|contributed|reason|attribute|attribution|change"
    "|changed|go|went|to|between|so|much|为什么|为何|为啥|归因|原因|分析|导致|变化|会|环比|变|从|到",
}
# In "why did March fall against last month", that is February, whatever today is.
_THE_ONE_BEFORE = re.compile(
    r"(?:compared (?:to|with)|than|vs\.?|versus|against|from) (?:the )?"
    r"(?:(?:last|previous|prior) (?:(?P<unit>day|week|month|quarter)|period)|\w+ before)"
    r"|(?:相?[比较]于?|[与和跟])(?:上|前)一?个?(?:(?P<unit_zh>天|周|月|季度)|期)(?:相比)?",
    re.IGNORECASE,
)
_NOT_THAT = re.compile(r",? ?\b(?:not|instead of|rather than) ([^,]+)|,?而?不是([^,]+?)(?:,|而是|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Linked:
    question: str
    periods: tuple[Period, ...]
    terms: tuple[Term, ...]  # Without the words that change nothing.
    asks_why: bool

    def having(self, *kinds: str) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds]

    @property
    def unknown(self) -> list[str]:
        return [term.text for term in self.having("unknown")]

    @property
    def tables(self) -> list[str]:
        meanings = (meaning for term in self.having("metric", "table", "column", "value") for meaning in term.meanings)
        owners = (m.metric.table if m.metric else m.ref.table if m.ref else m.name for m in meanings)
        return list(dict.fromkeys(filter(None, owners)))


def link(question: str, model: Semantic, today: date) -> Linked:
    why = asks_why(question)
    implied = _THE_ONE_BEFORE.search(question) if why else None
    text = question.replace(implied.group(), " " * len(implied.group())) if implied else question
    periods, rest = find_periods(text, today, compares=why)
    if implied and not periods and (unit := implied["unit"] or implied["unit_zh"]):
        periods = [calendar_unit(unit.lower(), 0, today)]
    own_words = [*grammar(_WHY if why else {}), *grammar(_GRAMMAR)]
    terms = map(_settled, scan(rest, grammar(_AGGREGATES), names_in(model), own_words, values_in(model)))
    return Linked(question, tuple(periods), tuple(term for term in terms if term.kind != "filler"), why)


def _settled(term: Term) -> Term:
    """A value may be spelled like a word of the grammar: the country US, the status `received`, a `monthly` plan."""
    values = tuple(term.of("value"))
    if term.kind == "filler":
        is_code = term.text.isupper() and len(term.text) == 2
        return replace(term, meanings=values) if is_code or (values and len(term.text) > 4) else term
    return (
        replace(term, meanings=())
        if values and term.kind in _GRAMMAR and term.kind not in ("by", "and", "or")
        else term
    )


def corrected(previous: str, correction: str, model: Semantic, today: date, is_clarification: bool) -> str:
    """The previous question, with each part that the correction names put in place of its like."""
    correction = CORRECTION.sub("", bare(correction))
    correction = _NOT_THAT.sub(lambda m: "" if (m[1] or m[2]).lower() in previous.lower() else m.group(), correction)
    old, new = link(bare(previous), model, today), link(correction, model, today)
    is_ranking = bool(old.having("most", "least"))
    replaced = {role for _, role in _roles(new, is_ranking)} - {""}
    text = find_periods(old.question, today)[1] if new.periods else old.question
    for term, role in _roles(old, is_ranking):
        if role in replaced or (is_clarification and term.kind == "unknown"):
            text = text[: term.start] + " " * len(term.text) + text[term.end :]
    return " ".join(f"{text} {correction}".split())


def _roles(linked: Linked, is_ranking: bool) -> list[tuple[Term, str]]:
    roles: list[tuple[Term, str]] = []
    kinds = ["", *(term.kind for term in linked.terms), ""]
    for term, before, after in zip(linked.terms, kinds, kinds[2:], strict=False):
        role = ""
        if term.kind == "value":
            role = str(term.meanings[0].ref)
        elif term.kind in ("metric", "count"):
            role = "measure"
        elif term.kind == "table":
            is_group = "count" not in (before, after) and (before == "by") != is_ranking
            role = "group" if is_group else "measure"
        elif term.kind in ("column", *GRAINS) or (term.kind == "by" and not is_ranking):
            role = "group"
        elif term.kind in ("number", "most", "least"):
            role = "size" if term.kind == "number" else "order"
        roles.append((term, role))
    return roles
