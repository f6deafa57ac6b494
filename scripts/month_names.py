"""Writes the month names that the linker knows, from Babel's copy of the Unicode CLDR: `python scripts/month_names.py`.

Loading these languages from Babel would cost every process a tenth of a second.
"""

import json
from collections import defaultdict
from pathlib import Path

from babel.dates import get_month_names

from alligator_tasks.linking.text.folding import fold

FILE = Path(__file__).parents[1] / "alligator_tasks/linking/text/months.toml"
# Whose months people cut to three or four letters, whatever the standard's abbreviation is.
CUT = ("en", "de", "fr", "es", "it", "pt", "nl")
ABBREVIATED = ("pl", "ru", "uk", "tr", "sv", "da", "nb", "ro", "el", "id")
IN_FULL = ("cs", "fi", "bg")  # Czech's "pro" and "led" would make dates of product names.


def _names(language: str, width: str) -> list[tuple[str, int]]:
    """As they stand in a date, which may be in another case, and by themselves."""
    forms = (get_month_names(width, context, language) for context in ("format", "stand-alone"))
    return [(fold(name).split()[-1], number) for names in forms for number, name in names.items()]


def text() -> str:
    names = [each for language in (*CUT, *ABBREVIATED, *IN_FULL) for each in _names(language, "wide")]
    names += [(name[:size], number) for language in CUT for name, number in _names(language, "wide") for size in (3, 4)]
    names += [each for language in ABBREVIATED for each in _names(language, "abbreviated")]
    meanings = defaultdict(set)
    for name, number in names:
        meanings[name].add(number)
    months = (sorted(name for name, own in meanings.items() if own == {number}) for number in range(1, 13))
    lines = [f"{number} = {json.dumps(own, ensure_ascii=False)}\n" for number, own in enumerate(months, 1)]
    heading = "# Written by scripts/month_names.py, from the Unicode CLDR. No word here means two months.\n"
    return "".join([heading, *lines])


if __name__ == "__main__":
    FILE.write_text(text(), encoding="utf-8")
