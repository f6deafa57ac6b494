"""Which columns hold no names, but texts with a name in them."""

from collections import Counter
from collections.abc import Sequence

from alligator_tasks.linking.compare.shortlist import Fit, Hit, Shortlist, is_contained
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.places import places_named
from alligator_tasks.linking.text.segments import is_unit, segments

_LEAST_VALUES = 2
_USUAL = 0.4  # The share of a column's values that contain a name,
_SOME = 0.15  # which is less where numbers or commas show that the rest is no part of a longer name.
_SHORTEST_NAME = 3  # Letters.


def _begins_with_its_name(found: Shortlist) -> bool:
    """As "Paris, Texas" does, which needs no other reading."""
    named = (hit for hit in found.hits if hit.fit <= Fit.CLOSE and hit.spelling.derivation <= Derivation.FIRST_PART)
    return any(not is_unit(hit.name) or hit.spelling.derivation < Derivation.FIRST_PART for hit in named)


def _is_named(hit: Hit, is_list: bool) -> bool:
    """In a graph of everything, every word is something's name, and so only a segment of several words counts."""
    if len(hit.name) < _SHORTEST_NAME or is_unit(hit.name):
        return False
    return is_contained(hit) if is_list else hit.fit == Fit.EXACT and " " in hit.name and not places_named(hit.name)


def _is_cluttered(value: str) -> bool:
    return len(segments(value)) > 1 or any(map(str.isdigit, value))


def _has_segments(values: Sequence[str]) -> bool:
    own = list(map(segments, values))
    return sum(len(each) > 2 or (len(each) > 1 and is_unit(fold(each[0]))) for each in own) * 2 >= len(values)


def text_share(sample: Sample, probe: Probe) -> float:
    """The share of a column's values that have a name within them; zero unless it is a column of such texts."""
    values, is_list = sample.values, probe.profile.is_list
    if not sample.is_text or sample.column.codes or not (is_list or _has_segments(values)):
        return 0.0
    found = zip(values, probe.shortlists(values), strict=True)
    others = [value for value, own in found if not _begins_with_its_name(own)]
    within = zip(others, probe.names_within(others), strict=True)
    named = {value: hits for value, own in within if (hits := [e for e in own.hits if _is_named(e, is_list)])}
    types = Counter(key for hits in named.values() for key in {key for hit in hits for key in hit.entity.types})
    count = len(named) if is_list else max(types.values(), default=0)
    least = _SOME if is_list and sum(map(_is_cluttered, named)) * 2 >= len(named) else _USUAL
    # One that begins with its name and goes on may be read either way.
    plain = sum(0.5 if is_list and _is_cluttered(each) else 1 for each in values if each not in others)
    is_text = count >= max(least * len(values), _LEAST_VALUES, plain)
    return count / len(values) * is_text
