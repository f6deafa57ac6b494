"""Columns that speak of another column's entities: their identifiers, and their kinds."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from alligator_tasks.linking.compare.shortlist import Fit, Hit, Shortlist
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.reading.owners import LEAST_AGREEING, are_of_one_entity, bears_name, name_merit
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.table import GRAPH_IDS, Column
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.coarse_types import kind_of
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold, stem
from alligator_tasks.linking.text.forms import CODES, NAMES, may_be_identifiers
from alligator_tasks.linking.text.places import places_named

_LEAST_HELD = 0.25
_MOST_PROPERTIES = 2  # In a graph of everything, nearly any number is some article's PubMed id.
Terms = dict[int, tuple[str, str]]
_Owner = tuple[Column, int]  # How a column's identifiers are read, and the column whose entities they identify.
_MOST = 0.6
_LEAST_KIND = 0.4
_LONGEST_KIND = 4  # Words.
_MOST_NAME_COLUMNS = 4
_LONGEST_ROW_NUMBER = 4  # Digits, in the rows that are sampled.


def _name_columns(samples: Sequence[Sample], other: Sample) -> list[int]:
    """Those that another column may speak of, the nearest first."""
    at = next(place for place, each in enumerate(samples) if each is other)
    named = [
        place
        for place, each in enumerate(samples)
        if place != at and each.may_be_linked and each.is_text and each.column.role in ("value", "name", "text")
    ]
    return sorted(named, key=lambda place: (abs(place - at), place))[:_MOST_NAME_COLUMNS]


def _found(sample: Sample, probe: Probe) -> list[Shortlist]:
    return probe.shortlists(sample.cells, sample.column.codes)


def _by_property(sample: Sample, probe: Probe) -> list[Column]:
    """The column as one of identifiers, for the best properties under which the graph has enough of its values."""
    # A graph of everything has any short word under some property, and knows places by their names.
    if not probe.profile.is_list and (
        sample.column.codes or all(each.isalpha() and each.islower() for each in sample.values)
    ):
        return []
    counts = Counter(prop for found in probe.holders(sample.values) for prop in {each.property for each in found})
    terms = probe.terms(counts)

    def merit(prop: int) -> tuple[float, int]:
        return counts[prop] * (1.2 if set(fold(terms[prop][1]).split()) & set(sample.words) else 1), prop

    best = sorted(counts, key=merit, reverse=True)[: 1 if probe.profile.is_list else _MOST_PROPERTIES]
    held = (prop for prop in best if counts[prop] >= _LEAST_HELD * len(sample.values))
    return [msgspec.structs.replace(sample.column, property=terms[prop][0]) for prop in held]


def _by_id(sample: Sample, probe: Probe) -> Column | None:
    column = msgspec.structs.replace(sample.column, codes=GRAPH_IDS)
    is_headed = not vocabulary.ID_WORDS.isdisjoint(sample.words)
    own_ids = probe.profile.iris or (probe.profile.is_list and (is_headed or not probe.profile.wikibase_ids))
    possible = sample.column.codes == GRAPH_IDS or own_ids
    return (
        column
        if possible and sum(map(bool, probe.identified(column, sample.values))) * 2 >= len(sample.values)
        else None
    )


def _agreement(identified: Sequence[list[Entity]], found: Sequence[Shortlist]) -> float:
    """The share of the rows with an identifier in which it leads to an entity of the row's name."""
    rows = [
        bears_name(entities, names)
        for entities, names in zip(identified, found, strict=True)
        if entities and names.mention.text
    ]
    return sum(rows) / len(rows) if sum(rows) >= min(2, len(rows)) > 0 else 0.0


def _kind_words(entity: Entity, labels: Terms) -> str:
    return " ".join([kind_of(entity.description), *(kind_of(labels[key][1]) for key in entity.types)])


