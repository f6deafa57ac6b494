"""Text as the linker reads it: folded names, mentions, lists, places, numbers and dates."""

import tomllib
from pathlib import Path
from typing import Any


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


WORD_LISTS, MONTH_NAMES = _data("words.toml"), _data("months.toml")
