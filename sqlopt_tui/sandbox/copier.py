"""One request for a copy, from the estimate to the caveats."""

import fcntl
import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

from sqlopt_tui.engine.db.catalog import load_tables
from sqlopt_tui.engine.db.connection import Connection
from sqlopt_tui.engine.db.plans import explain
from sqlopt_tui.engine.db.reader import Query, Reader
from sqlopt_tui.engine.errors import Cancelled, InputError, Refused, ServerError, SqloptError
from sqlopt_tui.engine.schema import Catalog, ServerInfo, Table
from sqlopt_tui.engine.settings import Target
from sqlopt_tui.engine.sql.dml import as_select
from sqlopt_tui.engine.sql.tokens import quote
from sqlopt_tui.language import tr
from sqlopt_tui.sandbox import copy_source
from sqlopt_tui.sandbox.copies import CopiedTable, Copy, read_copy, write_copy
from sqlopt_tui.sandbox.copy import CopyOptions, SandboxFor
from sqlopt_tui.sandbox.copy_build import Builder
from sqlopt_tui.sandbox.copy_ddl import definition_digest
from sqlopt_tui.sandbox.copy_rows import MB, Meter, Moved, OverCap, load_chunks, read_chunks
from sqlopt_tui.sandbox.copy_sample import Sampler
from sqlopt_tui.sandbox.copy_settings import histogram_statements, session_variables
from sqlopt_tui.sandbox.server import Sandbox

# Shares of the cap to aim a sample at, in turn: joins can bring in more than was meant.
_SAMPLE_AIMS = (0.8, 0.4, 0.1, 0.02)
_SAMPLE_SECONDS = 1800
_REPORT_SECONDS = 1


