"""Names that only their ending tells apart: a film and its sequel, a club and its reserves, a father and his son."""

import re

from alligator_tasks.linking.vocabulary import SERIES_MARKS

_SIGN = re.compile(r"(?<=\w)(?:\++|#)(?!\w)|(?<=\w )\+$")


def _mark_of(folded: str) -> str | None:
    """What places a name in its series, in one spelling: "2" for "Rocky II" and for "Barcelona B"."""
    rest, _, last = folded.rpartition(" ")
    return SERIES_MARKS.get(last) if rest else None


def lacks_mark(name: str, mention: str, spelling: str) -> bool:
    """Whether the mention ends in one that is nowhere in the name. So may its spelling, as that of "Rocky II (1979)"
    does. All are folded."""
    mark = _mark_of(spelling) or _mark_of(mention)
    return bool(mark) and mark not in map(SERIES_MARKS.get, name.split())


def signs_differ(one: str, other: str) -> bool:
    """As those of "C", "C++" and "C#" do, which folding would lose."""
    return one != other and _SIGN.findall(one.replace("♯", "#")) != _SIGN.findall(other.replace("♯", "#"))
