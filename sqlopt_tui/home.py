"""Where sqlopt keeps its files."""

import os
from pathlib import Path

import platformdirs


def config_dir() -> Path:
    return Path(os.environ.get("SQLOPT_HOME") or platformdirs.user_config_dir("sqlopt")).expanduser().absolute()


def data_dir(name: str) -> Path:
    """A folder that only its owner can enter, made on first use."""
    root = Path(os.environ.get("SQLOPT_HOME") or platformdirs.user_data_dir("sqlopt")).expanduser().absolute()
    folder = root / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def bundled_dir(name: str) -> Path:
    """`themes` or `sample_cases`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "bundled" / name
    return installed if installed.is_dir() else package.parent / name
