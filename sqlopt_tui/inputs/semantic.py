"""The semantic model's TOML: finding it, reading it against the live catalog, and writing drafts."""

import json
import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote

from sqlglot import exp

from sqlopt_tui.engine.ask.semantic import Entity, Field, Join, Mask, Metric, Ref, Semantic, Template, is_unique
from sqlopt_tui.engine.ask.statements import SLOT, bind, parameters
from sqlopt_tui.engine.errors import InputError, Refused
from sqlopt_tui.engine.schema import DATE_TYPES, Catalog, Table
from sqlopt_tui.engine.sql import tokens
from sqlopt_tui.engine.sql.guard import check_select
from sqlopt_tui.engine.sql.parse import parse
from sqlopt_tui.home import bundled_dir, config_dir
from sqlopt_tui.inputs.files import check_table, must_be, parse_toml, read_text
from sqlopt_tui.language import tr

VERSION = "sqlopt-semantic/v1"
HEADER = f'schema_version = "{VERSION}"\n'
_SECTIONS: dict[str, type] = {"tables": dict, "joins": list, "metrics": dict, "templates": list}


@dataclass(frozen=True)
class SemanticFiles:
    """The named file, or else the shop's own, extended by the confirmed drafts. Only the drafts' file is written."""

    named: Path | None = None

    def load(self, catalog: Catalog) -> Semantic:
        base, path = self._base(catalog), self._drafts(catalog)
        is_there = path.exists() or path.is_symlink()  # A broken link must not switch masking off.
        return _Parser(path, catalog).read(read_text(path), base) if is_there else base

    def add(self, draft: Semantic, catalog: Catalog) -> Path:
        path, model = self._drafts(catalog), self.load(catalog)
        if all(model.has(ref) for ref, _ in draft.fields()):
            return path
        text = read_text(path) if path.exists() else HEADER
        text = f"{text}\n{to_toml(draft, parse_toml(text, path, VERSION, _SECTIONS).get('tables', ()))}"
        _Parser(path, catalog).read(text, self._base(catalog))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (new := path.with_suffix(".new")).write_text(text, "utf-8")
        new.replace(path)
        return path

    def _base(self, catalog: Catalog) -> Semantic:
        if self.named:
            return _Parser(self.named, catalog).read(read_text(self.named), Semantic())
        if catalog.database == "shop":
            shipped = bundled_dir("sample_cases") / "shop" / "semantic.toml"
            text = read_text(shipped)
            with suppress(InputError):  # Somebody's own `shop`, with other tables.
                return _Parser(shipped, catalog).read(text, Semantic())
        return Semantic()

    def _drafts(self, catalog: Catalog) -> Path:
        name = catalog.database + (f"+{self.named.stem}" if self.named else "")
        return config_dir() / "semantic" / f"{quote(name, safe='+')}.toml"


