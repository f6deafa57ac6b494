"""Names that only a word or a sign tells apart, as those of a film and its sequel, or of a club and its reserves."""

import re

from alligator_tasks.linking.vocabulary import ALTERNATIVES, SERIES_MARKS

_WORDS = frozenset(ALTERNATIVES)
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


def _alternatives(folded: str) -> set[tuple[int, str]]:
    return set(filter(None, map(ALTERNATIVES.get, folded.split())))


def words_clash(one: str, other: str) -> bool:
    """Whether each has an alternative to a word of the other: "West" for "East", "Group B" for "Group A". Folded."""
    if _WORDS.isdisjoint(one.split()):
        return False
    ours, theirs = _alternatives(one), _alternatives(other)
    return not {group for group, _ in ours - theirs}.isdisjoint(group for group, _ in theirs - ours)


def signs_differ(one: str, other: str) -> bool:
    """As those of "C", "C++" and "C#" do, which folding would lose."""
    return one != other and _SIGN.findall(one.replace("♯", "#")) != _SIGN.findall(other.replace("♯", "#"))
