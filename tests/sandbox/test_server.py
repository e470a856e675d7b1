import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from sqlopt_tui.engine.db.connection import Connection
from sqlopt_tui.engine.errors import InputError
from sqlopt_tui.sandbox import programs, server
from sqlopt_tui.sandbox.server import Sandbox
from tests.support import sqlopt, wait_for

HOLD = "import sys; from sqlopt_tui.sandbox.server import Sandbox; s = Sandbox(); s.open(); print(s.folder); input()"


@pytest.fixture
def own_home(sandbox, tmp_path, monkeypatch):
    """A home whose sandbox nobody else uses, run from a local mysqld. Its path is too long for a socket."""
    monkeypatch.setenv("SQLOPT_MYSQLD", os.environ.get("SQLOPT_MYSQLD") or str(programs.installed_program("8.4")))
    monkeypatch.setenv("SQLOPT_HOME", str(tmp_path / ("long name " * 9)))
    yield
    sqlopt("sandbox", "stop")


def test_only_its_owner_can_reach_it(sandbox):
    with Connection(sandbox.target()) as connection:
        assert connection.query("SELECT @@skip_networking, LEFT(VERSION(), 4)") == [(1, "8.4.")]
    for folder in (sandbox.folder, Path(sandbox.target().socket).parent):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_it_stays_while_another_command_uses_it(sandbox):
    with Sandbox() as second:
        assert second.target() == sandbox.target()
    assert sandbox.is_running


@pytest.mark.parametrize(
    ("options", "cause"), [({"version": "../x"}, "not a sandbox version"), ({"mysqld": "/no"}, "/no")]
)
def test_a_bad_choice_of_server_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Sandbox(**options).open()


@pytest.mark.extended
def test_it_does_not_outlive_a_killed_command_but_start_keeps_it(own_home):
    with subprocess.Popen([sys.executable, "-uc", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        folder = Path(holder.stdout.readline().decode().rstrip("\n"))
        assert server.is_running(folder)
        holder.kill()
    wait_for(lambda: not server.is_running(folder))
    assert sqlopt("sandbox", "start", "--no-samples", "--json").json["running"]
    with Sandbox():
        pass
    assert "running" in sqlopt("sandbox", "status").stdout
    assert not sqlopt("sandbox", "stop", "--json").json["running"]
    assert (sqlopt("sandbox", "remove").code, folder.exists()) == (0, False)


@pytest.mark.extended
def test_it_works_for_an_ordinary_user(sandbox):
    """As root, the child imports what it needs and then becomes `nobody`."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    try:
        shutil.copytree(programs.installed_program("8.4").parents[1], folder / "mysql", symlinks=True)
        shutil.copy(Path(server.__file__).with_name("keeper.py"), folder)
        folder.chmod(0o777)
        script = f"""
import os, shutil, sys, encodings.utf_8, encodings.idna
from sqlopt_tui.sandbox import server
if os.geteuid() == 0:
    server.__file__, sys.executable = {str(folder / "server.py")!r}, "/usr/bin/python3"
    os.setgid(65534); os.setuid(65534)
with server.Sandbox(mysqld={str(folder / "mysql/bin/mysqld")!r}) as sandbox:
    print(server.Connection(sandbox.target()).value("SELECT 6 * 7"), sandbox.folder.stat().st_uid != 0)
"""
        environment = {**os.environ, "SQLOPT_HOME": str(folder / "home")}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, cwd=folder, capture_output=True, text=True
        )
        assert done.stdout == "42 True\n", done.stderr
    finally:
        shutil.rmtree(folder)