class _Parser:
    """Names come out as the catalog spells them."""

    def __init__(self, path: Path, catalog: Catalog) -> None:
        self.path, self.catalog = path, catalog

    def read(self, text: str, base: Semantic) -> Semantic:
        file = parse_toml(text, self.path, VERSION, _SECTIONS)
        if not file.get("tables"):  # An emptied file must not switch its masks off.
            raise self._error(tr("It has no [tables]. Draft some with `sqlopt ask --draft`."))
        tables = {self._table(name).name: self._entity(name, entry) for name, entry in file.get("tables", {}).items()}
        joins = tuple(map(self._join, file.get("joins", ())))
        metrics = tuple(self._metric(name, entry) for name, entry in file.get("metrics", {}).items())
        model = base.extended(Semantic(tables, joins, metrics, tuple(map(self._template, file.get("templates", ())))))
        used = [*(ref.table for join in joins for ref in (join.child, join.parent)), *(m.table for m in metrics)]
        for name in used:
            if name not in model.tables:
                raise self._error(tr("{table} is used, but has no [tables] entry. Add one.", table=name))
        for name, entity in tables.items():
            if entity.time and model.path(name, entity.time.table) is None:
                raise self._error(
                    tr("No single chain of joins leads from {table} to {column}.", table=name, column=entity.time)
                )
        return model

    def _entity(self, name: str, entry: object) -> Entity:
        where, table = f"tables.{name}", self._table(name).name
        found = self._entry(entry, where, synonyms=list, time=str, label=str, columns=dict)
        columns = {
            self._ref(column, table).column: self._field(f"{where}.columns.{column}", meaning)
            for column, meaning in found.get("columns", {}).items()
        }
        time = self._ref(found["time"], table) if "time" in found else None
        dated = self._table(time.table).column(time.column) if time else None
        if dated and dated.data_type not in DATE_TYPES:
            raise must_be(f"{self.path} [{where}]: time", "DATE | DATETIME | TIMESTAMP")
        label = self._ref(found["label"], table).column if "label" in found else None
        return Entity(self._words(found.get("synonyms", []), where), time, label, columns)

    def _field(self, where: str, entry: object) -> Field:
        found = self._entry(entry, where, synonyms=list, values=dict, mask=str)
        if found.get("mask", "null") not in get_args(Mask):
            raise must_be(f"{self.path} [{where}]: mask", '"partial" | "hash" | "null"')
        values = {value: self._words(names, f"{where}.values") for value, names in found.get("values", {}).items()}
        return Field(self._words(found.get("synonyms", []), where), values, found.get("mask"))

    def _join(self, entry: object) -> Join:
        found = self._entry(entry, "joins", "child", "parent", child=str, parent=str)
        join = Join(self._ref(found["child"]), self._ref(found["parent"]))
        if not is_unique(self._table(join.parent.table), join.parent.column):
            raise self._error(tr("{column} is not a unique key, so it cannot be a join's parent.", column=join.parent))
        return join

    def _metric(self, name: str, entry: object) -> Metric:
        where = f"metrics.{name}"
        found = self._entry(entry, where, "table", "sql", table=str, sql=str, synonyms=list)
        table, sql = self._table(found["table"]).name, tokens.trim(found["sql"])
        tree = self._statement(f"SELECT {sql} FROM {tokens.quote(table)}", where)
        refs = [self._ref(".".join(filter(None, (c.table, c.name))), table) for c in tree.find_all(exp.Column)]
        if (
            len(tree.expressions) != 1
            or tree.expressions[0].alias
            or not tree.find(exp.AggFunc)
            or any(r.table != table for r in refs)
        ):
            raise must_be(f"{self.path} [{where}]: sql", tr("one aggregate over the columns of {table}", table=table))
        # A joined table may have a column of the same name.
        starts = (
            column.this.meta["start"] - len("SELECT ") for column in tree.find_all(exp.Column) if not column.table
        )
        sql = tokens.apply_edits(sql, [tokens.Edit(start, start, f"{tokens.quote(table)}.") for start in starts])
        return Metric(name, table, sql, self._words(found.get("synonyms", []), where))

    def _template(self, entry: object) -> Template:
        found = self._entry(entry, "templates", "questions", "sql", questions=list, sql=str)
        template = Template(self._words(found["questions"], "templates"), tokens.trim(found["sql"]))
        needed = {place.text for place in parameters(template.sql)}
        for question in template.questions:
            slots = [name for name, _ in SLOT.findall(question)]
            given = {name for slot in slots for name in (("start", "end") if slot == "period" else (slot,))}
            if given != needed or len(set(slots)) < len(slots) or not all(map(str.isidentifier, slots)):
                raise self._error(tr("The slots of “{question}” must match its SQL's parameters.", question=question))
        self._statement(bind(template.sql, dict.fromkeys(needed, 1), str), "templates")
        return template

    def _statement(self, sql: str, where: str) -> exp.Expr:
        try:
            check_select(sql)
        except Refused as error:
            raise InputError(f"{self.path} [{where}]: {error}") from None
        return parse(sql)

    def _entry(self, entry: object, where: str, /, *required: str, **keys: type) -> dict[str, Any]:
        found = check_table(
            check_table({where: entry}, {where: dict}, str(self.path))[where], keys, f"{self.path} [{where}]"
        )
        for key in required:
            if not found.get(key):
                raise self._error(tr("[{where}] needs `{key}`.", where=where, key=key))
        return found

    def _words(self, words: object, where: str) -> tuple[str, ...]:
        if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
            raise self._error(tr("[{where}] takes lists of text in quotes.", where=where))
        return tuple(words)

    def _table(self, name: str) -> Table:
        if not (table := self.catalog.table(name)):
            raise self._unknown(name)
        return table

    def _ref(self, text: str, default_table: str = "") -> Ref:
        name, _, column_name = text.rpartition(".")
        if not (name or default_table):
            raise must_be(f"{self.path}: {text}", '"table.column"')
        table = self._table(name or default_table)
        if not (column := table.column(column_name)):
            raise self._unknown(f"{table.name}.{column_name}")
        return Ref(table.name, column.name)

    def _unknown(self, name: str) -> InputError:
        return self._error(
            tr("{database} has no {name}. Correct or remove it.", database=self.catalog.database, name=name)
        )

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.path}: {message}")


def to_toml(model: Semantic, declared: Container[str] = ()) -> str:
    """Text to append to a file, whose `declared` tables may not be opened a second time."""
    sections = []
    for name, entity in model.tables.items():
        own = {"synonyms": entity.synonyms, "time": entity.time, "label": entity.label}
        sections += [_section(f"[tables.{_key(name)}]", own)] * any(own.values())
        columns = {column: {k: v for k, v in vars(field).items() if v} for column, field in entity.columns.items()}
        if name in declared:
            sections += [_section(f"[tables.{_key(name)}.columns.{_key(c)}]", found) for c, found in columns.items()]
        else:
            lines = (f"{_key(column)} = {_value(meaning)}" for column, meaning in columns.items())
            sections.append("\n".join([f"[tables.{_key(name)}.columns]", *lines]))
    sections += [_section("[[joins]]", vars(join)) for join in model.joins]
    sections += [_section(f"[metrics.{_key(metric.name)}]", {**vars(metric), "name": ""}) for metric in model.metrics]
    return "\n\n".join(sections) + "\n"


def _section(header: str, values: Mapping[str, object]) -> str:
    return "\n".join([header, *(f"{key} = {_value(value)}" for key, value in values.items() if value)])


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }" if value else "{}"
        )
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", r"\u007f")
