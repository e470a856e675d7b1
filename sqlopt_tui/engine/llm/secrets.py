"""Keeping keys out of everything that is shown or stored."""

import os
import re

_SECRET_NAME = re.compile(r"API_?KEY|ACCESS_KEY|SECRET|_TOKEN$", re.IGNORECASE)
_IN_A_URL = re.compile(r"[^/:@]+(?=@)|(?<==)[^&#]+")  # Its password, and the values of its query.
_LOOKS_LIKE_A_KEY = re.compile(r"\bsk-[\w*-]{12,}|(?<=Bearer )[\w.*-]{12,}")


def redact(text: str, api_base: str | None, shortest: int = 12) -> str:
    """Local servers take any word as a key, so in SQL and prose only a long one is taken for a secret."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    secrets += _IN_A_URL.findall(api_base or "")
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "***")
    return text


def redact_error(text: str, api_base: str | None) -> str:
    """Providers echo keys, whole or in part, in their errors."""
    return _LOOKS_LIKE_A_KEY.sub("***", redact(text, api_base, shortest=4))
