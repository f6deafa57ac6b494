"""Columns that belong together, and cells that come apart: points, names in parts, and lists."""

import re
from collections.abc import Sequence
from itertools import permutations

from alligator_tasks.linking.compare.shortlist import Shortlist
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.text import lists, vocabulary
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import NAMES, spread
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.places import places_in_qualifier
from alligator_tasks.linking.text.segments import is_unit
from alligator_tasks.linking.text.values import read_angle

_PART_ROWS = 8
_PART_DISTANCE = 2  # Columns. A middle name may stand between.
_MOST_PART_COLUMNS = 12
_LEAST_JOINED = 0.25
_NEARLY_WHOLE = 0.9
_PERSON = re.compile(r"[^\W\da-z][\w.'-]*(?: [\w.'-]+){1,3}")
_MOST_MEMBERS = 4


def _headed(sample: Sample, words: frozenset[str]) -> bool:
    return not words.isdisjoint(sample.words)


def _is_angle(sample: Sample, words: frozenset[str], letter: str, most: float) -> bool:
    if (
        not sample.role_is_open
        or sample.column.kind == "NE"
        or not (_headed(sample, words) or sample.words == [letter])
    ):
        return False
    angles = [angle for value in sample.values if (angle := read_angle(value)) is not None and abs(angle) <= most]
    return len(angles) >= 0.8 * len(sample.values) and any(angle % 1 for angle in angles)


def find_points(samples: Sequence[Sample]) -> None:
    """The first latitude goes with the first longitude, and so on."""
    latitudes = [at for at, each in enumerate(samples) if _is_angle(each, vocabulary.LATITUDE_WORDS, "y", 90)]
    longitudes = [at for at, each in enumerate(samples) if _is_angle(each, vocabulary.LONGITUDE_WORDS, "x", 180)]
    for north, east in zip(latitudes, (each for each in longitudes if each not in latitudes), strict=False):
        samples[north].assign("latitude")
        samples[east].assign("longitude", of=north)


def _part_header(sample: Sample, words: frozenset[str]) -> str | None:
    """What the header has beside the words for that part of a name, such as "author"; None if it has no such words."""
    own = sample.words
    for size in (3, 2, 1):
        for start in range(len(own) - size + 1):
            rest = own[:start] + own[start + size :]
            # "First" alone may begin any header, as "First appearance".
            if (phrase := " ".join(own[start : start + size])) in words and (
                not rest or phrase not in ("first", "last", "middle", "family")
            ):
                return " ".join(rest)
    return None


def _headed_as_parts(given: Sample, family: Sample) -> bool:
    whose = _part_header(given, vocabulary.GIVEN_NAME_HEADERS)
    # In German the family name is just "Name".
    return whose is not None and (
        whose == _part_header(family, vocabulary.FAMILY_NAME_HEADERS) or (not whose and family.words == ["name"])
    )


def _is_short(sample: Sample) -> bool:
    is_place = sample.column.codes or sample.column.of_places or _headed(sample, vocabulary.PLACE_WORDS)
    return sum(each.count(" ") for each in sample.values) <= 0.6 * len(sample.values) and not is_place


def _joined_share(given: Sample, family: Sample, probe: Probe) -> float:
    """Of the rows whose two cells are one name, and not a place with its region."""
    joined = spread(
        list(dict.fromkeys(f"{a} {b}" for a, b in zip(given.cells, family.cells, strict=True) if a and b)), _PART_ROWS
    )
    people = set(probe.profile.people)

    def is_one_name(found: Shortlist) -> bool:
        whole = (each for each in found.namesakes if "," not in each.name and "(" not in each.name)
        return any(probe.profile.is_list or not people.isdisjoint(each.types) for each in whole)

    # A remote graph's searches are dear, so a few rows must show that it is worth going on.
    if not any(map(is_one_name, probe.shortlists(joined[::2], thorough=False))):
        return 0.0
    known = sum(map(is_one_name, probe.shortlists(joined, thorough=False)))
    return known / len(joined) if known >= min(2, len(joined)) > 0 else 0.0


def _sample_whole_names(own: Sample, parts: Sequence[Sample]) -> None:
    own.rows = [" ".join(filter(None, cells)) for cells in zip(*(each.rows for each in (*parts, own)), strict=True)]
    own.values, own.worded = list(dict.fromkeys(filter(None, own.cells))), []


