"""Keeping keys out of everything that is shown or stored."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

_SECRET_NAME = re.compile(r"API_?KEY|ACCESS_KEY|SECRET|_TOKEN$", re.IGNORECASE)
_LOOKS_LIKE_A_KEY = re.compile(r"\bsk-[\w*-]{12,}|(?<=Bearer )[\w.*-]{12,}")


def redact(text: str, api_base: str | None, shortest: int = 12) -> str:
    """Local servers take any word as a key, so in SQL and prose only a long one is taken for a secret."""
    url = urlsplit(api_base or "")
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    secrets += [url.password or url.username or "", *(value for _, value in parse_qsl(url.query))]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "***")
    return text


def redact_error(text: str, api_base: str | None) -> str:
    """Providers echo keys, whole or in part, in their errors."""
    return _LOOKS_LIKE_A_KEY.sub("***", redact(text, api_base, shortest=4))