class Copier:
    def __init__(
        self, source: Target, options: CopyOptions, progress: Callable[[str], None], cancel: threading.Event | None
    ) -> None:
        self._source, self._options, self._progress = source, options, progress
        self._cancel = cancel or threading.Event()
        self._reported_at = time.monotonic()

    def copy(self, statements: Sequence[str], sandbox_for: SandboxFor) -> Target:
        with Reader(self._source, tag="copy", cancel=self._cancel) as reader:
            statements = copy_source.readable(statements, reader.server.sql_mode)
            copy_source.prepare_session(reader)
            catalog, absent = copy_source.needed_tables(reader, statements)
            is_sample = not self._fits(catalog.tables)
            while True:
                if is_sample and not self._options.sample:
                    raise self._over_cap(catalog)
                sandbox = sandbox_for(reader.server, self._sandbox_name(reader.server, is_sample))
                try:
                    target = self._provide(reader, sandbox, catalog, absent, statements, is_sample)
                    break
                except OverCap:
                    if is_sample:
                        raise InputError(
                            tr("Even a small sample is over {cap:g} MB. Raise --copy-max-mb.", cap=self._options.max_mb)
                        ) from None
                    is_sample = True
        return replace(target, caveats=target.caveats + self._differences(target, statements[0], catalog))

    def _provide(
        self,
        reader: Reader,
        sandbox: Sandbox,
        catalog: Catalog,
        absent: list[copy_source.Name],
        statements: Sequence[str],
        is_sample: bool,
    ) -> Target:
        target = sandbox.open()
        sampled_for = _digest(self._options.max_mb, *statements) if is_sample else ""
        with self._alone_in(sandbox.folder), Connection(target, cancel=self._cancel) as connection:
            builder = Builder(connection)
            connection.query(f"CREATE DATABASE IF NOT EXISTS {quote(catalog.database or 'mysql')}")
            for schema, name in absent:
                self._forget(sandbox.folder, [Table(schema or catalog.database, name)])
                builder.drop(schema or catalog.database, name)
            if entries := self._reusable(sandbox.folder, catalog, sampled_for):
                self._progress(_age(entries))
            elif catalog.tables:
                tables = catalog.tables if is_sample else self._with_companions(reader, sandbox.folder, catalog)
                sampler = partial(Sampler, reader, catalog, statements) if is_sample else None
                entries = self._rebuild(reader, builder, sandbox.folder, tables, sampler, sampled_for)
                entries = [entry for entry in entries if catalog.table(entry.name, entry.schema)]
            variables, caveats = session_variables(reader, connection, statements)
        caveats = [*([_age(entries)] if entries else []), *(text for e in entries for text in e.caveats), *caveats]
        return replace(
            target, database=catalog.database or None, session_variables=variables, caveats=(*dict.fromkeys(caveats),)
        )

    def _reusable(self, folder: Path, catalog: Catalog, sampled_for: str) -> list[CopiedTable]:
        entries = [entry for entry in self._copied(folder) if _is_among(entry, catalog.tables)]
        wanted = {(table.schema, table.name, definition_digest(table), sampled_for) for table in catalog.tables}
        is_same = wanted == {(entry.schema, entry.name, entry.definition, entry.sampled_for) for entry in entries}
        snapshots = {entry.copied_at for entry in entries}
        oldest = self._options.asked_at if self._options.refresh else 0
        return entries if is_same and len(snapshots) == 1 and min(snapshots) >= oldest else []

    def _with_companions(self, reader: Reader, folder: Path, catalog: Catalog) -> tuple[Table, ...]:
        """Adds the tables that shared a snapshot with these, or cases with overlapping tables would copy in turn."""
        copied = self._copied(folder)
        snapshots = {entry.copied_at for entry in copied if _is_among(entry, catalog.tables)}
        names = [(entry.schema, entry.name) for entry in copied if entry.copied_at in snapshots and not entry.is_view]
        others = [table for table in load_tables(reader, names).tables if not catalog.table(table.name, table.schema)]
        with suppress(InputError):
            for table in others:
                copy_source.check_copyable(table)
            if self._fits([*catalog.tables, *others]):
                return (*catalog.tables, *others)
        return catalog.tables

    def _rebuild(
        self,
        reader: Reader,
        builder: Builder,
        folder: Path,
        tables: Sequence[Table],
        sampler: Callable[[], Sampler] | None,
        sampled_for: str,
    ) -> list[CopiedTable]:
        base_tables = [table for table in tables if not table.is_view]
        self._progress(
            tr(
                "Copying {tables} from {source}: about {rows:,} rows and {mb:,.1f} MB in all",
                tables=", ".join(table.name for table in tables),
                source=self._source.label,
                rows=sum(table.rows for table in tables),
                mb=_megabytes(tables),
            )
        )
        try:
            copied_at = time.time()
            # The snapshot holds up DDL on the source, so it ends before the indexes are built.
            with reader.snapshot():
                loaded = self._load_all(reader, builder, folder, base_tables, sampler() if sampler else None)
            for table in base_tables:
                self._progress(tr("Building the indexes of {table}", table=table.name))
                builder.index(table)
            builder.hold(tables)
            self._forget(folder, tables)
            builder.publish(tables)
        finally:
            builder.connection.cancel = None
            with suppress(SqloptError):
                builder.clear_staging()
            builder.connection.cancel = self._cancel
        if reader.server.flavour == builder.connection.server.flavour:
            for sql in (sql for table in base_tables for sql in histogram_statements(reader, table)):
                builder.connection.query(sql)
        builder.connection.query("FLUSH ENGINE LOGS")  # The sandbox does not flush at commit.
        entries = []
        for table in tables:
            moved, caveats = loaded.get(table, (Moved(), []))
            facts = (moved.rows, moved.size_bytes, table.is_view, sampled_for, tuple(caveats))
            entries.append(CopiedTable(table.schema, table.name, definition_digest(table), copied_at, *facts))
        write_copy(folder, Copy(self._source.label, (*self._copied(folder), *entries)))
        return entries

    def _load_all(
        self, reader: Reader, builder: Builder, folder: Path, tables: Sequence[Table], sampler: Sampler | None
    ) -> dict[Table, tuple[Moved, list[str]]]:
        for aim in _SAMPLE_AIMS if sampler else (1,):
            conditions = sampler.conditions(aim * self._options.max_mb * MB) if sampler else {}
            meter = Meter(self._options.max_mb, self._options.rate_mb, self._cancel.is_set)
            builder.clear_staging()
            reader.lift_limit()
            loaded = {}
            with suppress(OverCap):
                for table in tables:
                    loaded[table] = self._load(reader, builder, folder, table, conditions.get(table), meter)
                return loaded
            if sampler:  # Its estimate may be what is wrong.
                sampler.sizes[table] = max(sampler.sizes[table], 2 * self._options.max_mb * MB)
        raise OverCap

    def _load(
        self, reader: Reader, builder: Builder, folder: Path, table: Table, condition: str | None, meter: Meter
    ) -> tuple[Moved, list[str]]:
        staged, caveats = builder.stage(table)
        chunks = read_chunks(reader, table, condition or "TRUE", meter, _SAMPLE_SECONDS if condition else inf)
        with closing(chunks), builder.blaming(table):
            spool = folder / "tmp" / "copy.rows"
            moved = load_chunks(builder.connection, staged, chunks, spool, partial(self._report, table))
        if condition:
            text = tr(
                "Measured on a sample: {table} holds {rows:,} of about {total:,} rows.",
                table=table.name,
                rows=moved.rows,
                total=max(table.rows, moved.rows),
            )
            caveats.append(text)
        if table.engine.lower() != "innodb":
            caveats.append(
                tr("{table} uses {engine}, which no snapshot covers.", table=table.name, engine=table.engine)
            )
        if moved.has_warnings:
            caveats.append(tr("The sandbox warned while loading {table}, so some values may differ.", table=table.name))
        return moved, caveats

    def _report(self, table: Table, moved: Moved) -> None:
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._progress(
                tr(
                    "Copying {table}: {rows:,} of about {total:,} rows",
                    table=table.name,
                    rows=moved.rows,
                    total=table.rows,
                )
            )

    def _differences(self, target: Target, sql: str, catalog: Catalog) -> tuple[str, ...]:
        caveats = []
        with (
            Reader(self._source, tag="copy", cancel=self._cancel) as source,
            Reader(target, cancel=self._cancel) as copy,
        ):
            versions = {"theirs": source.server.version, "ours": copy.server.version}
            if source.server.flavour != copy.server.flavour:
                caveats.append(tr("The engines differ: the source is {theirs}, and the copy {ours}.", **versions))
            elif source.server.release[:2] != copy.server.release[:2]:
                caveats.append(tr("The versions differ: the source is {theirs}, and the copy {ours}.", **versions))
            try:
                theirs, ours = (_outline(side, sql, catalog) for side in (source, copy))
            except (ServerError, Refused) as error:
                return (*caveats, tr("The copy's plan could not be compared with the source's: {reason}", reason=error))
        if theirs != ours:
            caveats.append(
                tr("The plan differs. On the source: {theirs}. On the copy: {ours}.", theirs=theirs, ours=ours)
            )
        return tuple(caveats)

    def _fits(self, tables: Sequence[Table]) -> bool:
        return _megabytes(tables) <= self._options.max_mb

    def _over_cap(self, catalog: Catalog) -> InputError:
        return InputError(
            tr(
                "{tables} would pass the cap of {cap:g} MB (the server estimates {mb:,.1f} MB). "
                "Add --copy-sample to tune on a sample, or raise --copy-max-mb.",
                tables=", ".join(table.name for table in catalog.tables if not table.is_view),
                cap=self._options.max_mb,
                mb=_megabytes(catalog.tables),
            )
        )

    def _sandbox_name(self, server: ServerInfo, is_sample: bool) -> str:
        """Cloned servers share an identity, and accounts see different things, so the address counts too."""
        source = _digest(server.identity, self._source.host, self._source.port, self._source.user)
        return f"copy-{source}{'-sample' * is_sample}"

    def _copied(self, folder: Path) -> tuple[CopiedTable, ...]:
        return (read_copy(folder) or Copy("")).tables

    def _forget(self, folder: Path, tables: Sequence[Table]) -> None:
        kept = tuple(entry for entry in self._copied(folder) if not _is_among(entry, tables))
        write_copy(folder, Copy(self._source.label, kept))

    @contextmanager
    def _alone_in(self, folder: Path) -> Iterator[None]:
        with (folder / "copy.lock").open("a") as lock:
            has_waited = False
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if not has_waited:
                    self._progress(tr("Waiting for another copy from this server"))
                has_waited = True
                if self._cancel.wait(0.1):
                    raise Cancelled(tr("Cancelled."))
            yield


def _is_among(entry: CopiedTable, tables: Sequence[Table]) -> bool:
    return any((entry.schema, entry.name) == (table.schema, table.name) for table in tables)


def _megabytes(tables: Sequence[Table]) -> float:
    return sum(table.data_bytes for table in tables) / MB


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _age(entries: Sequence[CopiedTable]) -> str:
    taken = entries[0].copied_at
    return tr(
        "Measured on a copy from {when}, {minutes:,.0f} min old. --copy-refresh takes a new one.",
        when=time.strftime("%Y-%m-%d %H:%M", time.localtime(taken)),
        minutes=(time.time() - taken) // 60,
    )


def _outline(reader: Reader, sql: str, catalog: Catalog) -> str:
    plan = explain(reader, Query(as_select(sql, catalog)), catalog)
    steps = (" ".join([step.alias, step.access, *step.keys, *["filesort"] * step.has_filesort]) for step in plan.steps)
    return " → ".join(step.strip() or "-" for step in steps)
