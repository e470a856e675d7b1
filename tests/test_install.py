"""The demo, from outside the checkout, installed the two ways that users install it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
USERS_ENVIRONMENT = dict(os.environ)  # Taken before the fixtures hide HOME, where pip keeps its settings.


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.extended
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_reaches_all_three_endings(source, tmp_path, sandbox):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, env=USERS_ENVIRONMENT)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    run(
        *pip,
        "--python",
        python,
        "install",
        "--no-compile",
        "-c",
        ROOT / "constraints.txt",
        package,
        env=USERS_ENVIRONMENT,
    )
    cases = json.loads(run(python.with_name("sqlopt"), "demo", "--headless", "--json", cwd=tmp_path))["cases"]
    endings = {case["name"]: case["end_state"] for case in cases}
    assert (endings["late_orders"], endings["payment_lookup"], endings["data_checksum"]) == (
        "S-END-OK",
        "S-END-MAN",
        "S-END-MAX-N",
    )
    assert {(case["status"], *case["cleanup"]["failed"], *case["cleanup"]["changed"]) for case in cases} == {
        ("finished",)
    }
    assert list((tmp_path / "venv").glob("lib/*/site-packages/sqlopt_tui/bundled/themes/*"))
