"""Reading the text and TOML files that users write. No message quotes a value: it may be a password."""

import tomllib
from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sqlopt_tui.engine.errors import InputError
from sqlopt_tui.language import later, tr

MAX_CHARACTERS = 8_000_000
DEFAULT_ENCODING = "utf-8-sig"
WRONG_ENCODING = later("{path} is not {encoding} text. Name its encoding with --encoding, such as gb18030 or utf-16.")
NOT_UTF8 = later("{path} is not {encoding} text. Save it in that encoding.")

_TYPE_NAMES: dict[type, str] = {
    str: later("text in quotes"),
    int: later("a whole number"),
    float: later("a number"),
    bool: later("true or false"),
    list: later("a list"),
    dict: later("a table"),
}


def read_text(path: Path, encoding: str | None = None, *, errors: str = "strict", complaint: str = NOT_UTF8) -> str:
    undecodable = InputError(tr(complaint, path=path, encoding=encoding or "UTF-8"))
    try:
        with path.open(encoding=encoding or DEFAULT_ENCODING, errors=errors) as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise undecodable from None
    except OSError as error:
        raise unreadable(path, error) from None
    if "\0" in text:
        raise undecodable
    if len(text) > MAX_CHARACTERS:
        raise InputError(tr("{path} is longer than {limit:,} characters. Split it.", path=path, limit=MAX_CHARACTERS))
    return text


def unreadable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or error
    return InputError(tr("Cannot read {path}: {reason}. Check the file.", path=path, reason=reason))


def parse_toml(text: str, path: Path, version: str, keys: Mapping[str, type]) -> dict[str, Any]:
    """A file that names no version is taken to have the current one."""
    try:
        table = tomllib.loads(text, parse_float=Decimal)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(tr("{path} is not valid TOML: {reason}.", path=path, reason=error)) from None
    if table.pop("schema_version", version) != version:
        raise InputError(
            tr("{path}: this sqlopt reads schema_version {version}. Correct it or upgrade.", path=path, version=version)
        )
    return check_table(table, keys, str(path))


def check_table(table: Mapping[str, Any], keys: Mapping[str, type], where: str) -> dict[str, Any]:
    checked = {}
    for key, value in table.items():
        if key not in keys:
            known = ", ".join(get_close_matches(key.lower(), keys, n=1) or keys)
            raise InputError(
                tr("{where}: `{key}` is not a known key. Try: {known}.", where=where, key=key, known=known)
            )
        checked[key] = float(Decimal(value)) if keys[key] is float and type(value) in (int, Decimal) else value
        if type(checked[key]) is not keys[key]:
            raise must_be(f"{where}: {key}", tr(_TYPE_NAMES[keys[key]]))
    return checked


def must_be(what: str, expected: str) -> InputError:
    return InputError(tr("{what} must be {expected}.", what=what, expected=expected))
