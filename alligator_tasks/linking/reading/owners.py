"""Against an entity list: whose identifiers a column holds. A row has one link to an entity, whatever found it."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from alligator_tasks.linking.compare.shortlist import Fit, Shortlist, closest
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.reading.names import HARDLY_KNOWN, named_share, states_facts
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.table import Column
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold
from alligator_tasks.linking.text.forms import has_repeats, spread

LEAST_AGREEING = 0.3
_SAME_NAME = 0.7


class _Row(NamedTuple):
    identified: list[Entity]
    text: str  # Of another column.


def _rows(codes: Sample, way: Column, other: Sample, probe: Probe) -> list[_Row]:
    """Some of those that have both cells, however few they are, and whose identifier the list has."""
    both = spread(list(dict.fromkeys(cells for cells in zip(codes.rows, other.rows, strict=True) if all(cells))))
    identified = probe.identified(way, [code for code, _ in both])
    return [_Row(entities, text) for entities, (_, text) in zip(identified, both, strict=True) if entities]


def bears_name(entities: Sequence[Entity], names: Shortlist) -> bool:
    fitting = {hit.entity.key for hit in names.hits if hit.fit < Fit.LOOSE}
    return any(each.key in fitting or closest(names.mention, [each]).similarity >= _SAME_NAME for each in entities)


def _words(text: str) -> set[str]:
    return set(fold(text).split()) - FUNCTION_WORDS


def _verdicts(rows: Sequence[_Row], found: Sequence[Shortlist]) -> list[bool | None]:
    """Whether each row's name is that of its identifier's entity. None: the list knows no such name."""
    labels = {each.key: _words(each.label) for row in rows for each in row.identified}
    counts = Counter(word for own in labels.values() for word in own)
    common = {word for word, count in counts.items() if count > max(len(labels) / 2, 1)}

    def verdict(row: _Row, names: Shortlist) -> bool | None:
        if bears_name(row.identified, names):
            return True
        if any(hit.fit <= Fit.CLOSE for hit in names.hits):
            return False
        return any(labels[each.key] & (_words(row.text) - common) for each in row.identified) or None

    return list(map(verdict, rows, found))


def _may_be_their_names(names: Sample, rows: Sequence[_Row], probe: Probe) -> bool:
    """A word that goes with many identifiers, such as "small", names none of their entities."""
    if rows and has_repeats([row.text for row in rows]):
        return False
    is_headed = len(names.words) == 1 and names.words[0] in vocabulary.NAME_WORDS
    return is_headed or named_share(probe.shortlists(names.values, names.column.codes)) >= HARDLY_KNOWN


def name_merit(codes: Sample, way: Column, names: Sample, probe: Probe, is_sure: bool) -> tuple[bool, float] | None:
    """As the names of the identified entities: whether the rows show it, and how alike they are. None if they are not.

    If the column `is_sure` to hold identifiers, it is enough that the names are of the list's kind, and of no others.
    """
    if names.kind_is_open and states_facts(names, probe):
        return None
    rows = _rows(codes, way, names, probe)
    found = probe.shortlists([row.text for row in rows], names.column.codes)
    verdicts = _verdicts(rows, found)
    agreeing = verdicts.count(True)
    is_shown = agreeing >= max(LEAST_AGREEING * len(rows), min(2, len(rows)), 1)
    if not (is_shown or (is_sure and verdicts.count(False) <= agreeing and _may_be_their_names(names, rows, probe))):
        return None
    alike = [
        closest(own.mention, row.identified).similarity
        for row, own in zip(rows, found, strict=True)
        if own.mention.text
    ]
    return is_shown, mean(alike or [0.0])


def are_of_one_entity(codes: Sample, way: Column, linked: Sample, probe: Probe) -> bool:
    """Of two columns of identifiers. Two of one kind, such as a payer's and a payee's, are two references."""
    if (way.property, way.codes) == (linked.column.property, linked.column.codes):
        return False
    rows = _rows(codes, way, linked, probe)
    theirs = probe.identified(linked.column, [row.text for row in rows])
    same = [
        not {each.key for each in own}.isdisjoint(each.key for each in row.identified)
        for row, own in zip(rows, theirs, strict=True)
        if own
    ]
    return bool(same) and all(same)
