"""What has been copied. Each source has a server folder of its own, with a manifest of its finished tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from sqlopt_tui.engine.errors import InputError
from sqlopt_tui.engine.jsonl import write_error
from sqlopt_tui.language import tr

_MANIFEST = "copy.json"


@dataclass(frozen=True)
class CopiedTable:
    schema: str
    name: str
    definition: str  # A digest, to notice a change on the source.
    copied_at: float  # Equal for the tables of one snapshot.
    rows: int = 0
    size_bytes: int = 0
    is_view: bool = False
    sampled_for: str = ""  # A digest of the statements and the cap, in a copy that is a sample.
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True)
class Copy:
    source: str
    tables: tuple[CopiedTable, ...] = ()
    schema_version: Literal["sqlopt-copy/v1"] = "sqlopt-copy/v1"


_FORMAT = TypeAdapter(Copy)


def read_copy(folder: Path) -> Copy | None:
    path = folder / _MANIFEST
    try:
        return _FORMAT.validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError:
        raise InputError(
            tr("{path} is damaged, or from a newer sqlopt. Run `sqlopt sandbox remove --copies`.", path=path)
        ) from None


def write_copy(folder: Path, copy: Copy) -> None:
    unfinished = folder / f"{_MANIFEST}.new"
    try:
        unfinished.write_bytes(_FORMAT.dump_json(copy, indent=1))
        unfinished.replace(folder / _MANIFEST)
    except OSError as error:
        raise write_error(unfinished, error) from None
