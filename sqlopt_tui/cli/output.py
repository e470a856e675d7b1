"""Results go to stdout; progress and messages go to stderr."""

import json
from contextlib import suppress
from typing import Any

import click

from sqlopt_tui.language import printable


def say(text: str) -> None:
    with suppress(OSError):  # A closed terminal must not stop a clean-up.
        click.echo(printable(text), err=True)


def show(text: str) -> None:
    click.echo(printable(text))


def show_json(fields: dict[str, Any]) -> None:
    click.echo(json.dumps(fields, ensure_ascii=False, indent=2))
