"""Finding the JSON object in a reply. It is never repaired: half a statement can look like a whole one."""

import json
import re
from typing import Any

from sqlopt_tui.language import tr

# Some chat templates open the block themselves, so the reply has only its end.
_THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)|(?!\s*[{`])(.*?)</think>(?=\n| *[{`])", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]')
_PROSE_FIELD = re.compile(r'"(?:reasoning|reason)"\s*:\s*"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)')


class Unreadable(ValueError):
    pass


def _split(reply: str) -> tuple[str, str]:
    match = _THINKING.match(reply)
    return (match[1] or match[2] or "", reply[match.end() :]) if match else ("", reply)


def json_object(reply: str, *keys: str) -> dict[str, Any]:
    """The last object that has one of `keys`, or else the last object. Prose and fences around it are ignored."""
    answer, position = _split(reply)[1], 0
    found: list[dict[str, Any]] = []
    while match := _OBJECT_START.search(answer, position):
        try:
            fields, position = json.JSONDecoder().raw_decode(answer, match.start())
            json.dumps(fields, ensure_ascii=False).encode()  # Half a surrogate pair could not be stored.
        except (ValueError, RecursionError) as error:
            raise Unreadable(tr("The reply is not valid JSON: {reason}", reason=error)) from None
        found.append(fields)
    if not found:
        raise Unreadable(tr("The reply has no JSON object."))
    return next((fields for fields in reversed(found) if fields.keys() & keys), found[-1])


def readable(thinking: str, reply: str) -> str:
    """What a person would want to watch of a reply that is still arriving."""
    inline_thinking, answer = _split(reply)
    field = _PROSE_FIELD.search(answer)
    reasoning = json.loads(f'"{field[1]}"', strict=False).encode(errors="ignore").decode() if field else ""
    parts = (thinking, inline_thinking, re.split(r"[{]|```", answer, maxsplit=1)[0], reasoning)
    return "\n".join(part.strip() for part in parts if part.strip())