def _sample_members(sample: Sample) -> None:
    members = (each for value in sample.values for each in lists.members(value))
    sample.values, sample.form, sample.role_is_open = spread(list(dict.fromkeys(members))), NAMES, False


def follow_given_shapes(samples: Sequence[Sample]) -> None:
    """Parts and lists that the user has named are sampled as those that are found, and so are read the same."""
    for at, sample in enumerate(samples):
        if parts := [each for each in samples if each.column.role == "part" and each.column.of == at]:
            _sample_whole_names(sample, parts)
        elif sample.column.role == "list":
            _sample_members(sample)


def _join(samples: Sequence[Sample], given: int, family: int) -> None:
    whose = _part_header(samples[given], vocabulary.GIVEN_NAME_HEADERS)
    middle = [
        at
        for at, each in enumerate(samples)
        if each.role_is_open
        and each.column.kind != "NE"
        and at > given
        and whose is not None
        and _part_header(each, vocabulary.MIDDLE_NAME_HEADERS) == whose
    ]
    parts, own = [samples[at] for at in (given, *middle)], samples[family]
    for part in parts:
        part.assign("part", of=family)
    _sample_whole_names(own, parts)
    own.settle(kind="NE", role="name")
    own.role_is_open = own.kind_is_open = False


def find_parts(samples: Sequence[Sample], probe: Probe) -> None:
    """Headers may tell a given name from a family name. If not, the graph knows the two cells as one name."""
    open_ = [at for at, each in enumerate(samples) if each.role_is_open and each.form == NAMES]
    pairs = [(a, b) for a, b in permutations(open_, 2) if samples[a].column.kind != "NE" and samples[b].may_be_linked]
    merits = {(a, b): 2.0 for a, b in pairs if _headed_as_parts(samples[a], samples[b])}
    short = [at for at in open_ if _is_short(samples[at])][:_MOST_PART_COLUMNS]
    headed = {at for pair in merits for at in pair}
    for a, b in pairs:
        if a in short and b in short and headed.isdisjoint((a, b)) and abs(a - b) <= _PART_DISTANCE:
            merits[a, b] = _joined_share(samples[a], samples[b], probe)
    for (given, family), merit in sorted(merits.items(), key=lambda each: -each[1]):
        if merit >= _LEAST_JOINED and samples[given].role_is_open and samples[family].role_is_open:
            _join(samples, given, family)


def _is_one_name(found: Shortlist) -> bool:
    return any(
        hit.similarity >= _NEARLY_WHOLE and hit.spelling.derivation < Derivation.FIRST_PART for hit in found.hits
    )


def _members_are_alike(cell: str, found: Sequence[Shortlist]) -> bool | None:
    """Whether a cell's pieces are of one kind, and not a name with its qualifiers. None: it does not show."""
    names = [each.mention.text for each in found]
    if is_unit(fold(names[0])) or (places_in_qualifier(names[-1]) and not places_in_qualifier(names[0])):
        return False
    kinds = [{key for entity in each.namesakes[:2] for key in entity.types} for each in found if each.namesakes]
    if len(kinds) < 2:
        several = len(names) > 2 or lists.is_plainly_separated(cell)
        return (several and all(map(_PERSON.fullmatch, names))) or None
    return lists.is_plainly_separated(cell) or any(kinds[0] & each or not (kinds[0] and each) for each in kinds[1:])


def find_lists(samples: Sequence[Sample], probe: Probe) -> None:
    for sample in samples:
        if not (sample.role_is_open and sample.may_be_linked and (separated := sample.separated())):
            continue
        whole = list(map(_is_one_name, probe.shortlists(separated, thorough=False)))
        split = {
            cell: lists.members(cell)[:_MOST_MEMBERS] for cell, known in zip(separated, whole, strict=True) if not known
        }
        found = iter(probe.shortlists([each for members in split.values() for each in members], thorough=False))
        verdicts = [_members_are_alike(cell, [next(found) for _ in members]) for cell, members in split.items()]
        alike, unlike = verdicts.count(True), verdicts.count(False)
        if alike > unlike and alike >= 0.25 * len(separated):
            _sample_members(sample)
            sample.settle(role="list")
