"""Passwords in the URLs that settings hold."""

import re
from typing import Any

# People do not escape their passwords, so one ends at the last @ before the options of ours.
ACCOUNT = re.compile(r"(?<=://)([^:/]*):((?:(?![?&](?:table|schema|query)=).)*)@", re.DOTALL)
_OPTION = re.compile(r"([?&]\w*(?:password|pwd))=[^&]*", re.IGNORECASE)
HIDDEN = "***"


def without_passwords(value: Any) -> Any:
    """Of a text or a list of texts. Any other value is returned as it is."""
    if isinstance(value, list | tuple):
        return list(map(without_passwords, value))
    return _OPTION.sub(rf"\1={HIDDEN}", ACCOUNT.sub(rf"\1:{HIDDEN}@", value)) if isinstance(value, str) else value