def _common_kind(entities: Sequence[Entity], probe: Probe) -> str:
    """The words for what most of them are. A code may be the alias of something else as well."""
    labels = probe.terms(key for entity in entities for key in entity.types)
    counts = Counter(
        word for each in entities for word in set(fold(_kind_words(each, labels)).split()) - FUNCTION_WORDS
    )
    return " ".join(sorted(word for word, count in counts.items() if count >= _MOST * len(entities)))


def _stands_alone(sample: Sample, column: Column, probe: Probe) -> bool:
    """Plain numbers are some entity's identifier by chance, unless the header says whose they are."""
    if not sample.may_be_linked or not (column.property or column.codes == GRAPH_IDS):
        return False
    if sample.column.codes not in ("", GRAPH_IDS):  # "USA" is an airport's code too.
        found = zip(sample.values, probe.identified(column, sample.values), strict=True)
        placed = [
            places_named(value, sample.column.codes) == places_named(each.label)[:1]
            for value, own in found
            for each in own
        ]
        return any(placed)
    if not all(each.isdecimal() for each in sample.values):
        return True
    holders = [each.property for found in probe.holders(sample.values) for each in found]
    headers = [label for own, label in probe.terms(holders).values() if own == column.property]
    own = set(sample.words) - vocabulary.ID_WORDS
    return any(fold(label).split() == sample.words or own & set(fold(label).split()) for label in headers)


def _counts_rows(sample: Sample) -> bool:
    """Row numbers meet a list's ids wherever the two are in one order, and then lead to the next row's entity."""
    numbers = [int(each) for each in sample.values if each.isdecimal() and len(each) <= _LONGEST_ROW_NUMBER]
    return len(numbers) == len(sample.values) and sample.values[0] in ("0", "1") and numbers == sorted(numbers)


def _may_be_aliases(sample: Sample, probe: Probe) -> bool:
    """In a list whose labels are codes, those are its names."""
    if not probe.profile.is_list:
        return sample.form == NAMES and not sample.values[0].islower()
    if sample.column.kind == "NE" or sample.form not in (NAMES, CODES):
        return False
    found = probe.identified(sample.column, sample.values)
    return sum(any(each.name != each.label for each in own) for own in found) >= _LEAST_HELD * len(found)


def _ways_to_identify(sample: Sample, probe: Probe) -> list[Column]:
    """The column as it would be read for each way in which its values lead to entities, the surest first."""
    is_list = probe.profile.is_list
    # Codes of four digits pass for years.
    is_dates = sample.form == "DATETIME" and not all(map(str.isdecimal, sample.values))
    if is_dates or not may_be_identifiers(sample.values, sample.words) or (is_list and _counts_rows(sample)):
        return []
    ways = (
        *_by_property(sample, probe),
        _by_id(sample, probe),
        sample.column if _may_be_aliases(sample, probe) else None,
    )
    return [each for each in ways if each]


def _owner_in_graph(samples: Sequence[Sample], sample: Sample, ways: list[Column], probe: Probe) -> _Owner | None:
    tried = [
        (_agreement(probe.identified(way, sample.cells), _found(samples[at], probe)), way, at)
        for way in ways
        for at in _name_columns(samples, sample)
    ]
    share, way, at = max(tried, key=lambda each: each[0], default=(0.0, sample.column, 0))
    return (way, at) if share >= LEAST_AGREEING else None


def _owner_in_list(samples: Sequence[Sample], sample: Sample, ways: list[Column], probe: Probe) -> _Owner | None:
    """The column with its entities' names or, failing that, one of their other identifiers that is linked already."""
    tried = [
        (merit, way, at)
        for way in ways
        for at in _name_columns(samples, sample)
        if (merit := name_merit(sample, way, samples[at], probe, _stands_alone(sample, way, probe)))
    ]
    if tried:
        return max(tried, key=lambda each: each[0])[1:]
    linked = [at for at, each in enumerate(samples) if (each.column.role, each.column.of) == ("identifier", None)]
    pairs = ((way, at) for way in ways for at in linked if sample.column.kind != "NE")
    return next(((way, at) for way, at in pairs if are_of_one_entity(sample, way, samples[at], probe)), None)


