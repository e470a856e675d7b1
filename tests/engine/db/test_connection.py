import threading
import traceback
from dataclasses import replace

import pytest

from sqlopt_tui.engine.db.connection import Connection
from sqlopt_tui.engine.db.reader import Query, Reader
from sqlopt_tui.engine.errors import Cancelled, ConnectError, ConnectionLost, QueryTimeout, Refused, ServerError
from tests.support import wait_for

ENDLESS = Query("SELECT COUNT(*) FROM orders a, orders b, orders c WHERE a.batch + b.batch < c.batch")


def is_running(connection, reader):
    return any(row[0] == reader.id and row[4] == "Query" for row in connection.query("SHOW PROCESSLIST"))


@pytest.mark.parametrize("sql", ["DELETE FROM orders", "CREATE INDEX i ON orders (batch)", "TRUNCATE orders"])
def test_the_guard_and_the_session_each_stop_a_write(small_shop_anywhere, sql):
    with Reader(small_shop_anywhere) as reader:
        with pytest.raises(Refused):
            reader.time(Query(sql))
        with pytest.raises(ServerError, match="1792"):
            reader.query(sql)


def test_a_timeout_stops_the_query_and_keeps_the_connection(small_shop_anywhere):
    with Reader(small_shop_anywhere) as reader:
        with pytest.raises(QueryTimeout), reader.stream(ENDLESS, 0.1) as result:
            list(result.rows)
        with pytest.raises(QueryTimeout):
            reader.query("SELECT SLEEP(100)", timeout=0.1)
        assert reader.value("SELECT 1") == 1


def test_cancel_kills_the_query_on_the_server(small_shop_anywhere):
    cancel = threading.Event()
    with Reader(small_shop_anywhere, cancel=cancel, timeout=600) as reader, Connection(small_shop_anywhere) as other:
        reader.time(Query("SELECT 1"))
        watcher = threading.Thread(target=lambda: (wait_for(lambda: is_running(other, reader)), cancel.set()))
        watcher.start()
        with pytest.raises(Cancelled):
            reader.time(ENDLESS)
        watcher.join()
        wait_for(lambda: not is_running(other, reader))


def test_leaving_a_huge_result_early_does_not_drain_it(small_shop_anywhere):
    with Reader(small_shop_anywhere, timeout=600) as reader:
        with reader.stream(Query("SELECT a.id FROM orders a JOIN orders b ON b.id + 0 > a.id")) as result:
            assert next(result.rows)
        assert reader.value("SELECT 1") == 1


def test_a_snapshot_pins_the_data_and_the_clock(any_sandbox, make_database):
    target = make_database("CREATE TABLE t (a INT)", any_sandbox)
    with Reader(target) as reader, Connection(target) as writer:
        with reader.snapshot():
            before = reader.query("SELECT NOW(6)")
            writer.query("INSERT INTO t VALUES (1)")
            assert reader.query("SELECT NOW(6), COUNT(*) FROM t") == [(before[0][0], 0)]
        assert reader.value("SELECT COUNT(*) FROM t") == 1


def test_statements_carry_the_runs_id(sandbox):
    with Connection(sandbox.target(), tag="run-7") as connection:
        own = connection.value("SELECT info FROM information_schema.processlist WHERE id = CONNECTION_ID()")
    assert own.startswith("/* sqlopt run-7 */")


def test_a_lost_connection_is_not_silently_reopened(sandbox):
    with Reader(sandbox.target()) as reader, Connection(sandbox.target()) as other:
        other.query(f"KILL {reader.id}")
        for _ in range(2):
            with pytest.raises(ConnectionLost):
                reader.query("SELECT SLEEP(5)")


def test_a_crash_report_with_locals_would_not_show_the_password(sandbox):
    target = replace(sandbox.target(), password="hunter2-secret")
    with pytest.raises(ConnectError, match="user and password") as caught:
        Connection(target)
    report = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    assert target.password not in "".join(report.format())