def find_identifiers(samples: Sequence[Sample], probe: Probe) -> None:
    """Beside the name of the same entity, an identifier belongs to that column. Otherwise it is linked itself."""
    find_owner = _owner_in_list if probe.profile.is_list else _owner_in_graph
    for sample in (each for each in samples if each.role_is_open):
        ways = _ways_to_identify(sample, probe)
        if owner := find_owner(samples, sample, ways, probe):
            way, at = owner
            sample.assign("identifier", of=at, property=way.property, codes=way.codes)
            samples[at].settle(kind="NE")
            samples[at].kind_is_open = samples[at].role_is_open = False
        elif alone := next((each for each in ways if _stands_alone(sample, each, probe)), None):
            sample.assign("identifier", kind="NE", property=alone.property, codes=alone.codes)


def note_identified_kinds(samples: Sequence[Sample], probe: Probe) -> None:
    """Whether a column of identifiers was found or given."""
    for sample in samples:
        if sample.column.role == "identifier" and sample.column.of is not None:
            identified = [each[0] for each in probe.identified(sample.column, sample.cells) if each]
            samples[sample.column.of].settle(identified_kind=_common_kind(identified, probe))


def _stems(text: str) -> set[str]:
    return set(stem(fold(text)).split()) - FUNCTION_WORDS


def _says_kind(cell: str, hit: Hit, labels: Terms) -> bool:
    parsed, own = _stems(cell), _stems(_kind_words(hit.entity, labels)) | _stems(hit.name) - _stems(hit.searched)
    return bool(parsed) and len(parsed & own) * 2 >= len(parsed)


def _kind_share(kinds: Sample, names: Sample, probe: Probe) -> float:
    """Of the rows with a fitting candidate, those in which one is of the stated kind."""
    found = zip(kinds.cells, _found(names, probe), strict=True)
    rows = [(cell, hits) for cell, each in found if cell and (hits := [h for h in each.hits if h.fit < Fit.LOOSE])]
    labels = probe.terms(key for _, hits in rows for hit in hits for key in hit.entity.types)
    return sum(any(_says_kind(cell, hit, labels) for hit in hits) for cell, hits in rows) / max(len(rows), 1)


def _may_state_kinds(sample: Sample) -> bool:
    few = sample.repeats or not vocabulary.KIND_WORDS.isdisjoint(sample.words) or all(map(str.islower, sample.values))
    short = sum(each.count(" ") < _LONGEST_KIND for each in sample.values) >= _MOST * len(sample.values)
    return sample.role_is_open and sample.form == NAMES and few and short and not sample.column.codes


def find_kinds(samples: Sequence[Sample], probe: Probe) -> None:
    """A column of a few short words that say what the candidates of another are, such as "canton"."""
    for sample in filter(_may_state_kinds, samples):
        shares = {at: _kind_share(sample, samples[at], probe) for at in _name_columns(samples, sample)}
        # "Switzerland" finds "canton of Switzerland" too, but a row's own name is the one that does not repeat.
        merits = {at: (len(set(samples[at].cells)), share) for at, share in shares.items() if share >= _LEAST_KIND}
        if merits and not _is_proper(sample, probe):
            sample.settle(role="kind", of=max(merits, key=merits.__getitem__))
            sample.role_is_open = False


def _is_proper(sample: Sample, probe: Probe) -> bool:
    """A state's name also stands in those of its towns. Words for kinds are in lower case, here or in the graph."""
    if not vocabulary.KIND_WORDS.isdisjoint(sample.words) or sum(map(str.islower, sample.values)) * 2 > len(
        sample.values
    ):
        return False
    found = probe.shortlists(sample.values, thorough=False)
    return sum(any(each.name[:1].islower() for each in own.namesakes) for own in found) * 2 < len(found)
